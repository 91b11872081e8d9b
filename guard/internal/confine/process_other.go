//go:build !linux

package confine

import (
	"errors"
	"os"
	"runtime"
)

// Supported reports whether this operating system has a kernel layer.
const Supported = false

var errUnsupported = errors.New("the kernel layer needs Linux, and this is " + runtime.GOOS)

// Process is a confined server. There is none on this operating system.
type Process struct{}

// Start fails on this operating system.
func Start(Spec) (*Process, error) { return nil, errUnsupported }

// Check fails on this operating system.
func Check(string) (chosen string, err error) { return "", errUnsupported }

// Backend is empty.
func (*Process) Backend() string { return "" }

// Wait fails.
func (*Process) Wait() (exitCode int, err error) { return 0, errUnsupported }

// Signal fails.
func (*Process) Signal(os.Signal) error { return errUnsupported }

// Kill does nothing.
func (*Process) Kill() {}

// Flush does nothing.
func (*Process) Flush() {}
