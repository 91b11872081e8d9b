// Package vet turns what a user is about to install into servers that can be
// scanned: a published package, an archive, a registry entry or a client's config.
// It runs none of their code.
package vet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

// Server is one server that is not here yet, or that someone else's file describes.
type Server struct {
	// Name is its name in a client's config, if it comes from one.
	Name string
	// One of these says where it is. Package is an npm spec or the path of a tarball.
	Package, Bundle, URL, Path string
	// UV is set for a command of uv's that needs packages from an index.
	UV *launcher.UV
	// Distribution is a Python package: a requirement, or the path of a wheel.
	Distribution string
	// Command starts it, if its manifests are not to say how. Args follow the
	// package's own program instead.
	Command, Args []string
	Setup
	Header map[string]string
	// Others are what a client may start in its place: a URL beside a command, or a bundle's
	// command for another system. Variant says which of those a server is.
	Others  []Server
	Variant string
	// Disabled is set when the client does not start it.
	Disabled bool
	// Problem says why it cannot be scanned.
	Problem error
}

// Servers lists what a target stands for. It returns none for a target that is an
// ordinary directory or file.
func Servers(name string) ([]Server, error) {
	lower := strings.ToLower(name)
	if spec, ok := strings.CutPrefix(name, "npm:"); ok {
		return []Server{{Package: spec}}, checkSpec(spec)
	} else if spec, ok := strings.CutPrefix(name, "pypi:"); ok {
		s := pypiServer(launcher.SplitSpec(spec))
		return []Server{s}, s.Problem
	} else if strings.HasPrefix(lower, "https://") || strings.HasPrefix(lower, "http://") {
		return []Server{{URL: name}}, nil
	}
	abs, err := filepath.Abs(name)
	if info, statErr := os.Stat(name); err != nil || statErr != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	switch ext := filepath.Ext(lower); {
	case ext == ".tgz" || strings.HasSuffix(lower, ".tar.gz"):
		return []Server{{Package: abs}}, nil
	case ext == ".whl":
		return []Server{{Distribution: abs}}, nil
	case ext == ".mcpb" || ext == ".dxt":
		return []Server{{Bundle: abs, Others: otherSystems(abs)}}, nil
	case ext == ".json" || ext == ".jsonc" || ext == ".toml":
		return readList(abs)
	}
	return nil, nil
}

// Fetched is a server that is ready to be resolved.
type Fetched struct {
	Path    string
	Command []string
	Install []target.Script
	Setup
}

// ErrRemote means that a server is hosted, and that connecting to it was not allowed.
var ErrRemote = errors.New("it is a remote server: pass --remote to connect to it and read its definitions")

// IsElsewhere reports whether Fetch has anything to bring.
func (s Server) IsElsewhere() bool {
	needsWheels := s.UV != nil && len(s.UV.Requirements) > 0
	isNamedElsewhere := s.URL+s.Bundle+s.Package+s.Distribution != ""
	return isNamedElsewhere || needsWheels
}

// Fetch brings the server into an empty directory, as far as it is not here already.
func (s Server) Fetch(ctx context.Context, dir string, remote bool) (f Fetched, err error) {
	f = Fetched{Path: s.Path, Command: s.Command, Setup: s.Setup}
	switch {
	case s.Problem != nil:
		err = s.Problem
	case s.URL != "" && !remote:
		err = ErrRemote
	case s.URL != "":
		f.Path, err = saveDefinitions(ctx, s, dir)
	case s.Bundle != "":
		f.Path, err = unpackBundle(ctx, s.Bundle, dir)
		if err == nil {
			err = f.startBundle(cmp.Or(s.Variant, target.Linux))
		}
	case s.Package != "":
		var name string
		name, f.Install, err = (NPM{}).Install(ctx, s.Package, dir)
		if len(s.Args) > 0 {
			f.Command = append([]string{"npx", name}, s.Args...)
		}
		f.Path = filepath.Join(dir, "node_modules", name)
	case s.Distribution != "":
		err = f.fetchDistribution(ctx, s, dir)
	case s.UV != nil:
		err = f.fetchWheels(ctx, *s.UV, dir)
	case s.Path == "": // It is a program on PATH, with no project.
		f.Path = dir
	}
	if err != nil {
		return f, fmt.Errorf("cannot scan %s: %w", s, err)
	}
	return f, nil
}

// String names the server without anything that could be a secret.
func (s Server) String() string {
	if variant := s.Variant; variant != "" {
		s.Variant = ""
		return s.String() + " (" + variant + ")"
	}
	switch {
	case s.Name != "":
		return s.Name
	case s.UV != nil:
		return hidden(s.UV.Argv[0])
	case s.URL != "":
		return hostOf(s.URL)
	case s.Distribution != "":
		return filepath.Base(hidden(s.Distribution))
	case s.Bundle != "" || filepath.IsAbs(s.Package):
		return filepath.Base(s.Bundle + s.Package)
	}
	return hidden(s.Package)
}
