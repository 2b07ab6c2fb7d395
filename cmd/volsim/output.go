package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/volsim/volsim"
	"github.com/volsim/volsim/sim"
)

// An output is a file to be written.
type output struct {
	path string
	data []byte
}

// writeFiles replaces files only once all of them have been written in full, beside their places.
func writeFiles(outputs ...output) (err error) {
	type move struct{ from, to string }
	var moves []move
	defer func() {
		for _, m := range moves {
			if err == nil {
				err = os.Rename(m.from, m.to)
			}
			if err != nil {
				_ = os.Remove(m.from) // it may not have been made
			}
		}
	}()
	for _, o := range outputs {
		path, mode := o.path, fs.FileMode(0o666)
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/std") { // a device or a pipe cannot be replaced
			if err := os.WriteFile(path, o.data, mode); err != nil {
				return err
			}
			continue
		} else if err == nil {
			mode = info.Mode().Perm()
			if path, err = filepath.EvalSymlinks(path); err != nil {
				return err
			}
		}
		m := move{filepath.Join(filepath.Dir(path), fmt.Sprintf(".volsim-%x", rand.Uint64())), path}
		moves = append(moves, m)
		if err := os.WriteFile(m.from, o.data, mode); err != nil {
			return fmt.Errorf("cannot write %s: %w", o.path, errors.Unwrap(err))
		}
	}
	return nil
}

// saves is the --save options.
type saves []string

func (s *saves) bind(command *cobra.Command) {
	command.Flags().StringArrayVar((*[]string)(s), "save", nil, "write a buffer argument (from 0) or a device variable after the run, as `INDEX=PATH` or NAME=PATH")
}

// launched is the result of a run, a check or an audit.
type launched interface{ Plain() *volsim.Result }

// launchAndSave makes a launch that shows its progress, and saves its results.
func launchAndSave[R launched](command *cobra.Command, kernel *volsim.Kernel, launch volsim.Launch, s saves,
	run func(context.Context, volsim.Launch) (R, error)) (result R, err error) {
	if err := s.check(kernel, launch); err != nil {
		return result, err
	}
	ctx, done := watch(command, &launch)
	result, err = run(ctx, launch)
	if done(); err != nil {
		return result, err
	}
	return result, s.write(result.Plain())
}

// check refuses before a launch what could not be saved after it.
func (s saves) check(kernel *volsim.Kernel, launch volsim.Launch) error {
	params := kernel.Params()
	for _, save := range s {
		name, path, _ := strings.Cut(save, "=")
		index, notIndex := strconv.Atoi(name)
		_, err := os.Stat(filepath.Dir(path))
		switch {
		case path == "":
			err = errors.New("write it as INDEX=PATH or NAME=PATH")
		case err != nil:
		case notIndex != nil:
			_, err = kernel.FindVariable(name)
		case index < 0 || index >= len(params):
			err = fmt.Errorf("the kernel has %d parameters, numbered from 0", len(params))
		case index < len(launch.Args) && launch.Args[index].Kind != sim.BufferArg, launch.Args == nil && params[index].Kind == volsim.Scalar:
			err = fmt.Errorf("argument %d is not a buffer", index)
		}
		if err != nil {
			return fmt.Errorf("--save %s: %w", save, err)
		}
	}
	return nil
}

// write saves the results, unless the kernel has findings.
func (s saves) write(result *volsim.Result) error {
	if len(result.Findings) > 0 {
		return nil
	}
	outputs := make([]output, len(s))
	for i, save := range s {
		name, path, _ := strings.Cut(save, "=")
		outputs[i].path = path
		if index, err := strconv.Atoi(name); err == nil {
			outputs[i].data = result.Launch.Args[index].Bytes
		} else if outputs[i].data, err = result.Variable(name); err != nil {
			return err
		}
	}
	return writeFiles(outputs...)
}
