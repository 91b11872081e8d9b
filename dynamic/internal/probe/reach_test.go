package probe

import (
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/trace"
)

func TestADeeplyNestedRemoteScriptIsNotParsed(t *testing.T) {
	control := Control(Slot{})
	script := strings.Repeat("( ", trace.MaxBody/2) + control.Marker
	var reach Reach
	reach.Add(control, "", trace.Activity{Requests: []trace.Request{{Protocol: trace.SSH, Statement: script}}})
	if !reach.Shell {
		t.Errorf("it reached %q", reach.Sinks())
	}
}
