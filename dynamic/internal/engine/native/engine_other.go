//go:build !linux

package native

import (
	"errors"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
)

// New fails: there is no native sandbox on this operating system.
func New(Options) (engine.Engine, error) { return nil, Available() }

// Available says why there is no native sandbox.
func Available() error { return errors.New("it needs Linux") }
