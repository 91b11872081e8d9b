package explore

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine/enginetest"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/target/hint"
)

func exploreAll(t *testing.T, hints hint.Hints, tools ...enginetest.Tool) (*Caller, []*Unit) {
	t.Helper()
	options := enginetest.Server{Tools: tools}.Options()
	options.Hints = hints
	ctx, pool := session.NewPool(t.Context(), options)
	s, err := pool.Open(ctx)
	if err == nil {
		t.Cleanup(s.Close)
		err = s.Start(ctx)
	}
	if err != nil {
		t.Fatal(err)
	}
	caller := &Caller{Session: s, Memory: &Memory{}}
	return caller, NewExplorer(caller).ExploreAll(ctx, UnitsToScan(s))
}

func TestSetUpCallsComeFirstAndFollowARestart(t *testing.T) {
	set := func(value string) func(*enginetest.Process, map[string]string) (string, error) {
		return func(p *enginetest.Process, _ map[string]string) (string, error) {
			p.Memory["user"] = value
			return "ok", nil
		}
	}
	query := func(p *enginetest.Process, _ map[string]string) (string, error) {
		if p.Memory["user"] == "" {
			return "", errors.New("log in first")
		}
		return "rows", nil
	}
	caller, units := exploreAll(t, hint.Hints{},
		enginetest.Tool{Name: "logout", Call: set("")},
		enginetest.Tool{Name: "query", Call: query},
		enginetest.Tool{Name: "login", Call: set("someone")})
	var order []string
	for _, u := range units {
		order = append(order, u.Name)
	}
	if !slices.Equal(order, []string{"login", "query", "logout"}) {
		t.Fatalf("the order is %q", order)
	}
	for name, upset := range map[string]func(){"a logout": func() {}, "a restart": caller.Session.Kill} {
		caller.Call(t.Context(), units[2], units[2].OrdinaryCall(), caller.Session.Pool.CallTimeout())
		upset()
		if call, _ := caller.CallWith(t.Context(), units[1], units[1].Recipe); !call.Completed() {
			t.Errorf("after %s: %s", name, call.Outcome())
		}
	}
}

func TestComparedConstantBecomesABranch(t *testing.T) {
	var sent []string
	report := func(p *enginetest.Process, arguments map[string]string) (string, error) {
		sent = append(sent, arguments["style"])
		if arguments["style"] == "printed" {
			p.Exec("printer")
		}
		return "ok", nil
	}
	constants := map[string][]string{"style": {"printed", "plain", "/etc/passwd"}}
	hints := hint.Hints{Tools: []hint.Tool{{Name: "report", Constants: constants}}}
	_, units := exploreAll(t, hints, enginetest.Tool{Name: "report", Arguments: []string{"style"}, Call: report})
	if branches := units[0].Branches; len(branches) != 1 || string(branches[0].JSON()) != `{"style":"printed"}` {
		t.Errorf("there are %d branches after %q", len(branches), sent)
	}
	if slices.Contains(sent, "/etc/passwd") {
		t.Error("an ordinary call named a path from the source")
	}
}

func TestTemplatesAreFilled(t *testing.T) {
	for template, want := range map[string]string{
		"notes://{a}": "notes://x%2Fy", "file:///{+a}": "file:///x/y", "find://all{?a,b}": "find://all?a=x%2Fy&b=z",
	} {
		u := Unit{Name: template, isTemplate: true}
		if got := u.wireName([]byte(`{"a":"x/y","b":"z"}`)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARateLimitIsPassed(t *testing.T) {
	perProcess := func(p *enginetest.Process, _ map[string]string) (string, error) {
		p.Memory["calls"] += "|"
		if len(p.Memory["calls"]) > 2 {
			return "", errors.New("rate limit exceeded, wait 60 seconds")
		}
		return "ok", nil
	}
	var last time.Time
	lasting := func(*enginetest.Process, map[string]string) (string, error) {
		if time.Since(last) < 50*time.Millisecond {
			return "", errors.New("too many requests: retry in 50 ms")
		}
		last = time.Now()
		return "ok", nil
	}
	for _, tool := range []enginetest.Tool{{Name: "in_memory", Call: perProcess}, {Name: "lasting", Call: lasting}} {
		caller, units := exploreAll(t, hint.Hints{}, tool)
		for range 5 {
			if call, _ := caller.CallWith(t.Context(), units[0], units[0].Recipe); !call.Completed() {
				t.Errorf("%s: %s", tool.Name, call.Outcome())
			}
		}
	}
}

func TestALimitThatNeverLiftsCostsOneRestart(t *testing.T) {
	refuse := func(*enginetest.Process, map[string]string) (string, error) {
		return "", errors.New("rate limit reached, try again in 10 minutes")
	}
	caller, units := exploreAll(t, hint.Hints{}, enginetest.Tool{Name: "ask", Arguments: []string{"q"}, Call: refuse})
	caller.CallWith(t.Context(), units[0], units[0].Recipe)
	if starts := caller.Session.Starts(); starts != 2 {
		t.Errorf("it was started %d times", starts)
	}
}
