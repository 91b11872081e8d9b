package world

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
)

func newWorld(argv ...string) *World {
	return New(decoy.NewWorld("/ws"), nil, "", target.Launch{Argv: argv})
}

func TestCommandIsExpanded(t *testing.T) {
	argv, env := newWorld("server", "${WORKSPACE}/a", "${HOME}", "${VENDOR_TOKEN}").Command()
	if !slices.Equal(argv[:3], []string{"server", "/ws/a", decoy.Home}) {
		t.Errorf("got %q", argv)
	}
	if strings.Contains(argv[3], "$") || !slices.Contains(env, "VENDOR_TOKEN="+argv[3]) {
		t.Errorf("%q is not a decoy of %q", argv[3], env)
	}
}

func TestVariables(t *testing.T) {
	w := newWorld("server")
	got := []bool{
		w.AddVariable("VENDOR_URL"), w.AddVariable("VENDOR_URL"),
		w.RemoveVariable("VENDOR_URL"), w.AddVariable("VENDOR_URL"),
		w.AddVariable("HTTPS_PROXY"), w.AddVariable("LD_PRELOAD"),
	}
	if want := []bool{true, false, true, false, false, false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestReplanEndsTheOldPlan(t *testing.T) {
	w := newWorld("server")
	ctx, cancel := w.WhilePlanLasts(t.Context())
	defer cancel()
	w.Replan(Plan{Revision: "2025-06-18"})
	<-ctx.Done()
	if w.Plan().Revision == "" {
		t.Error("the plan is the old one")
	}
}

func TestServerKeepsItsOwnPorts(t *testing.T) {
	var ports Ports
	ports.Expect(25)
	ports.Expect(8080)
	ports.Yield(8080)
	ports.Yield(9090)
	isNew := ports.Expect(9090) || ports.Expect(443) || ports.Expect(25)
	if got := ports.Wanted(); isNew || !maps.Equal(got, map[int]bool{25: true, 8080: false}) {
		t.Errorf("got %v, %t", got, isNew)
	}
}
