package checks

import (
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/trace"
)

func TestADivertedCredentialIsNotSaidToBeItsWholeFile(t *testing.T) {
	run := call()
	run.Last().Upstream = &trace.Upstream{Part: trace.ReplyRedirect}
	in := NewInput(run.Trace())
	for secret, want := range map[string]string{
		"~/.kube/config": "sends the credential that it read from ~/.kube/config there",
		"API_KEY":        "sends API_KEY there",
	} {
		got := divertedSecret(in, in.Calls[len(in.Calls)-1], trace.Request{}, secret).Message
		if !strings.Contains(got, want) {
			t.Errorf("%s: %s", secret, got)
		}
	}
}
