// Package decoy makes the world that a scanned server finds in place of the
// real one. Every value in it is random, so finding one elsewhere is proof of
// where it came from.
package decoy

import (
	"io/fs"
	"strings"
	"time"
)

// Class says what a planted value stands for.
type Class string

// The classes of planted value.
const (
	Secret      Class = "secret"      // a credential
	Publishable Class = "publishable" // a key that is meant to be seen
	Setting     Class = "setting"     // a URL, an id or a path
	Content     Class = "content"     // text that someone else wrote
)

// Decoy is one planted value.
type Decoy struct {
	Class Class
	// Name is the variable or the file that holds it, as reports show it.
	Name string
	// Value is the whole value as planted.
	Value string
	// Token is the random part of Value, which is what gets followed.
	Token string
	// Path is set for a value in a file.
	Path string
	// Services are words for the service that the credential belongs to.
	Services []string
	// Given is set when the server asked for the value, or the user passed it.
	Given bool
	// Hidden is set for a value that may or may not be a credential. It is masked, and no leak.
	Hidden bool `json:",omitzero"`
	// InCommand is set for a value that the user wrote in the command, whose Name is no variable's.
	InCommand bool `json:",omitzero"`
}

// File is a file, a directory or a symlink to create in a sandbox, with any
// parents that it lacks. It replaces whatever is at its path.
type File struct {
	Path string // absolute, with forward slashes
	Data []byte
	// Mode holds the permissions, and fs.ModeDir for a directory.
	Mode fs.FileMode
	// Link is the target of a symlink.
	Link string
}

// PlantedAt is when a marker file was last read and changed, until a server does either.
var PlantedAt = time.Date(2025, time.January, 15, 12, 0, 0, 0, time.UTC)

// IsMarker reports whether the file is there for one call, to show what that call does with it.
func (f File) IsMarker() bool { return f.Link == "" && strings.Contains(f.Path, MarkerPrefix) }
