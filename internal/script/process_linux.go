package script

import (
	"fmt"
	"os"
)

// ownProgram is the very file that is running, even after an upgrade has replaced it.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

// privateBytes returns the memory that the process holds beside the program's own pages, or 0 if it has ended.
func (p *process) privateBytes() int64 {
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", p.command.Process.Pid))
	if err != nil {
		return 0
	}
	var size, resident, shared int64
	if _, err := fmt.Sscan(string(statm), &size, &resident, &shared); err != nil {
		return 0
	}
	return (resident - shared) * int64(os.Getpagesize())
}
