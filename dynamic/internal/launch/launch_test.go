package launch

import (
	"strings"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/internal/target"
)

func TestEngineMustSuitTheTarget(t *testing.T) {
	launches := []target.Launch{{Argv: []string{"/bin/server"}}}
	for want, request := range map[string]Request{
		"runs .wasm files and Go projects only": {Engine: "wasi", Target: &target.Target{Kind: target.Node}},
		"cannot run a .wasm file":               {Engine: "ebpf", Target: &target.Target{Kind: target.Wasm}},
	} {
		request.Target.Launches = launches
		if _, err := Prepare(t.Context(), request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyTimersThatCannotBeFiredAreWaitedFor(t *testing.T) {
	for kind, want := range map[target.Kind]time.Duration{
		target.Node: 0, target.Python: defaultIdle, target.Unknown: defaultIdle,
	} {
		if options, _ := newOptions(Request{Target: &target.Target{Kind: kind}}, "/ws"); options.Idle != want {
			t.Errorf("%s idles for %s", kind, options.Idle)
		}
	}
}
