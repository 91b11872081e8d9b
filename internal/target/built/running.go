package built

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/rules"
)

// maxEntries bounds the search for built files.
const maxEntries = 50_000

// Running returns, for each call in the source under dir, its place in the code that runs.
// It leaves out TypeScript that no file there was built from. A bundle counts if it is the entry point.
func (m *Map) Running(dir, entry string, calls []rules.Location) map[rules.Location]rules.Location {
	running := map[rules.Location]rules.Location{}
	compiled := map[string][]rules.Location{}
	for _, call := range calls {
		if slices.Contains(sourceEndings, filepath.Ext(call.File)) {
			compiled[call.File] = append(compiled[call.File], call)
		} else {
			running[call] = call
		}
	}
	if len(compiled) == 0 {
		return running
	}
	for _, script := range candidateScripts(dir, entry, compiled) {
		if m.mappingOf(script) == nil {
			continue
		}
		for _, w := range wordsOf(m.read(script)) {
			if !w.isCalled {
				continue
			}
			at := rules.Location{File: script, Line: w.line, Column: w.column}
			origin := m.Original(at)
			for _, call := range compiled[origin.File] {
				if _, found := running[call]; !found && isWithin(origin, call) {
					running[call] = at
				}
			}
		}
	}
	return running
}

func isWithin(at, span rules.Location) bool {
	startsBefore := at.Line < span.Line || at.Line == span.Line && at.Column < span.Column
	return !startsBefore && at.Line <= max(span.EndLine, span.Line)
}

// candidateScripts lists the entry point and the scripts that are named like a source. Of several
// builds, the one that holds the entry point comes first.
func candidateScripts(dir, entry string, sources map[string][]rules.Location) []string {
	stems := map[string]bool{}
	for source := range sources {
		stems[stemOf(source)] = true
	}
	var beside, elsewhere []string
	entries := 0
	_ = filepath.WalkDir(dir, func(file string, d fs.DirEntry, err error) error {
		entries++
		switch {
		case entries > maxEntries:
			return fs.SkipAll
		case err != nil: // What cannot be listed holds no script that can be read.
		case d.IsDir() && file != dir && isForeignDir(d.Name()):
			return fs.SkipDir
		case !slices.Contains(scriptEndings, filepath.Ext(file)), !stems[stemOf(file)] && file != entry:
		case strings.HasPrefix(file, filepath.Dir(entry)+string(filepath.Separator)):
			beside = append(beside, file)
		default:
			elsewhere = append(elsewhere, file)
		}
		return nil
	})
	return append(beside, elsewhere...)
}

func isForeignDir(name string) bool { return name == "node_modules" || name == ".git" }

func stemOf(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }
