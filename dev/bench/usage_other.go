//go:build !linux

package main

import "time"

func needLinux[T any]() (none T) {
	failf("processes are measured through /proc; run the benchmark on Linux")
	return none
}

func cpuOf(int) time.Duration { return needLinux[time.Duration]() }
func peakOf(int) int64        { return needLinux[int64]() }
func residentOf(int) int64    { return needLinux[int64]() }
func privateOf(int) int64     { return needLinux[int64]() }
func hasHadChild(int) bool    { return needLinux[bool]() }
func processorName() string   { return needLinux[string]() }
