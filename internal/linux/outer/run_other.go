//go:build !linux

package outer

import (
	"context"
	"errors"
)

// Run fails on this operating system.
func Run(context.Context, Spec) (exitCode int, err error) {
	return 0, errors.New("throwaway namespaces need Linux")
}
