// Package scope lets a benchmark use what the tests use to find tools and start services.
//
// A [Scope] ends its processes and removes its files, whether the work fails or not. It has
// only as much of [testing.TB] as internal/testkit and dev/services need.
package scope

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
)

// ErrMissing is the cause when work stops for lack of something that must be installed first.
var ErrMissing = errors.New("a tool or document is missing")

// failure unwinds the work up to [Catch], as a failed test unwinds.
type failure struct{ error }

// Fail stops the work with an error.
func Fail(err error) { panic(failure{err}) }

// Catch does some work, and returns the error with which it was stopped, if any.
func Catch(work func()) (err error) {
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

// Scope owns the processes and files of one measurement.
type Scope struct {
	testing.TB
	ctx      context.Context
	cleanups []func()
}

// Run does some work in a new scope, and then cleans up after it.
func Run(ctx context.Context, work func(*Scope)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &Scope{ctx: ctx}
	err := Catch(func() { work(s) })
	for _, cleanup := range slices.Backward(s.cleanups) {
		err = errors.Join(err, Catch(cleanup))
	}
	return err
}

// Helper does nothing, since failures carry no line numbers.
func (s *Scope) Helper() {}

// Context ends with the scope.
func (s *Scope) Context() context.Context { return s.ctx }

// Cleanup adds something to do at the end. The last one added is done first.
func (s *Scope) Cleanup(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

// Fatal stops the work.
func (s *Scope) Fatal(args ...any) { Fail(errors.New(fmt.Sprint(args...))) }

// Fatalf stops the work.
func (s *Scope) Fatalf(format string, args ...any) { Fail(fmt.Errorf(format, args...)) }

// Skipf stops the work with [ErrMissing].
func (s *Scope) Skipf(format string, args ...any) {
	Fail(fmt.Errorf("%w: %s", ErrMissing, fmt.Sprintf(format, args...)))
}

// TempDir returns a new folder, which is removed at the end.
func (s *Scope) TempDir() string {
	dir, err := os.MkdirTemp("", "toolgate-bench-")
	if err != nil {
		Fail(err)
	}
	s.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			Fail(err)
		}
	})
	return dir
}
