//go:build !cgo

package syntax

import (
	"context"

	"github.com/mcpscan/mcpscan/static/internal/files"
)

// Available says whether this build can parse.
const Available = false

// Parse always fails in this build.
func Parse(context.Context, files.File) (*Tree, error) { return nil, ErrUnavailable }
