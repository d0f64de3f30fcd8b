package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// cpuOf reads a process's own clock, which counts nanoseconds where /proc counts ticks of 10 ms.
func cpuOf(pid int) time.Duration {
	const schedulerClock = 2 // as clock_getcpuclockid(3) makes the id
	var spent unix.Timespec
	check(unix.ClockGettime(int32(^pid<<3|schedulerClock), &spent))
	return time.Duration(spent.Nano())
}

// peakOf returns the most memory that a live process has had resident.
func peakOf(pid int) int64 {
	return 1024 * must(strconv.ParseInt(strings.TrimSuffix(procField(fmt.Sprintf("/proc/%d/status", pid), "VmHWM"), " kB"), 10, 64))
}

func processorName() string { return procField("/proc/cpuinfo", "model name") }

func procField(path, name string) string {
	for line := range strings.Lines(string(must(os.ReadFile(path)))) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return "unknown " + name
}
