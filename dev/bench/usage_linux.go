package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// cpuOf reads a process's own clock, which counts nanoseconds where /proc counts ticks of 10 ms.
func cpuOf(pid int) time.Duration {
	// This is how clock_getcpuclockid(3) makes the clock's id.
	const schedulerClock = 2
	clock := int32(^pid<<3 | schedulerClock)
	var spent unix.Timespec
	check(unix.ClockGettime(clock, &spent))
	return time.Duration(spent.Nano())
}

// peakOf returns the most memory that a live process has had resident.
func peakOf(pid int) int64 { return memoryOf(pid, "VmHWM") }

// residentOf returns the memory that a live process has resident now.
func residentOf(pid int) int64 { return memoryOf(pid, "VmRSS") }

// privateOf returns the resident memory of a live process without the pages of its program, which processes share.
func privateOf(pid int) int64 { return memoryOf(pid, "RssAnon") }

func memoryOf(pid int, kind string) int64 {
	amount := procField(fmt.Sprintf("/proc/%d/status", pid), kind)
	kibibytes := must(strconv.ParseInt(strings.TrimSuffix(amount, " kB"), 10, 64))
	return 1024 * kibibytes
}

// hasHadChild reports whether a live process has a child, or has had one that ended.
func hasHadChild(pid int) bool {
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))) {
		if readText(path) != "" {
			return true
		}
	}
	// The page faults of ended children are the ninth field after the program's name; see proc_pid_stat(5).
	const childFaults = 8
	stat := readText(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	return fields[childFaults] != "0"
}

func processorName() string { return procField("/proc/cpuinfo", "model name") }

func procField(path, name string) string {
	for line := range strings.Lines(readText(path)) {
		key, value, _ := strings.Cut(line, ":")
		if strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return "unknown " + name
}
