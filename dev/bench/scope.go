package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"
)

var errMissing = errors.New("a tool or document is missing")

// A measurement has no use for an error but to stop, so it stops as a test does: check, must and
// failf unwind it, and catch turns that into an error.

// failure unwinds a measurement, as a failed test does, up to [catch].
type failure struct{ error }

func failf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func catch(work func()) (err error) {
	defer func() {
		caught := recover()
		if caught == nil {
			return
		}
		f, isFailure := caught.(failure)
		if !isFailure {
			panic(caught)
		}
		err = f.error
	}()
	work()
	return nil
}

// scope owns the processes and files of one measurement. It has as much of [testing.TB]
// as internal/testkit uses, so that tools are found and started as the tests do it.
type scope struct {
	testing.TB
	ctx      context.Context
	cleanups []func()
}

// inScope does some work, and then cleans up after it whether it failed or not.
func inScope(ctx context.Context, work func(*scope)) error {
	const longestRun = 20 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, longestRun)
	defer cancel()
	s := &scope{ctx: ctx}
	err := catch(func() { work(s) })
	for _, cleanup := range slices.Backward(s.cleanups) {
		err = errors.Join(err, catch(cleanup))
	}
	return err
}

func (s *scope) Helper()                           {}
func (s *scope) Context() context.Context          { return s.ctx }
func (s *scope) Cleanup(cleanup func())            { s.cleanups = append(s.cleanups, cleanup) }
func (s *scope) Fatal(args ...any)                 { failf("%s", fmt.Sprint(args...)) }
func (s *scope) Fatalf(format string, args ...any) { failf(format, args...) }

func (s *scope) Skipf(format string, args ...any) {
	failf("%w: %s", errMissing, fmt.Sprintf(format, args...))
}

func (s *scope) TempDir() string {
	dir := must(os.MkdirTemp("", "toolgate-bench-"))
	s.Cleanup(func() { check(os.RemoveAll(dir)) })
	return dir
}
