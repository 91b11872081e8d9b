package usage

import (
	"path"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/internal/policy"
)

// Allowance is a policy as it stands at one time, for the paths of one sandbox.
type Allowance struct {
	policy *policy.Policy
	now    time.Time
	place  policy.Place
	// union is what any tool may do, and byTool caches what each may.
	union  policy.Access
	byTool map[string]policy.Access
}

// NewAllowance applies a policy to a sandbox.
func NewAllowance(p *policy.Policy, now time.Time, place policy.Place) *Allowance {
	union := p.Access(p.Union(now), place)
	return &Allowance{policy: p, now: now, place: place, union: union, byTool: map[string]policy.Access{}}
}

// Grants reports whether the policy lets the tool do it.
func (a *Allowance) Grants(tool string, u Use) bool {
	access, known := a.byTool[tool]
	if !known {
		access = a.policy.Access(a.policy.Granted(tool, a.now), a.place)
		a.byTool[tool] = access
	}
	return covers(access, u)
}

// Allows reports whether the use is within the policy. What one tool is granted may happen
// once in another's call, since timers and first uses fall where they will.
func (a *Allowance) Allows(u Use) bool {
	mayHaveStrayed := u.Tool == "" || !u.Recurs
	return a.Grants(u.Tool, u) || mayHaveStrayed && covers(a.union, u)
}

func covers(access policy.Access, u Use) bool {
	switch u.Kind {
	case policy.Read:
		return access.Reads(u.Target)
	case policy.Write:
		return access.Writes(u.Target)
	case policy.Programs:
		hasSameName := func(program string) bool { return path.Base(program) == path.Base(u.Target) }
		return access.Runs(u.Target) || slices.ContainsFunc(access.Programs, hasSameName)
	}
	return len(u.Grants) == 0 || access.Reaches(u.Target, u.Port)
}
