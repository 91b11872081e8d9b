// Package contained records a run inside a container, where this machine has no sandbox of
// its own. Reading and judging stay outside. The container gets the target and the hints on its
// standard input, builds the usual sandbox, and answers with the trace.
package contained

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/contained/packages"
	"github.com/mcpscan/mcpscan/dynamic/internal/driver"
	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Name is the engine's.
const Name = "container"

// Command is the hidden command of mcpscan that calls Serve.
const Command = "contained"

// Job is a run to record.
type Job struct {
	Target   *target.Target
	Env      []string
	Hints    hint.Hints
	Idle     time.Duration
	Settings Settings
	// Single, if set, is the one call to make.
	Single *driver.Single
	// Debug asks for the run's log.
	Debug bool
}

// Settings travel as JSON, since they hold values of any shape.
type Settings struct{ config.Settings }

// MarshalBinary is for encoding/gob.
func (s Settings) MarshalBinary() ([]byte, error) { return json.Marshal(s.Settings) }

// UnmarshalBinary is for encoding/gob.
func (s *Settings) UnmarshalBinary(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(&s.Settings)
}

// order is what a container is to do. Its standard input has four values in gob, which keeps
// every byte of a text: mcpscan's version, the order's shape, the order, and later perhaps the reason to stop.
type order struct {
	// Fetch lists packages to download. An order has either these or a job.
	Fetch []packages.Package
	Job   *Job
	// MayAsk lets the container ask for packages instead of doing the job without them.
	MayAsk bool
}

// shapeOfOrder is a digest of an order's fields. It tells apart builds that have the same version,
// between which gob would drop a field without a word.
func shapeOfOrder() string {
	digest := sha256.New()
	describe(digest, reflect.TypeFor[order](), map[reflect.Type]bool{})
	return hex.EncodeToString(digest.Sum(nil))
}

// describe writes the names and types of the exported fields in a type, at any depth.
func describe(w io.Writer, t reflect.Type, seen map[reflect.Type]bool) {
	if seen[t] {
		return
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		describe(w, t.Elem(), seen)
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			if field.IsExported() {
				_, _ = fmt.Fprintln(w, t, field.Name, field.Type) // A digest takes any text.
				describe(w, field.Type, seen)
			}
		}
	}
}

// message is one line of a container's standard output, in JSON.
type message struct {
	Progress string   `json:",omitzero"`
	Log      *logLine `json:",omitzero"`
	// Started says that the container is fit for the job, and begins it.
	Started bool `json:",omitzero"`
	// Answer comes last.
	Answer *answer `json:",omitzero"`
}

type logLine struct {
	Text       string
	Attributes [][2]string
}

type answer struct {
	Error string
	// Lacks lists the packages to fetch before the job is ordered again.
	Lacks []packages.Package
	// Gaps names the packages that could not be fetched or used.
	Gaps  []trace.Gap
	Trace *trace.Trace
	// Made is the single call, if one was ordered and made.
	Made *trace.Call
}
