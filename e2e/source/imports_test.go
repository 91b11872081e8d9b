package source_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/mcpscan/mcpscan"

var (
	stages = []string{"static", "dynamic", "guard", "sarif"}
	// shared is what lies below the stages, and so must not import them.
	shared = []string{"internal", "rules", "bpf"}
	// judging is what gives verdicts from a trace, and running what makes one.
	judging = under("dynamic/internal", "evidence", "ownership", "usage", "checks", "judge")
	running = under("dynamic/internal", "launch", "driver", "session", "world", "needs", "explore", "probing",
		"engine/native", "engine/wasi")
	// notShipped is what the binary must not hold.
	notShipped = []string{
		"bench", "e2e", "internal/fixture", "internal/linux/outer", "internal/poison/train",
		"internal/report/reporttest", "dynamic/internal/timer", "dynamic/internal/tracetest",
		"dynamic/internal/engine/enginetest",
	}
)

func under(dir string, names ...string) (packages []string) {
	for _, name := range names {
		packages = append(packages, dir+"/"+name)
	}
	return packages
}

// groupOf returns the one of the trees that holds the package, or "".
func groupOf(pkg string, trees []string) string {
	for _, tree := range trees {
		if strings.HasPrefix(pkg+"/", tree+"/") {
			return tree
		}
	}
	return ""
}

// importFault says why one package must not import another. The root package is ".".
func importFault(from, to string) string {
	fromStage, toStage := groupOf(from, stages), groupOf(to, stages)
	isBelowRoot := fromStage != "" || groupOf(from, shared) != ""
	switch {
	case fromStage != "" && toStage != "" && fromStage != toStage:
		return "stages do not import one another"
	case groupOf(from, shared) != "" && toStage != "":
		return "what stages share does not import a stage"
	case isBelowRoot && to == ".":
		return "the pipeline imports its parts, and not the other way round"
	case groupOf(from, judging) != "" && groupOf(to, running) != "":
		return "a verdict depends on the trace alone"
	}
	return ""
}

// imports returns the packages of this module that the file imports.
func (f file) imports() (packages []string) {
	for _, spec := range f.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if imported == module {
			packages = append(packages, ".")
		} else if pkg, isOwn := strings.CutPrefix(imported, module+"/"); isOwn {
			packages = append(packages, pkg)
		}
	}
	return packages
}

func TestImports(t *testing.T) {
	for _, f := range ownFiles(t) {
		if f.isTest() {
			continue // A test may use another stage to make its input.
		}
		for _, imported := range f.imports() {
			if fault := importFault(f.dir(), imported); fault != "" {
				t.Errorf("%s imports %s: %s", f.name, imported, fault)
			}
		}
	}
}

func TestImportFaults(t *testing.T) {
	for pair, allowed := range map[[2]string]bool{
		{".", "static"}:              true,
		{"guard", "internal/policy"}: true,
		{"dynamic/internal/probing", "dynamic/internal/checks"}: true,
		{"dynamic/internal/checks", "dynamic/internal/session"}: false,
		{"guard/internal/screen", "dynamic"}:                    false,
		{"internal/report", "sarif"}:                            false,
		{"rules", "."}:                                          false,
	} {
		if fault := importFault(pair[0], pair[1]); (fault == "") != allowed {
			t.Errorf("%q: got %q", pair, fault)
		}
	}
}

func TestBinaryHoldsOnlyTheProduct(t *testing.T) {
	importsOf := map[string][]string{}
	for _, f := range ownFiles(t) {
		if !f.isTest() {
			importsOf[f.dir()] = append(importsOf[f.dir()], f.imports()...)
		}
	}
	linked := []string{"cmd/mcpscan"}
	for i := 0; i < len(linked); i++ {
		for _, imported := range importsOf[linked[i]] {
			if groupOf(imported, notShipped) != "" {
				t.Errorf("%s brings %s into the binary", linked[i], imported)
			}
			if !slices.Contains(linked, imported) {
				linked = append(linked, imported)
			}
		}
	}
	if !slices.Contains(linked, "dynamic/internal/checks") {
		t.Errorf("the imports were not followed: %q", linked)
	}
}
