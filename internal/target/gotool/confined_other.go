//go:build !linux

package gotool

import "context"

func (j *job) confined(context.Context) ([]byte, error) { return nil, errNoSandbox }
