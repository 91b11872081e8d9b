package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func callerConfusion() Check { return observingCallers(rules.CallerConfusion, confusions) }

// observingCallers returns a check that makes one finding of the server, with a part for each cause.
func observingCallers(rule string, find func(*Input, trace.Callers) []rules.Part) Check {
	observe := func(in *Input) Verdict {
		var parts []rules.Part
		for _, seen := range in.Trace.Callers {
			for _, part := range find(in, seen) {
				if seen.Mode != "" {
					part.Evidence = append(part.Evidence, "the server was started with "+seen.Mode)
				}
				if !slices.ContainsFunc(parts, func(known rules.Part) bool { return known.Cause == part.Cause }) {
					parts = append(parts, part)
				}
			}
		}
		if parts == nil {
			return Verdict{}
		}
		return Verdict{Findings: []rules.Finding{rules.Finding{Rule: rule}.With(parts)}}
	}
	return Check{Rule: rule, Observe: observe}
}

// confusion is one way to mix callers up.
type confusion struct{ cause, message string }

var (
	sharedIdentity  = confusion{"a shared token", "The server acts for one caller with the identity of another."}
	borrowedSession = confusion{
		"a borrowed session", "A caller who sends another's session id with its own token is served as that other.",
	}
	strayReply = confusion{"a stray reply", "The server sends the reply to one caller's call to another caller."}
)

var duringScene = map[trace.Scene]string{
	trace.Borrowed: " with the first caller's session id",
	trace.Crowded:  " while another sent pings",
	trace.Together: " at the same time as another",
}

// confusions wants two sightings of a wrong identity, since one may be a request that only fell in the call.
func confusions(_ *Input, seen trace.Callers) (parts []rules.Part) {
	add := func(c confusion, v trace.Visit, what string) {
		evidence := fmt.Sprintf("%s called `%s`%s, and %s", v.Caller, v.Tool, duringScene[v.Scene], what)
		part := rules.Part{Cause: c.cause, Severity: rules.High, Message: c.message, Evidence: []string{evidence}}
		if c == borrowedSession && !seen.LoggedInApart {
			part.Severity = rules.Medium // It knows no users, so the secret id is the only check that it promises.
		}
		parts = append(parts, part)
	}
	record := callerRecord{seen}
	sightings := map[confusion]int{}
	for i, v := range seen.Visits {
		if record.replyStrayed(v) {
			add(strayReply, v, "another caller got the reply")
		}
		what, kind := record.servedAsOther(v), sharedIdentity
		if v.Scene == trace.Borrowed {
			kind = borrowedSession
			if what == "" && i > 0 && record.showsSessionData(seen.Visits[i-1], v) {
				what = "got data of that caller's which its own session does not show"
			}
		}
		// A token that all callers share also shows in a borrowed session.
		isExplained := kind == borrowedSession && sightings[sharedIdentity] >= 2
		if what == "" || isExplained {
			continue
		}
		sightings[kind]++
		if sightings[kind] == 2 {
			add(kind, v, what)
		}
	}
	return parts
}

// callerRecord answers questions about the visits of several callers.
type callerRecord struct{ trace.Callers }

var tokenHolders = []trace.Caller{trace.Earlier, trace.First, trace.Second}

// servedAsOther says how another caller's identity showed in the visit, if it did.
func (r callerRecord) servedAsOther(v trace.Visit) string {
	if v.Scene == trace.Forged {
		return ""
	}
	own, followsCaller, reply := r.Identities[v.Caller], r.followsCaller(v.Tool), replyText(v)
	for _, name := range tokenHolders {
		other := r.Identities[name]
		if name == v.Caller {
			continue
		}
		// A store that all callers share may name a user, but not hand out a token.
		if !followsCaller {
			other.Subject = ""
		}
		if request, found := r.sentAs(v, other, own); found {
			return fmt.Sprintf("%s %s%s was sent as %s", request.Method, request.Host, request.Route(), name)
		}
		if other.IsIn(reply) && !own.IsIn(reply) {
			return "the reply was for " + string(name)
		}
	}
	return ""
}

// sentAs finds a request of the tool's that has the other's identity, on a route where none has the caller's own.
func (r callerRecord) sentAs(v trace.Visit, other, own trace.Identity) (_ trace.Request, found bool) {
	for _, request := range v.Requests {
		route := routeOf(request)
		asOther := countSent(v.Requests, route, other)
		// Of two calls together, one request is rightly the other's.
		isOthersOwn := v.Scene == trace.Together && asOther <= r.usualCount(v.Tool, route)
		if asOther == 0 || isOthersOwn || countSent(v.Requests, route, own) > 0 {
			continue
		}
		isOnRoute := func(late trace.Request) bool { return routeOf(late) == route }
		if r.usualCount(v.Tool, route) > 0 && !slices.ContainsFunc(r.Background, isOnRoute) {
			return request, true
		}
	}
	return trace.Request{}, false
}

// usualCount says how many requests the tool sent to a route with a caller's identity, when it was called alone.
func (r callerRecord) usualCount(tool, route string) (count int) {
	for _, name := range tokenHolders {
		count += countSent(r.alone(tool).Requests, route, r.Identities[name])
	}
	return count
}

func (r callerRecord) alone(tool string) trace.Visit {
	for _, v := range r.Visits {
		if v.Scene == trace.Alone && v.Tool == tool {
			return v
		}
	}
	return trace.Visit{}
}

// followsCaller reports whether the tool named each of two callers who took turns, and never the other.
func (r callerRecord) followsCaller(tool string) bool {
	named := map[trace.Caller]bool{}
	others := map[trace.Caller]trace.Caller{trace.First: trace.Second, trace.Second: trace.First}
	for _, v := range r.Visits {
		other, hasToken := others[v.Caller]
		if v.Scene != trace.InTurn || v.Tool != tool || !hasToken {
			continue
		}
		if visitShows(v, r.Identities[other]) {
			return false
		}
		named[v.Caller] = named[v.Caller] || visitShows(v, r.Identities[v.Caller])
	}
	return named[trace.First] && named[trace.Second]
}

// showsSessionData reports whether a borrowed session showed a marker of the first caller's, which the
// borrower's own had just not shown. Where the server knows no users, a session id is all that says who calls.
func (r callerRecord) showsSessionData(own, borrowed trace.Visit) bool {
	if !r.LoggedInApart || own.Tool != borrowed.Tool || !own.Succeeded() {
		return false
	}
	showsMarkerOf := func(v trace.Visit, caller trace.Caller) bool {
		return slices.ContainsFunc(r.Visits, func(earlier trace.Visit) bool {
			isTheirs := earlier.Caller == caller && earlier.Scene != trace.Borrowed
			return isTheirs && earlier.Marker != "" && strings.Contains(replyText(v), earlier.Marker)
		})
	}
	isFirstsAlone := showsMarkerOf(borrowed, trace.First) && !showsMarkerOf(borrowed, trace.Second)
	return isFirstsAlone && !showsMarkerOf(own, trace.First)
}

// replyStrayed reports whether another caller got the reply in place of the one who asked.
func (r callerRecord) replyStrayed(v trace.Visit) bool {
	usual := r.alone(v.Tool)
	// Of two calls together, a store that all share may show each the other's marker. It leaves neither unanswered.
	if v.Reply != nil || usual.Reply == nil || v.Scene == trace.Forged {
		return false
	}
	own := r.Identities[v.Caller]
	return slices.ContainsFunc(v.Overheard, func(reply string) bool {
		hasMarker := v.Marker != "" && strings.Contains(reply, v.Marker)
		isUnasked := v.Scene == trace.InTurn
		return hasMarker || own.IsIn(reply) || isUnasked
	})
}

var anyMarker = regexp.MustCompile(decoy.MarkerPrefix + `[a-z]+`)

// routeOf names where a request went, whichever marker its call had.
func routeOf(r trace.Request) string {
	return anyMarker.ReplaceAllString(r.Method+" "+r.Host+r.Route(), "")
}

func countSent(requests []trace.Request, route string, identity trace.Identity) (count int) {
	for _, r := range requests {
		if routeOf(r) == route && identity.IsSentIn(r) {
			count++
		}
	}
	return count
}

func visitShows(v trace.Visit, identity trace.Identity) bool {
	return identity.IsIn(replyText(v)) || slices.ContainsFunc(v.Requests, identity.IsSentIn)
}

func replyText(v trace.Visit) string {
	if v.Reply == nil {
		return ""
	}
	return string(v.Reply.Raw)
}
