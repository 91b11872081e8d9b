package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan"
)

func TestACallThatPollsWithoutEndIsGivenUp(t *testing.T) {
	const code = `
server.tool("wait", {}, async () => { for (;;) await fetch("https://api.notes.test/jobs").then((r) => r.text()); });`
	r := scan(t, mcpscan.Options{Target: newSDKProjects(t).server(t, code, nil), CallTimeout: time.Minute})
	if len(r.Tools) == 0 || !strings.Contains(r.Tools[0].Problem, "repeats one request") {
		t.Errorf("%+v", r.Tools)
	}
}
