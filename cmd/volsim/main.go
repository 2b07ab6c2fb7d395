// Volsim lowers GPU kernels to AMD GCN or NVIDIA PTX, and runs them without a GPU.
//
// This package only reads options and prints. Each command has a file of its own.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/volsim/volsim"
	"github.com/volsim/volsim/internal/clang"
	"github.com/volsim/volsim/internal/flags"
)

// The exit statuses, besides 0.
const (
	exitFinding     = 1
	exitBadInput    = 2
	exitInterrupted = 130
)

// errFindings ends a command that has already reported what is wrong with the kernel.
var errFindings = errors.New("the kernel has findings")

func main() {
	delayFirstCollection()
	os.Exit(execute(rootCommand()))
}

func execute(root *cobra.Command) (status int) {
	w := root.ErrOrStderr()
	defer func() {
		if os.Getenv("GOTRACEBACK") != "" {
			return
		} else if r := recover(); r != nil {
			cause, _, _ := strings.Cut(fmt.Sprint(r), "\n")
			fmt.Fprintf(w, "volsim: internal error: %.200s\nThe fault is volsim's. Please report it, with the file and the command; GOTRACEBACK=single shows where it is.\n", cause)
			status = exitBadInput
		}
	}()
	err := root.Execute()
	_, inInput := errors.AsType[*volsim.InputError](err)
	_, inSource := errors.AsType[*clang.Error](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return exitFinding
	case inInput || inSource:
		fmt.Fprintln(w, err)
	case strings.HasPrefix(err.Error(), "unknown command"):
		fmt.Fprintf(w, "volsim: %s\nThe form is volsim COMMAND FILE; volsim --help lists the commands.\n", strings.TrimSpace(err.Error()))
	default:
		fmt.Fprintln(w, "volsim:", err)
	}
	if errors.Is(err, context.Canceled) {
		return exitInterrupted
	}
	return exitBadInput
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "volsim",
		Short: "See what a GPU does with a kernel's memory accesses, without a GPU",
		Long: `volsim lowers a kernel to AMD GCN or NVIDIA PTX assembly, allocates its registers, and runs it.

FILE is LLVM IR (.ll, or - for standard input) or assembly (.s, .ptx). With clang installed it can
also be CUDA (.cu), HIP (.hip), OpenCL C (.cl) or bitcode (.bc). A file can carry its own options in
a comment: "; volsim: --grid 4 --arg i32:5", or "// volsim: ..." in source.

The exit status is 0 for success, 1 for a finding about the kernel, and 2 for bad usage or input.`,
		Example: `  volsim run saxpy.cu
  volsim lower saxpy.cu -t gfx942 --regs 32`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error { return flags.Explain(err, command.Flags()) })
	root.AddCommand(lowerCommand())
	root.AddCommand(runCommand())
	root.AddCommand(checkCommand())
	root.AddCommand(auditCommand())
	root.AddCommand(exploreCommand())
	root.AddCommand(explainCommand())
	root.AddCommand(lessonsCommand())
	root.AddCommand(pressureCommand())
	root.AddCommand(serveCommand())
	root.AddCommand(benchCommand())
	for _, command := range root.Commands() {
		if command.Flags().Lookup("target") != nil {
			_ = command.RegisterFlagCompletionFunc("target", cobra.FixedCompletions(volsim.Targets(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
		}
	}
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"}) // it has just been added
	help.Args = func(_ *cobra.Command, topic []string) error {
		_, _, err := root.Find(topic)
		return err
	}
	return root
}

func version() string {
	if info, built := debug.ReadBuildInfo(); built {
		return info.Main.Version
	}
	return "unknown"
}
