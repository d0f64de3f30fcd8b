package script

import (
	"context"
	"encoding/gob"
	"fmt"
	"os/exec"
)

// process is a running child.
type process struct {
	command *exec.Cmd
	in      *gob.Encoder
	out     *gob.Decoder
}

// startProcess starts this program again as a sandbox. It is killed when the context ends.
func startProcess(ctx context.Context) (*process, error) {
	program, err := ownProgram()
	if err != nil {
		return nil, fmt.Errorf("toolgate's own program cannot be found: %w", err)
	}
	command := exec.CommandContext(ctx, program, ChildArgument)
	command.Env = []string{} // not nil, which would pass ours on
	in, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("the script's process cannot be started: %w", err)
	}
	return &process{command: command, in: gob.NewEncoder(in), out: gob.NewDecoder(out)}, nil
}

// stop kills the process if it still runs, and returns its exit status, or -1 for a killed one.
func (p *process) stop() int {
	_ = p.command.Process.Kill() // fails only if it has ended
	_ = p.command.Wait()         // its error is the status
	return p.command.ProcessState.ExitCode()
}
