package fleettest

import (
	"fmt"
	"os"
	"slices"
)

// Program is a T for the demo and the benchmarks, which are not tests.
type Program struct{ cleanups []func() }

type failure struct{ error }

// Run calls work, cleans up after it, and returns what it passed to Fatalf.
func Run(work func(*Program)) (err error) {
	p := &Program{}
	defer func() {
		for _, cleanup := range slices.Backward(p.cleanups) {
			cleanup()
		}
		switch reason := recover().(type) {
		case nil:
		case failure:
			err = reason.error
		default:
			panic(reason)
		}
	}()
	work(p)
	return nil
}

// Helper does nothing outside tests.
func (*Program) Helper() {}

// Fatalf ends the work.
func (*Program) Fatalf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// Must ends the work if err is not nil.
func (p *Program) Must(err error) { must(p, err) }

// Cleanup adds a function to call when the work ends, latest first.
func (p *Program) Cleanup(cleanup func()) { p.cleanups = append(p.cleanups, cleanup) }

// TempDir returns a new folder that is removed when the work ends.
func (p *Program) TempDir() string {
	dir, err := os.MkdirTemp("", "hubsync")
	p.Must(err)
	p.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
