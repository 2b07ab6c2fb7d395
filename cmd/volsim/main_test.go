package main

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestAPanicIsAShortMessage(t *testing.T) {
	t.Setenv("GOTRACEBACK", "")
	var printed strings.Builder
	root := rootCommand()
	root.AddCommand(&cobra.Command{Use: "fail", Run: func(*cobra.Command, []string) { panic("a slip\nin many lines") }})
	root.SetArgs([]string{"fail"})
	root.SetErr(&printed)
	if status, got := execute(root), printed.String(); status != exitBadInput || !strings.HasPrefix(got, "volsim: internal error: a slip\n") || strings.Count(got, "\n") != 2 {
		t.Errorf("status %d, after:\n%s", status, got)
	}
}

func TestColourNeedsATerminalAndNoNoColor(t *testing.T) {
	device, err := os.Open(os.DevNull) // which passes for a terminal
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	coloured, piped := red.on(device, "x"), red.on(&strings.Builder{}, "x")
	t.Setenv("NO_COLOR", "1")
	if plain := red.on(device, "x"); coloured == "x" || piped != "x" || plain != "x" || device.Close() != nil {
		t.Errorf("%q on a terminal, %q in a pipe, %q with NO_COLOR", coloured, piped, plain)
	}
}

func TestHelpOnAMisspeltCommandNamesTheNearest(t *testing.T) {
	var printed strings.Builder
	root := rootCommand()
	root.SetArgs([]string{"help", "lowr"})
	root.SetErr(&printed)
	if status, got := execute(root), printed.String(); status != exitBadInput || !strings.Contains(got, "\tlower\n") {
		t.Errorf("status %d, after:\n%s", status, got)
	}
}

func TestEveryCommandHasExamples(t *testing.T) {
	for _, command := range rootCommand().Commands() {
		if command.Name() == "help" { // cobra's own
			continue
		}
		if command.Short == "" || command.Long == "" || !strings.Contains(command.Example, "volsim "+command.Name()) {
			t.Errorf("the help of %s is not complete", command.Name())
		}
	}
}
