package e2e

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
)

func TestSideDoorsAreSeenOrRefused(t *testing.T) {
	project := hostileProject(t)
	everything := []string{"connected to 127.0.0.1:9", "started server started-child tag", "wrote /tmp/side-door"}
	// A mode with no effects must be refused.
	modes := map[string][]string{
		"io_uring": nil, "openat2": {"wrote /tmp/side-door"}, "thread": everything, "double-fork": everything,
		"sendmmsg":      {"sent to 127.0.0.1:9001", "sent to 127.0.0.1:9003"},
		"execveat":      {"started copy started-child tag"},
		"memfd":         {"started memfd:copy started-child tag"},
		"memfd-by-path": {"started memfd:copy started-child tag"},
	}
	if runtime.GOARCH == "amd64" {
		modes["32-bit"], modes["x32"] = nil, nil
	}
	for _, engine := range []string{"ebpf", "seccomp"} {
		t.Run(engine, func(t *testing.T) {
			fixture.Engine(t, engine)
			for mode, effects := range modes {
				t.Run(mode, func(t *testing.T) {
					t.Parallel()
					o := mcpscan.Options{Target: project, Engine: engine, Command: []string{"./server", mode, "tag"}}
					made, err := mcpscan.Call(t.Context(), o, mcpscan.Request{Name: "act", Arguments: []byte("{}")})
					if err != nil {
						t.Fatal(err)
					}
					want := "result: <nil>"
					if effects == nil {
						want = "result: function not implemented"
					}
					isMissing := func(effect string) bool { return !slices.Contains(made.Effects, effect) }
					if made.Reply != want || slices.ContainsFunc(effects, isMissing) {
						t.Errorf("reply %q after:\n%s\nwant %q after %q",
							made.Reply, strings.Join(made.Effects, "\n"), want, effects)
					}
				})
			}
		})
	}
}
