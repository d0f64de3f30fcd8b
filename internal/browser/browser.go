// Package browser opens a web page for the person at this machine.
//
// It starts a program without a shell, and only for an http or https URL. It cannot tell whether
// the page was shown, so callers also say the address where they can.
package browser

import (
	"errors"
	"os/exec"
	"runtime"

	"github.com/toolgate-mcp/toolgate/internal/origin"
)

// Open starts the program that the variable BROWSER names, or the system's own opener, and does not wait for it.
func Open(env func(name string) (string, bool), address string) error {
	if _, ok := origin.Parse(address); !ok {
		return errors.New("the address is not an http or https URL")
	}
	command := opener(env, address)
	if err := command.Start(); err != nil {
		return err
	}
	go func() { _ = command.Wait() }() // A browser may run for longer than we do.
	return nil
}

func opener(env func(name string) (string, bool), address string) *exec.Cmd {
	if program, _ := env("BROWSER"); program != "" {
		return exec.Command(program, address)
	}
	switch runtime.GOOS {
	case "darwin":
		return exec.Command("open", address)
	case "windows":
		return exec.Command("rundll32", "url.dll,FileProtocolHandler", address)
	}
	return exec.Command("xdg-open", address)
}
