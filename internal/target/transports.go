package target

import (
	"path/filepath"
	"slices"

	"github.com/mcpscan/mcpscan/internal/text/words"
)

// noteHTTPProgram keeps a program whose name, or whose script's, says that it serves HTTP.
func (r *resolver) noteHTTPProgram(l Launch, names ...string) {
	for i, name := range names {
		names[i] = filepath.Base(name)
	}
	isKnown := slices.ContainsFunc(r.HTTPPrograms, func(other Launch) bool { return slices.Equal(other.Argv, l.Argv) })
	// A Go program would need a build of its own.
	canStart := l.GoPackage == "" && len(r.HTTPPrograms) < maxLaunches
	w := words.Of(names...)
	isNamedSo := w.Has("http sse streamable") && !w.Has("client")
	if canStart && isNamedSo && !isKnown {
		l.Origin += " (" + names[0] + ")"
		r.HTTPPrograms = append(r.HTTPPrograms, l)
	}
}
