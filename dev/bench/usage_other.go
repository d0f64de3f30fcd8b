//go:build !linux

package main

import (
	"errors"
	"time"
)

var errNeedsLinux = errors.New("processes are measured through /proc; run the benchmark on Linux")

func cpuOf(int) time.Duration { panic(failure{errNeedsLinux}) }
func peakOf(int) int64        { panic(failure{errNeedsLinux}) }
func processorName() string   { panic(failure{errNeedsLinux}) }
