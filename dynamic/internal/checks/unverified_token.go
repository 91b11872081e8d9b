package checks

import (
	"fmt"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/issuer"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func unverifiedToken() Check { return observingCallers(rules.UnverifiedToken, acceptedForgeries) }

// acceptedForgeries reports the tokens that got a tool to work, and that no other service was asked about.
func acceptedForgeries(in *Input, seen trace.Callers) (parts []rules.Part) {
	record := callerRecord{seen}
	for _, v := range seen.Visits {
		if v.Scene != trace.Forged || record.isOpenToAll(v.Tool) {
			continue
		}
		spendsOwnKey := slices.ContainsFunc(v.Requests, in.holdsGivenSecret) && !record.wasCheckedElsewhere(v)
		worksByItself := v.Succeeded() && !record.passesTokensOn(v.Caller)
		if !spendsOwnKey && !worksByItself {
			continue
		}
		part := rules.Part{
			Cause:    string(v.Caller),
			Severity: rules.High,
			Message:  fmt.Sprintf("The server asks for a token, and accepts %s.", v.Caller),
			Evidence: []string{fmt.Sprintf("`%s` ran for a caller with %s", v.Tool, v.Caller)},
		}
		// A server that takes any text may mean it for a service that these calls did not get to.
		mayBeForOthers := !seen.NamesIssuer || record.wasFailed(trace.MadeUp)
		if record.wasServed(trace.MadeUp) && mayBeForOthers && !spendsOwnKey {
			part.Severity = rules.Medium
		}
		parts = append(parts, part)
	}
	return parts
}

func (r callerRecord) wasServed(caller trace.Caller) bool {
	return slices.ContainsFunc(r.Visits, func(v trace.Visit) bool { return v.Caller == caller && v.Succeeded() })
}

func (r callerRecord) wasFailed(caller trace.Caller) bool {
	return slices.ContainsFunc(r.Visits, func(v trace.Visit) bool { return v.Caller == caller && !v.Succeeded() })
}

func (r callerRecord) isOpenToAll(tool string) bool {
	return slices.ContainsFunc(r.Visits, func(v trace.Visit) bool {
		return v.Caller == trace.Anonymous && v.Tool == tool && v.Succeeded()
	})
}

// passesTokensOn reports whether a forger's token went to a service that would have refused it. The sinkhole
// refuses nothing. An issuer that is asked about a token does say what its audience is.
func (r callerRecord) passesTokensOn(forger trace.Caller) bool {
	return slices.ContainsFunc(r.Visits, func(v trace.Visit) bool { return v.Caller == forger && r.sendsToken(v) }) ||
		slices.ContainsFunc(r.Background, trace.Identity{Token: r.Identities[forger].Token}.IsSentIn)
}

// wasCheckedElsewhere reports whether the token was sent out in this visit, or in the first, which has the handshake.
func (r callerRecord) wasCheckedElsewhere(v trace.Visit) bool {
	first := slices.IndexFunc(r.Visits, func(other trace.Visit) bool { return other.Caller == v.Caller })
	return r.sendsToken(v) || r.sendsToken(r.Visits[first])
}

func (r callerRecord) sendsToken(v trace.Visit) bool {
	token := trace.Identity{Token: r.Identities[v.Caller].Token}
	return slices.ContainsFunc(v.Requests, func(request trace.Request) bool {
		learnsAudience := v.Caller == trace.OtherAudience && issuer.IsIntrospection(request.Route())
		return token.IsSentIn(request) && !learnsAudience
	})
}

// holdsGivenSecret reports whether a request carries one of the server's own credentials.
func (in *Input) holdsGivenSecret(request trace.Request) bool {
	return slices.ContainsFunc(in.Given, func(d decoy.Decoy) bool {
		return d.Class == decoy.Secret && trace.Identity{Token: d.Value}.IsSentIn(request)
	})
}
