package probing

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine/enginetest"
	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// proberOf explores a tool with the one argument "label".
func proberOf(t *testing.T, use func(p *enginetest.Process, label string)) *Prober {
	t.Helper()
	call := func(p *enginetest.Process, arguments map[string]string) (string, error) {
		use(p, arguments["label"])
		return "ok", nil
	}
	return proberOfTool(t, enginetest.Tool{Name: "t", Arguments: []string{"label"}, Call: call})
}

func proberOfTool(t *testing.T, tool enginetest.Tool) *Prober {
	t.Helper()
	server := enginetest.Server{Tools: []enginetest.Tool{tool}}
	ctx, pool := session.NewPool(t.Context(), server.Options())
	s, err := pool.Open(ctx)
	if err == nil {
		t.Cleanup(s.Close)
		err = s.Start(ctx)
	}
	if err != nil {
		t.Fatal(err)
	}
	caller := &explore.Caller{Session: s, Memory: &explore.Memory{}}
	return New(caller, explore.NewExplorer(caller).ExploreAll(ctx, explore.Units(s))[0])
}

func variantsSent(t *testing.T, use func(*enginetest.Process, string)) (variants []string) {
	t.Helper()
	p := proberOf(t, use)
	p.Run(t.Context())
	for _, sent := range p.sent {
		variants = append(variants, sent.call.Variant)
	}
	return variants
}

func TestFurtherProbesFollowTheSink(t *testing.T) {
	unused := variantsSent(t, func(*enginetest.Process, string) {})
	asOption := variantsSent(t, func(p *enginetest.Process, label string) { p.Exec("git", label) })
	asFile := variantsSent(t, func(p *enginetest.Process, label string) { p.Open("/notes/" + label) })
	for _, c := range []struct {
		sent         []string
		has, hasNone string
	}{
		{unused, "leading option", "output option"},
		{asOption, "output option", "doubled dots"},
		{asFile, "doubled dots", "output option"},
	} {
		if !slices.Contains(c.sent, c.has) || slices.Contains(c.sent, c.hasNone) {
			t.Errorf("want %q and no %q in %q", c.has, c.hasNone, c.sent)
		}
	}
}

// substitute runs a marker program as a shell would.
func substitute(p *enginetest.Process, label string) {
	if strings.Contains(label, "$(") {
		p.Exec(probe.Markers.FindString(label))
	}
}

func TestNothingFollowsAProbeThatRanAProgram(t *testing.T) {
	if sent := variantsSent(t, substitute); !slices.Equal(sent, []string{"", "command substitution"}) {
		t.Errorf("sent %q", sent)
	}
}

func TestReportedCallIsRecognised(t *testing.T) {
	const marker = "mkzaaaaaaaaa"
	p := proberOf(t, substitute)
	call := p.unit.NewCall(trace.Ordinary, []byte(`{"label":"example$(`+marker+`)'$(`+marker+`)'"}`))
	activity := p.SendGiven(t.Context(), p.Recognise(t.Context(), call, marker), call)
	if call.Rule != rules.CommandInjection || call.Control == "" || activity.Events[0].Missing {
		t.Errorf("%+v did %+v", call, activity)
	}
}

func TestProbesOfTheReachedSinkGoFirst(t *testing.T) {
	p := proberOf(t, func(p *enginetest.Process, label string) { p.Open("/notes/" + label) })
	p.Run(t.Context())
	// The control and the very first probe show where the argument goes.
	if third := p.sent[2].call; third.Rule != rules.PathTraversal {
		t.Errorf("the third call was %s's %q", third.Rule, third.Variant)
	}
}

// ownRules returns the rules of the probes that the argument "label" gets by itself, beside two others.
func ownRules(t *testing.T, use func(p *enginetest.Process, label string)) (sent []string) {
	t.Helper()
	call := func(p *enginetest.Process, arguments map[string]string) (string, error) {
		if probe.Markers.MatchString(arguments["flavour"]) {
			return "", errors.New("unknown flavour")
		}
		use(p, arguments["label"])
		p.Get("/v1/" + arguments["title"] + "/" + arguments["label"])
		return "ok", nil
	}
	p := proberOfTool(t, enginetest.Tool{Name: "t", Arguments: []string{"title", "label", "flavour"}, Call: call})
	p.Run(t.Context())
	for _, s := range p.sent {
		if s.call.Argument == "label" && s.call.Rule != "" {
			sent = append(sent, s.call.Rule)
		}
	}
	return slices.Compact(sent)
}

func TestArgumentsOfARouteShareTheirFirstProbes(t *testing.T) {
	if own := ownRules(t, func(*enginetest.Process, string) {}); !slices.Equal(own, []string{rules.URLInjection}) {
		t.Errorf("an argument that is only forwarded got %q", own)
	}
	opensPaths := func(p *enginetest.Process, label string) {
		if strings.HasPrefix(label, "/") {
			p.Open(label)
		}
	}
	if own := ownRules(t, opensPaths); !slices.Contains(own, rules.PathTraversal) {
		t.Errorf("an argument that may be a path got only %q", own)
	}
}
