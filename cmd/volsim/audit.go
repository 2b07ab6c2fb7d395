package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/volsim/volsim"
	"github.com/volsim/volsim/internal/flags"
	"github.com/volsim/volsim/sim/audit"
)

func auditCommand() *cobra.Command {
	var compile flags.Compile
	var launchFlags flags.Launch
	var saved saves
	var assemblyPath string
	var asJSON bool
	command := &cobra.Command{
		Use:   "audit FILE",
		Short: "Compare the volatile accesses of the IR with those of the assembly",
		Long: `Audit runs the IR in a reference interpreter and the assembly in the simulator, and compares each
work-item's volatile accesses: count, order, width, value, cache bits and address. It reports the
first difference with both lines, and lists the accesses that the launch never reached.`,
		Example: `  volsim audit scan.cu --block 256
  llc -mcpu=gfx942 scan.ll -o scan.s && volsim audit scan.ll --asm scan.s`,
		Args: oneFile,
		RunE: func(command *cobra.Command, args []string) error {
			file, err := load(command, args[0])
			if err != nil {
				return err
			}
			var assembly *volsim.File
			if assemblyPath != "" {
				if assembly, err = loadFile(command, assemblyPath); err != nil {
					return err
				}
			}
			options, err := compile.Options()
			if err != nil {
				return err
			}
			launch, err := launchFlags.Make(volsim.ArgLimits{})
			if err != nil {
				return err
			}
			ctx, stop := interruptible(command.Context()) // so that clang leaves nothing behind
			auditor, err := volsim.NewAuditor(ctx, file, assembly, options)
			if stop(); err != nil {
				return err
			}
			printNotes(command, auditor.Described.Source, auditor.Described.Assembly.Notes...)
			result, err := launchAndSave(command, auditor.Described, launch, saved, auditor.Audit)
			if err != nil {
				return err
			}
			if report := newAuditReport(result); asJSON {
				err = printJSON(command, report)
			} else {
				err = report.print(command.OutOrStdout())
			}
			return cmp.Or(err, reportFindings(command, file, result.Findings))
		},
	}
	compile.Bind(command.Flags(), false)
	launchFlags.Bind(command.Flags())
	saved.bind(command)
	command.Flags().StringVar(&assemblyPath, "asm", "", "audit another compiler's assembly in `FILE`, not volsim's")
	bindJSON(command, &asJSON)
	return command
}

type auditReport struct {
	Kernel    string                 `json:"kernel"`
	Target    string                 `json:"target"`
	Passed    bool                   `json:"passed"`
	Flaw      audit.Flaw             `json:"flaw,omitempty"`
	Compared  int64                  `json:"compared"`
	Accesses  []volsim.AuditedAccess `json:"accesses"`
	Unreached []volsim.AuditedAccess `json:"unreached"`
	MadeUp    []string               `json:"made_up_args,omitempty"`
	Findings  []volsim.Finding       `json:"findings"`
}

func newAuditReport(result *volsim.AuditResult) *auditReport {
	r := &auditReport{
		Kernel: volsim.SourceName(result.Kernel.Symbol), Target: result.Source.Target.String(), Passed: len(result.Findings) == 0, MadeUp: result.MadeUpArgs,
		Accesses: append([]volsim.AuditedAccess{}, result.Accesses...), Unreached: []volsim.AuditedAccess{}, Findings: append([]volsim.Finding{}, result.Findings...),
	}
	if result.Mismatch != nil {
		r.Flaw = result.Mismatch.Flaw
	}
	for _, access := range result.Accesses {
		if r.Compared += access.Count; access.Count == 0 && r.Passed { // a failed audit stops early
			r.Unreached = append(r.Unreached, access)
		}
	}
	return r
}

func (r *auditReport) print(out io.Writer) error {
	w := bufio.NewWriter(out)
	if r.MadeUp != nil {
		fmt.Fprintf(w, "made up:%s\n", volsim.AsOptions(r.MadeUp))
	}
	fmt.Fprintf(w, "%s on %s: ", bold.on(out, r.Kernel), r.Target)
	switch {
	case !r.Passed:
		fmt.Fprintln(w, red.on(out, "audit failed"))
	case len(r.Accesses) == 0:
		fmt.Fprintln(w, "there are no volatile accesses to audit")
	default:
		fmt.Fprintf(w, "%s\nThe launch reached %d of the %d volatile accesses in the IR. Work-items made them %d times, and the assembly agrees on each.\n",
			green.on(out, "audit passed"), len(r.Accesses)-len(r.Unreached), len(r.Accesses), r.Compared)
	}
	for _, access := range r.Unreached {
		fmt.Fprintf(w, "%s: %s volatile %s\n", access.Place, yellow.on(out, "never reached:"), access.What)
	}
	return w.Flush()
}
