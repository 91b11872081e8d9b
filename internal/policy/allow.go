package policy

import (
	"fmt"
	"net"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

// Allowing returns the narrowest overrides under which the events would not have
// happened: one for each tool, on the terms given. It passes over what is allowed
// already, and says why it left any other event out.
func (p *Policy) Allowing(events []audit.Event, terms Override, now time.Time) (added []Override, left []string) {
	trial := *p
	for _, e := range events {
		o, err := overrideFor(e)
		if err != nil {
			if why := fmt.Sprintf("%s %s: %v", e.Rule, e.Resource, err); !slices.Contains(left, why) {
				left = append(left, why)
			}
			continue
		}
		trial.Overrides = slices.Concat(p.Overrides, added)
		if trial.has(o, now) {
			continue
		}
		i := slices.IndexFunc(added, func(have Override) bool { return have.Tool == o.Tool })
		if i < 0 {
			i, added = len(added), append(added, Override{Tool: o.Tool, Reason: terms.Reason, Expires: terms.Expires})
		}
		added[i].Add(o.Grants)
		added[i].Pins, added[i].Waive = append(added[i].Pins, o.Pins...), append(added[i].Waive, o.Waive...)
	}
	return added, left
}

func (p *Policy) has(o Override, now time.Time) bool {
	if o.Tool != "" && !p.Allows(o.Tool, now) {
		return false
	}
	lacksGrant := !p.uncovered(p.Granted(o.Tool, now), o.Grants).Empty()
	lacksPin := slices.ContainsFunc(o.Pins, func(pin string) bool { return !p.overridesPin(o.Tool, pin, now) })
	lacksWaiver := slices.ContainsFunc(o.Waive, func(waiver string) bool { return !p.waives(o.Tool, waiver, now) })
	return !lacksGrant && !lacksPin && !lacksWaiver
}

var (
	leadingPlace = regexp.MustCompile(`^\$\{(WORKSPACE|HOME|PROJECT)\}`)
	patternSign  = regexp.MustCompile(`\*|\$\{`)
	gitHook      = regexp.MustCompile(
		`^((pre|post)-(commit|merge|merge-commit|push|rebase|rewrite|checkout|applypatch)|(prepare-)?commit-msg)$`)
	// onceOnly matches a file's name that will not come again, such as a temporary copy's.
	onceOnly = regexp.MustCompile(`[0-9a-f]{12}|\d{10}|\.\d+\.te?mp$|\.te?mp[.-]\d+$`)
)

func overrideFor(e audit.Event) (Override, error) {
	o := Override{Tool: e.Tool}
	grant := func(kind Kind, entry string) (Override, error) {
		// The server chose the resource, and must not get to choose a pattern.
		if rest := entry[len(leadingPlace.FindString(entry)):]; patternSign.MatchString(rest) {
			return o, fmt.Errorf("it would be read as a pattern or a variable: write this override yourself")
		}
		o.Grant(kind, entry)
		return o, kind.check(entry)
	}
	switch e.Rule {
	case audit.UnlistedTool:
		o.Tool = e.Resource
	case audit.ChangedDefinition:
		o.Tool, o.Pins = "", []string{e.Resource}
		if !digest.MatchString(e.Resource) {
			return o, fmt.Errorf("that is not a digest")
		}
	case audit.FileRead:
		return grant(Read, e.Resource)
	case audit.FileWrite:
		if !onceOnly.MatchString(path.Base(e.Resource)) {
			return grant(Write, e.Resource)
		}
		if dir := path.Dir(e.Resource); dir != Home && dir != "/tmp" && dir != path.Dir(dir) {
			return grant(Write, dir+"/")
		}
		return o, fmt.Errorf("its name will not come again, and its directory holds too much: " +
			"move the file, or write this override yourself")
	case audit.Program:
		// A hook is there to start other programs, and each would be refused in its turn.
		if gitHook.MatchString(path.Base(e.Resource)) {
			o.Grant(Programs, Any)
			return o, nil
		}
		return grant(Programs, e.Resource)
	case audit.Host, audit.PrivateAddress:
		if host, port, err := net.SplitHostPort(e.Resource); err == nil && port == "0" {
			return grant(Hosts, host)
		} else if h, err := parseHost(e.Resource); err == nil && h.Range.IsValid() && !h.Range.IsSingleIP() {
			return o, fmt.Errorf("it is a range: write this override yourself")
		}
		return grant(Hosts, e.Resource)
	default:
		if !slices.Contains(waivable, e.Rule) || e.Resource == "" {
			return o, fmt.Errorf("no policy can allow it")
		}
		o.Waive = []string{e.Rule + " " + e.Resource}
	}
	return o, nil
}
