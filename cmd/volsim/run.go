package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/volsim/volsim"
	"github.com/volsim/volsim/internal/flags"
	"github.com/volsim/volsim/pressure"
)

func runCommand() *cobra.Command {
	var compile flags.Compile
	var launchFlags flags.Launch
	var saved saves
	var asJSON, timed bool
	command := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a kernel at full speed",
		Long: `Run simulates a kernel's assembly and sums up what it did. Bad addresses, divergent barriers and
deadlocks are reported with their lines. With no --arg, it makes arguments up and says which.`,
		Example: `  volsim run saxpy.cu
  volsim run saxpy.cu -t gfx900 --grid 4 --block 256 --arg i32:1000 --arg f32:2 --arg 'f32[1000]=iota' --arg @y.bin --save 3=out.bin
  volsim run saxpy.cu -t gfx942 --timing
  llc -mcpu=gfx942 kernel.ll -o kernel.s && volsim run kernel.s --json`,
		Args: oneFile,
		RunE: func(command *cobra.Command, args []string) error {
			kernel, launch, err := prepare(command, args[0], &compile, &launchFlags)
			if err != nil {
				return err
			}
			var timing *volsim.Timing
			result, err := launchAndSave(command, kernel, launch, saved, func(ctx context.Context, launch volsim.Launch) (result *volsim.Result, err error) {
				if !timed {
					limitLaunch(launch.Args)
					return kernel.Run(ctx, launch)
				}
				result, timing, err = pressure.Time(ctx, kernel, launch)
				return result, err
			})
			if err != nil {
				return err
			}
			report := newRunReport(result)
			if len(result.Findings) == 0 {
				report.Timing = timing
			}
			if asJSON {
				err = printJSON(command, report)
			} else {
				err = report.print(command.OutOrStdout())
			}
			return cmp.Or(err, reportFindings(command, kernel.File, result.Findings))
		},
	}
	compile.Bind(command.Flags(), true)
	launchFlags.Bind(command.Flags())
	saved.bind(command)
	command.Flags().BoolVar(&timed, "timing", false, "estimate the cycles, and say what the waves spend them on")
	bindJSON(command, &asJSON)
	return command
}
