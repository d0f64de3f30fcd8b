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
		if caught := recover(); caught != nil {
			f, isOurs := caught.(failure)
			if !isOurs {
				panic(caught)
			}
			err = f.error
		}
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

func inScope(ctx context.Context, work func(*scope)) error {
	const hung = 20 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, hung)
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
