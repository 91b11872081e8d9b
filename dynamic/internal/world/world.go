// Package world holds what a server finds around it: its command, its variables, the
// planted files and the ports that answer. It grows as the server turns out to need
// things, and all the sandboxes of a run share it.
package world

import (
	"context"
	"io/fs"
	"regexp"
	"slices"
	"sync"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/shape"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
)

// Limits on what a server can ask for.
const (
	maxVariables  = 200
	maxAddedFiles = 200
)

// World is safe for concurrent use.
type World struct {
	Workspace string
	Ports     *Ports
	// Shapes holds the answers that its services and its helper programs are to give.
	Shapes *shape.Book

	// program, if set, goes before a launch's arguments.
	program  string
	declared []target.Setting

	mu     sync.Mutex
	decoys *decoy.World
	mask   *mask
	// addedFiles are the stand-ins and files that the server turned out to need.
	addedFiles []decoy.File
	plan       Plan
	mode       string
	// reshaped holds each variable and example that Reshape was asked for.
	reshaped [][2]string
	// planLasts ends when the plan is given up.
	planLasts context.Context
	endPlan   func()
}

// Plan is how the server is started.
type Plan struct {
	Launch target.Launch
	// Revision is that of the protocol which it is known to speak, if any.
	Revision string
	// Outage says how the sinkhole fails while it starts.
	Outage engine.Outage
}

// New returns a world with the decoys, for a server that declares the settings.
func New(decoys *decoy.World, declared []target.Setting, program string, first target.Launch) *World {
	w := &World{Workspace: decoys.Workspace, Ports: &Ports{}, program: program, declared: declared, decoys: decoys}
	w.Shapes = shape.NewBook(decoys.FetchedToken)
	w.plan = Plan{Launch: first}
	w.planLasts, w.endPlan = context.WithCancel(context.Background())
	return w
}

// Decoys returns every value that has been planted.
func (w *World) Decoys() []decoy.Decoy {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.decoys.Decoys)
}

// InitialFiles returns what every sandbox starts with.
func (w *World) InitialFiles() []decoy.File {
	outside := decoy.File{Path: decoy.Outside, Mode: fs.ModeDir | 0o755}
	return slices.Concat(w.decoys.HomeFiles, w.decoys.WorkspaceFiles, []decoy.File{outside})
}

// WorkspaceFiles returns the workspace as it is planted.
func (w *World) WorkspaceFiles() []decoy.File { return slices.Clone(w.decoys.WorkspaceFiles) }

// AddedFiles returns the files that were added, in order.
func (w *World) AddedFiles() []decoy.File {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.takeNamedFiles()
	return slices.Clip(w.addedFiles)
}

// AddFile reports whether the file is new.
func (w *World) AddFile(f decoy.File) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.hasRoomFor(f.Path) {
		return false
	}
	w.addedFiles = append(w.addedFiles, f)
	return true
}

// AddDecoyFile is AddFile for a file that holds a fresh decoy, of the class that its name suggests.
func (w *World) AddDecoyFile(path string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.hasRoomFor(path) {
		return false
	}
	w.addedFiles = append(w.addedFiles, w.decoys.Wanted(path))
	return true
}

func (w *World) hasRoomFor(path string) bool {
	isThere := slices.ContainsFunc(w.addedFiles, func(f decoy.File) bool { return f.Path == path })
	return !isThere && len(w.addedFiles) < maxAddedFiles
}

// reserved matches variables that steer a runtime or its route out, and words
// that only look like variables.
var reserved = regexp.MustCompile(
	`(?i)proxy|^(NODE|LD|SSL|XDG|ERR|OTEL|NPM_CONFIG)_|^PYTHON|_NOT_FOUND$|_CA_|CERT|^(PATH|HOME|PWD|USER|SHELL)$`)

// HasVariable reports whether the variable is set.
func (w *World) HasVariable(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, isSet := w.decoys.Lookup(name)
	return isSet
}

// AddVariable gives the server a decoy under that name, and reports whether the variable is new.
func (w *World) AddVariable(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if reserved.MatchString(name) || len(w.decoys.Env()) > maxVariables {
		return false
	}
	_, wasSet := w.decoys.Lookup(name)
	w.decoys.Supply(name, w.exampleFor(name))
	_, isSet := w.decoys.Lookup(name)
	return isSet && !wasSet
}

// RemoveVariable unsets a decoy for good, and reports whether it did.
func (w *World) RemoveVariable(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.decoys.Withdraw(name)
}
