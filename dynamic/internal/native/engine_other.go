//go:build !linux

package native

import (
	"errors"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
)

// New fails: there is no native sandbox on this operating system.
func New(Options) (engine.Engine, error) { return nil, errors.New("it needs Linux") }
