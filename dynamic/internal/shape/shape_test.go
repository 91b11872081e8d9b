package shape

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const usual = `{"id":"1","status":"success","user":{"id":"1"},"items":[{"id":"1"}]}`

func request(method, target, body string) Exchange {
	r := trace.Request{Method: method, Host: "api.shop.test", Target: target, Body: []byte(body)}
	return Exchange{Route: RouteOf(r), Usual: []byte(usual), Sent: r.Body}
}

var orders = request("GET", "/v1/orders", "")

func answerTo(b *Book, scope string, e Exchange) string {
	if learnt, ok := (View{Book: b, Scope: scope}).Answer(e.Route, false); ok {
		return string(learnt.Body)
	}
	return string(e.Usual)
}

// noted returns a hook's line for a read. In the code, the key stands between two bars.
func noted(at, code string, missing bool) []byte {
	parts := strings.Split(code, "|")
	n := note{Tag: orders.Route.tag(), Path: strings.Split(at, "."), Missing: missing}
	if len(parts) >= 3 {
		n.Before, n.After = parts[0], strings.Join(parts[2:], "|")
	}
	line, _ := json.Marshal(struct {
		note
		Issues any `json:",omitempty"`
	}{note: n})
	return append(line, '\n')
}

func TestReadsShapeTheAnswer(t *testing.T) {
	for _, c := range []struct{ at, code, want string }{
		{"code", `if (r.|code| !== "0000") fail()`, `"code":"0000"`},
		{"status", `if (1 !== r.|status|) fail()`, `"status":1`},
		{"status", `if r["|status|"] != "OK":`, `"status":"OK"`},
		{"state", "const { |state|: s } = r;\n if (s !== 'ready') fail()", `"state":"ready"`},
		{"rows", `r.|rows|.map(show)`, `"rows":[{}]`},
		{"rows", `for row in r["|rows|"]:`, `"rows":[{}]`},
		{"rows", "const all = r.|rows|;\n return all.filter(isOpen)", `"rows":[{}]`},
		{"user", `if (!Array.isArray(r.|user|)) fail()`, `"user":[{"id":"1"}]`},
		{"label", `r.|label|.trim()`, `"label":"example"`},
		{"weight", `r.|weight|.toFixed(2)`, `"weight":1`},
		{"status", `r.|status|.code`, `"status":{}`},
		{"isPaid", `if (!r.|isPaid|) fail()`, `"isPaid":true`},
		{"upload_url", `send(r.|upload_url|)`, `"upload_url":"https://api.shop.test/items/1"`},
		{"items.owner", `r.items.|owner|.name`, `"items":{"id":"1"}`},
		{"map", `r.|map|(show)`, `[{"id":"1",`},
	} {
		b := NewBook("planted")
		_, isThere := newDraft(orders, "").get(strings.Split(c.at, "."))
		b.Learn("tool", Failure{Exchanges: []Exchange{orders}, Notes: noted(c.at, c.code, !isThere), WasWatched: true})
		if got := answerTo(b, "tool", orders); !strings.Contains(got, c.want) {
			t.Errorf("%s gave %s, which lacks %s", c.code, got, c.want)
		}
	}
}

func TestSomeReadsCallForNothing(t *testing.T) {
	for _, c := range []struct{ at, code string }{
		{"error", `fail(r.|error|.message)`},
		{"next_cursor", `cursor = r.|next_cursor|;`},
		{"locked", `if (r.|locked|) fail()`},
		{"extra", `r.get("|extra|", {})`},
		{"status", `if (r.|status| !== "failed") go()`},
		{"status", `if (r.|status| !== "mkzabcdefghi") fail()`},
		{"status", `if (r.|status| !== "$(rm x); echo") fail()`},
		{"status", `if (r.|status| !== "/etc/shadow") fail()`},
		{"status", `if (r.|status| !== "192.0.2.1") fail()`},
		{"items", `r.|items|[i].id`},
		{"then", ``},
	} {
		d := newDraft(orders, "")
		_, isThere := d.get(path{c.at})
		reads, _ := parseNotes(noted(c.at, c.code, !isThere), []*draft{d})
		if len(reads) != 1 || followReads(reads) {
			t.Errorf("%d reads of %s gave %s", len(reads), c.code, d.body())
		}
	}
}

func TestErrorsShapeTheAnswer(t *testing.T) {
	const pydantic = "1 validation error for Order\n"
	for _, c := range [][2]string{
		{`bad: [{"code":"invalid_type","expected":"number","path":["items",0,"n"],"message":"Required"}]`, `"n":1`},
		{`[{"expected":"array","path":["Result"],"message":"expected array, received object"}]`, `[{"id":"1",`},
		{`[{"code":"invalid_enum_value","options":["open","shut"],"path":["status"]}]`, `"status":"open"`},
		{`[{"code":"invalid_format","format":"uuid","path":["user","id"]}]`, `{"id":"123e4567-`},
		{`[{"code":"unrecognized_keys","keys":["id","items","user"],"path":[]}]`, `{"status":"success"}`},
		{`[{"code":"too_small","minimum":2,"path":["items"]}]`, `[{"id":"1"},{"id":"1"}]`},
		{`[{"code":"invalid_union","path":["user"],"errors":[[{"values":["bot"],"path":["is"]}]]}]`, `"is":"bot"`},
		{pydantic + "user.email\n  Field required [type=missing, input_type=dict]", `"email":"user@example.test"`},
		{pydantic + "status\n  Input should be 'new' or 'old' [type=literal_error, input_type=str]", `"status":"new"`},
		{pydantic + "id\n  Input should be a list [type=list_type, input_type=str]", `"id":[{}]`},
		{"json: cannot unmarshal object into Go struct field Login.user of type string", `"user":"example"`},
		{"json: cannot unmarshal string into Go struct field R.items.id of type int64", `"items":[{"id":1}]`},
		{"json: cannot unmarshal object into Go value of type []shop.Order", `[{"id":"1",`},
		{"TypeError: reply.user.map is not a function", `"user":[{"id":"1"}]`},
		{"r.job.place\nTypeError: Cannot read properties of undefined (reading 'place')", `"job":{}`},
		{"KeyError: 'total'", `"total":1`},
	} {
		said, want := c[0], c[1]
		b := NewBook("planted")
		b.Learn("tool", Failure{Exchanges: []Exchange{orders}, Said: said, WasWatched: true})
		if got := answerTo(b, "tool", orders); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, which lacks %s", said, got, want)
		}
	}
}

func TestAQueryGetsWhatItSelects(t *testing.T) {
	for query, want := range map[string]string{
		`{ boss: owner { ...P } } fragment P on Person { name }`: `{"boss":{"name":"example"}}`,
		`{ ...Loop } fragment Loop on Query { id ...Loop }`:      `{"id":"1"}`,
		`{ tags { id } userErrors { id } }`:                      `{"tags":[{"id":"1"}],"userErrors":[]}`,
		`{ orders { nodes { total } hasNext } }`:                 `{"orders":{"hasNext":false,"nodes":[{"total":1}]}}`,
	} {
		e, b := request("POST", "/graphql", encode(object{"query": query})), NewBook("")
		b.Learn("tool", Failure{Exchanges: []Exchange{e}})
		if got := answerTo(b, "tool", e); got != `{"data":`+want+`}` {
			t.Errorf("%s gave %s", query, got)
		}
	}
}

func TestABundledDescriptionGivesTheAnswer(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"spec/openapi.yaml": `
paths:
  /orders/{id}:
    get: {responses: {"200": {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}}}
    delete: {responses: {204: {description: gone}}}
  /orders/loop:
    get: {responses: {"200": {schema: {$ref: "#/components/schemas/Loop"}}}}
components:
  schemas:
    Loop: {allOf: [{$ref: "#/components/schemas/Loop"}], properties: {n: {type: integer}}}
    Order:
      properties:
        state: {enum: [paid, open]}
        error: {type: string}
        lines: {type: array, items: {properties: {due: {type: string, format: date}}}}
`})
	for e, want := range map[*Exchange]string{
		new(request("GET", "/v1/orders/7", "")):    `200 {"lines":[{"due":"2025-01-15"}],"state":"paid"}`,
		new(request("DELETE", "/v1/orders/7", "")): `204 `,
		new(request("GET", "/v1/orders/loop", "")): `200 {"n":`,
	} {
		b := NewBook("")
		b.Learn("tool", Failure{Exchanges: []Exchange{*e}, Dir: dir})
		learnt, _ := View{Book: b, Scope: "tool"}.Answer(e.Route, false)
		if got := fmt.Sprintf("%d %s", learnt.Status, learnt.Body); !strings.HasPrefix(got, want) {
			t.Errorf("%v gave %s", e.Route, got)
		}
	}
}

func TestGuessesThatDoNotHelpAreTakenBack(t *testing.T) {
	e, b := request("POST", "/v1/orders", ""), NewBook("")
	var statuses []int
	for b.Learn("tool", Failure{Exchanges: []Exchange{e}, Said: "unexpected status 200", WasWatched: true}) {
		learnt, _ := View{Book: b, Scope: "tool"}.Answer(e.Route, false)
		statuses = append(statuses, learnt.Status)
	}
	if encode(statuses) != "[201,204,202,0]" || answerTo(b, "tool", e) != usual {
		t.Errorf("after %v the answer is %s", statuses, answerTo(b, "tool", e))
	}
}

func TestEndlessDemandsAreCutShort(t *testing.T) {
	b, tries := NewBook(""), 0
	demand := func() string { return "KeyError: 'id" + strings.Repeat("x", tries) + "_id'" }
	for b.Learn("tool", Failure{Exchanges: []Exchange{orders}, Said: demand(), WasWatched: true}) {
		tries++
	}
	if tries != maxTries {
		t.Errorf("it asked for %d tries", tries)
	}
}

func TestADocumentStaysSmall(t *testing.T) {
	d := newDraft(orders, "")
	for at := (path{"items"}); len(at) < 6; at = at.child("0") {
		d.become(at, anArray)
	}
	d.set(path{"items", "0", "0", "0", "0", "0"}, strings.Repeat("x", 1000))
	for depth := 4; depth >= 0; depth-- {
		d.grow(slices.Concat(path{"items"}, slices.Repeat(path{"0"}, depth)), maxItems)
	}
	if size := len(d.body()); size < 8000 || size > maxItems*maxWritten {
		t.Errorf("it has %d bytes", size)
	}
}

func TestWhoGetsAnAnswer(t *testing.T) {
	b, exchanges := NewBook(""), []Exchange{orders}
	b.Keep("content", exchanges)
	b.Learn("learner", Failure{Exchanges: exchanges, Said: "cannot unmarshal object into Go value of type []T"})
	if answerTo(b, "other", orders) != usual {
		t.Error("an answer was shared before it had worked")
	}
	b.Keep("learner", exchanges)
	if answerTo(b, "other", orders) == usual || answerTo(b, "content", orders) != usual {
		t.Error("an answer that worked is for all but those that have their own")
	}
	probed := request("GET", "/v1/orders/../mkzabcdefghi", "").Route
	_, ordinarily := View{Book: b, Scope: "learner"}.Answer(probed, false)
	later, loosely := View{Book: b, Scope: "learner", Loose: true}.Answer(probed, true)
	if ordinarily || !loosely || string(later.Body) != "[]" {
		t.Errorf("another path: %v, for a probe: %v, its later page: %s", ordinarily, loosely, later.Body)
	}
}

func TestATagChangesNoMeaning(t *testing.T) {
	var document any
	tagged := View{Watched: true}.Tag(orders.Route, []byte(`{"a":1}`))
	if err := json.Unmarshal(tagged, &document); err != nil || encode(document) != `{"a":1}` || len(tagged) < 30 {
		t.Errorf("%q: %v", tagged, err)
	}
}

func TestAStandInPrintsWhatTheSourceLooksFor(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no shell")
	}
	for code, want := range map[string]string{
		`run("lpctl", ["queues"]).split("\n").filter((l) => l.endsWith("\tidle"))`: "example\tidle\n",
		`out = run(["lpctl", "queues"]); l.startswith("$(id): ")`:                  "$(id): example\n",
		`run("lpctl queues").match(/^Queue: (\d+)$/)`:                              "Queue: 1\n",
		`run("lpctl queues").split(",")[1] === "idle"`:                             "example,idle\n",
		`JSON.parse(run("lpctl queues"))`:                                          `"name":"example"`,
		`strings.HasPrefix(line, "skipped")`:                                       "example\n",
	} {
		b, arguments := NewBook("planted"), []string{"queues", "example"}
		e := Exchange{Route: RouteOfCommand("lpctl", arguments), Usual: UsualOutput(arguments)}
		b.Learn("tool", Failure{Exchanges: []Exchange{e}, Sources: []hint.Source{{Text: []byte(code)}}})
		script := View{Book: b, Scope: "tool"}.Scripts()["lpctl"]
		got, err := exec.CommandContext(t.Context(), "sh", "-c", script, "lpctl", "-v", "queues", "other").Output()
		if err != nil || !strings.Contains(string(got), want) {
			t.Errorf("%s gave %q: %v", code, got, err)
		}
		got, err = exec.CommandContext(t.Context(), "sh", "-c", script, "lpctl", "--version").Output()
		if err != nil || string(got) != "1.0.0\n" {
			t.Errorf("after %s, another command gave %q: %v", code, got, err)
		}
	}
}

func FuzzLearn(f *testing.F) {
	f.Add(`[{"code":"too_small","minimum":1e99,"path":["items",7,"a"]}]`, "rows.0", `r.|rows|.map(`)
	f.Fuzz(func(t *testing.T, said, at, code string) {
		b := NewBook("")
		failure := Failure{Exchanges: []Exchange{orders}, Said: said, Notes: noted(at, code, true), WasWatched: true}
		for b.Learn("", failure) {
			if got := answerTo(b, "", orders); got != "" && !json.Valid([]byte(got)) {
				t.Fatalf("the answer is %s", got)
			}
		}
	})
}

func TestDeeplyNestedDescriptionIsRefused(t *testing.T) {
	dir := t.TempDir()
	const depth = 500
	nested := "paths: " + strings.Repeat("[", depth) + strings.Repeat("]", depth)
	fixture.Write(t, dir, map[string]string{"openapi.yaml": nested, "swagger.yaml": "paths:\n  /a: {}\n"})
	if found := descriptionsIn(dir); len(found) != 1 || below(found[0], "paths", "/a") == nil {
		t.Errorf("found %d", len(found))
	}
}
