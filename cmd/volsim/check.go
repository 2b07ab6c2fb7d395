package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/volsim/volsim"
	"github.com/volsim/volsim/internal/flags"
)

func checkCommand() *cobra.Command {
	var compile flags.Compile
	var launchFlags flags.Launch
	var saved saves
	var asJSON bool
	command := &cobra.Command{
		Use:   "check FILE",
		Short: "Run a kernel and find races, reads of unwritten memory and missing waits",
		Long: `Check runs a kernel as run does, on one thread, and also reports data races, reads of shared or
private memory that nothing wrote, indices that run from one shared array into another, and waits
that are missing before a register's use or a barrier. It names both sides of a race, says why
nothing orders them, and suggests a fix.`,
		Example: `  volsim check reduce.cu --grid 4 --block 256
  volsim check kernel.s --json`,
		Args: oneFile,
		RunE: func(command *cobra.Command, args []string) error {
			kernel, launch, err := prepare(command, args[0], &compile, &launchFlags)
			if err != nil {
				return err
			}
			result, err := launchAndSave(command, kernel, launch, saved, kernel.Check)
			if err != nil {
				return err
			}
			report := checkReport{newRunReport(result.Result), append([]volsim.Problem{}, result.Problems...), result.TouchedBytes, result.ShadowBytes}
			if err = printProblems(command.ErrOrStderr(), kernel.File, result.Problems); asJSON {
				return cmp.Or(printJSON(command, report), err)
			}
			return cmp.Or(report.print(command.OutOrStdout()), err)
		},
	}
	compile.Bind(command.Flags(), false)
	launchFlags.Bind(command.Flags())
	saved.bind(command)
	bindJSON(command, &asJSON)
	return command
}

type checkReport struct {
	runReport
	Problems     []volsim.Problem `json:"findings"`
	TouchedBytes int64            `json:"touched_bytes"`
	ShadowBytes  int64            `json:"shadow_bytes"`
}

func (r checkReport) print(out io.Writer) error {
	w := bufio.NewWriter(out)
	if w.WriteString(r.Printed); r.Printed != "" && !strings.HasSuffix(r.Printed, "\n") {
		w.WriteByte('\n')
	}
	if r.MadeUp && len(r.Args) > 0 {
		fmt.Fprintf(w, "made up:%s\n", volsim.AsOptions(r.Args))
	}
	verdict := green.on(out, "no findings") + " in this launch"
	if len(r.Problems) > 0 {
		verdict = red.on(out, counted(len(r.Problems), "finding"))
	}
	fmt.Fprintf(w, "%s on %s, grid %s, block %s: %s\n", bold.on(out, r.Kernel), r.Target, shapeText(r.Grid), shapeText(r.Block), verdict)
	if len(r.Problems) == 0 && r.Grid == [3]int{1, 1, 1} {
		fmt.Fprintln(w, "One group cannot show a race between groups: try --grid 2 as well.")
	}
	return w.Flush()
}

const problemsShown = 20

// printProblems shows each problem with the lines of its sides, and returns errFindings if there are any.
func printProblems(out io.Writer, file *volsim.File, problems []volsim.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	w, lines := bufio.NewWriter(out), strings.Split(file.Text, "\n")
	quote := func(at volsim.Place) {
		if at.File == file.Name && at.Line >= 1 && at.Line <= len(lines) && file.Language != volsim.Bitcode {
			fmt.Fprintf(w, "      %.200s\n", strings.TrimSpace(lines[at.Line-1]))
		}
	}
	hidden := 0
	for i, p := range problems {
		if i >= problemsShown && p.Sides != nil { // what ended the launch is always shown
			hidden++
			continue
		}
		fmt.Fprintf(w, "%s: %s %s\n", bold.on(out, p.Place.String()), red.on(out, string(p.Kind)+":"), p.Summary)
		for _, side := range p.Sides {
			fmt.Fprintf(w, "  %s: %s by %s\n", side.From(p.File), side.Action, side.Who)
			quote(side.Place)
		}
		if p.Sides == nil {
			quote(p.Place)
		} else {
			fmt.Fprintf(w, "  %s %s\n  %s %s\n", yellow.on(out, "why:"), p.Why, green.on(out, "fix:"), p.Fix)
		}
		fmt.Fprintln(w)
	}
	if hidden > 0 {
		fmt.Fprintf(w, "and %d more, which --json lists\n", hidden)
	}
	return cmp.Or(w.Flush(), errFindings)
}
