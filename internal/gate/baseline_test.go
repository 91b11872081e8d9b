package gate

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/rules"
)

func sarifLog(run string) string {
	return `{"runs":[{"tool":{"driver":{"name":"mcpscan"}},` + run + `}]}`
}

func TestBadBaselinesAreRefused(t *testing.T) {
	for _, c := range []struct{ log, want string }{
		{"no JSON", "not a SARIF report of mcpscan's"},
		{`{"runs":[{"tool":{"driver":{"name":"other"}}}]}`, "not a SARIF report of mcpscan's"},
		{sarifLog(`"results":[{"properties":{"severity":"dire"}}]`), "dire"},
		{sarifLog(`"properties":{"servers":[{"version":99,"limits":"of another type"}]}`), "has version 99"},
		{sarifLog(`"properties":{"servers":[{"version":2,"policy":{"version":1,"unheard":1}}]}`), "unheard"},
	} {
		if _, err := parseBaseline([]byte(c.log)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.log, err, c.want)
		}
	}
}

func TestABaselineFromBeforeServersWereRecorded(t *testing.T) {
	b := parse(t, sarifLog(`
		"properties":{"server":"notes","coverage":{"engine":"ebpf"}},
		"invocations":[{"executionSuccessful":false}],
		"results":[{"ruleId":"path-traversal","properties":{"severity":"high","tool":"read","argument":"path"}}]`))
	r := newReport(traversal("read", "path", "backup"), traversal("write", "path"))
	pass(r, Options{Baseline: b, Settings: config.Settings{Skip: []string{"remove"}}})
	expectFresh(t, r, "high write path")
	expect(t, "warnings", r.Warnings, "scan was incomplete")
	expect(t, "review", r.Review)
}

func serverReport(name, dir string, findings ...rules.Finding) *report.Report {
	r := newReport(findings...)
	r.Server = name
	r.Dir = dir
	for i := range r.Findings {
		r.Findings[i].Server = name
	}
	return r
}

func TestEachServerHasItsOwnFindings(t *testing.T) {
	b := baselineOf(t, serverReport("a", "one", traversal("read", "path")), serverReport("b", "two"))
	for _, c := range []struct {
		name, server, dir string
		want              []string
	}{
		{"unchanged", "a", "one", nil},
		{"moved", "a", "three", nil},
		{"renamed", "c", "one", nil},
		{"another", "b", "two", []string{"high read path"}},
		{"new", "c", "three", []string{"high read path"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := serverReport(c.server, c.dir, traversal("read", "path"))
			expectFresh(t, pass(r, Options{Baseline: b}), c.want...)
		})
	}
}

func TestADroppedServerNeedsReview(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"kept/index.js": "", "dropped/index.js": ""})
	b := baselineOf(t, serverReport("a", "kept"), serverReport("b", "dropped"), serverReport("c", "deleted"))
	for _, strict := range []bool{false, true} {
		r := &report.Report{Root: dir}
		b.ReviewDropped([]*report.Report{r}, []string{filepath.Join(dir, "kept", "index.js")}, strict)
		expect(t, "review", r.Review, "`dropped` is no longer scanned")
		if incomplete := len(r.Incomplete) > 0; incomplete != strict {
			t.Errorf("with strict mode %t, the gaps are %q", strict, r.Incomplete)
		}
	}
}
