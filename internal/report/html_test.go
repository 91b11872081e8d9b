package report_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/report/reporttest"
	"github.com/mcpscan/mcpscan/rules"
)

var (
	inertElements = strings.Fields(`html head meta title style body main article header nav section div p h1 h2 h3
		ul ol li dl dt dd table thead tbody tr th td details summary a b i bdi span code pre mark svg rect circle`)
	inertAttributes = strings.Fields(`lang charset http-equiv content name id class href title dir open scope
		data-label aria-hidden width cx cy r`)
)

// page writes reports as HTML, and checks that it is inert and that its links lead somewhere.
func page(t *testing.T, reports ...*report.Report) string {
	t.Helper()
	out := render(t, func(w io.Writer) error { return report.WriteHTML(w, reports...) })
	root, err := html.Parse(strings.NewReader(out))
	if err != nil {
		t.Fatal(err)
	}
	values := map[string][]string{}
	style := ""
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && !slices.Contains(inertElements, n.Data) {
			t.Errorf("the page has a <%s>", n.Data)
		}
		if n.Parent.Data == "style" {
			style += n.Data
		}
		for _, a := range n.Attr {
			isRepeatedID := a.Key == "id" && slices.Contains(values["id"], a.Val)
			if !slices.Contains(inertAttributes, a.Key) || isRepeatedID {
				t.Errorf("the page has %s=%q", a.Key, a.Val)
			}
			values[a.Key] = append(values[a.Key], a.Val)
		}
	}
	for _, href := range values["href"] {
		if id, inside := strings.CutPrefix(href, "#"); !inside || !slices.Contains(values["id"], id) {
			t.Errorf("%q is not on the page", href)
		}
	}
	digest := sha256.Sum256([]byte(style))
	want := "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) +
		"'; base-uri 'none'; form-action 'none'"
	if values["content"][0] != want {
		t.Errorf("the policy is %q, want %q", values["content"][0], want)
	}
	if len(out) > 1<<20 {
		t.Errorf("the page has %d bytes", len(out))
	}
	return out
}

func holds(t *testing.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(page, text) {
			t.Errorf("the page lacks %s", text)
		}
	}
}

func TestHTMLShowsPathAndTimeline(t *testing.T) {
	r := reporttest.Reports(t)["flawed"]
	r.SetMasker(report.Replacing("x; marker", "masked"))
	shown := r.Findings[slices.IndexFunc(r.Findings, func(f rules.Finding) bool { return f.Tool == "log" })]
	r.OmittedCalls = 7
	r.Timelines = []report.Timeline{{
		Name: "log", Role: "probe", Took: 4 * time.Millisecond, MoreEffects: 2, Reply: "one\ntwo",
		Shows:   []string{shown.Fingerprint()},
		Effects: []report.Effect{{After: time.Millisecond, Text: "started marker"}},
	}}
	out := page(t, r)
	holds(t, out, `class="verdict critical"`)
	holds(t, out, "<b>source</b>", "<mark>branch }) =&gt;", "<b>sink</b>", "<mark>exec(&#34;git ")
	holds(t, out, `href="#s1-c1">probe`, `id="s1-c1" open`, "1.0 ms", `cx="25.0%"`, "<pre>one\ntwo</pre>")
	holds(t, out, "Left out: 2 effects", "Left out: 7 calls")
	holds(t, out, `data-label="Runs"><code>git`, ">unknown<")
	holds(t, out, "open: not reached: no such project", "1 of 1 run", "not index.js:7", "vendor.min.js")
	if strings.Contains(out, "x; marker") {
		t.Error("a call's arguments are not masked")
	}
}

func TestHTMLOfSeveral(t *testing.T) {
	reports := reporttest.Reports(t)
	holds(t, page(t), "No server was scanned")
	holds(t, page(t, reports["clean"]), `class="verdict clean"`)
	holds(t, page(t, reports["not-run"]), `class="verdict partial"`, "no engine runs Node servers")
	holds(t, page(t, reports["incomplete"]), `class="verdict partial"`, "the server did not start")
	holds(t, page(t, slices.Collect(maps.Values(reports))...), fmt.Sprint(len(reports), " servers"))
}

func TestHTMLOfHostileSections(t *testing.T) {
	const hostile = reporttest.Hostile
	r := reporttest.Reports(t)["hostile"]
	r.NotRun = ""
	r.Version = hostile
	r.PolicyFile = hostile
	r.Coverage.Engine = hostile
	r.Changes = []string{hostile}
	r.Review = []string{hostile}
	r.Warnings = []string{hostile}
	r.NewUnreached = []string{hostile}
	r.Waived = []report.Waived{{Finding: r.Findings[0], Reason: hostile}}
	r.Findings[1].Known = true
	out := page(t, r, r)
	reporttest.CheckHarmless(t, out)
	holds(t, out, "Capability changes", "For review", "Warnings", "In the baseline", "Waived", "New tools")
	holds(t, out, `\u202e`, "&lt;img src=x&gt;")
}
