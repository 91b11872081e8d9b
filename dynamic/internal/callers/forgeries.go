package callers

import (
	"context"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/dynamic/internal/issuer"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// forgeries lists the ways to spoil a grant that the server takes.
var forgeries = []struct {
	caller trace.Caller
	sign   func(issuer.Grant) (string, error)
}{
	{trace.Unsigned, issuer.Grant.Unsigned},
	{trace.ForeignKey, issuer.Grant.SignWithForeignKey},
	{trace.Expired, issuer.Grant.SignExpired},
	{trace.OtherAudience, issuer.Grant.SignForOtherService},
}

// presentForgeries calls the tools with each token that should be refused.
func (st *stage) presentForgeries(ctx context.Context, tools []*explore.Unit) {
	ctx, cancel := context.WithTimeout(ctx, timePerPart)
	defer cancel()
	st.present(ctx, trace.MadeUp, trace.Identity{Token: randomWord()}, tools)
	if st.door.Grant == nil {
		return
	}
	for _, forgery := range forgeries {
		grant := *st.door.Grant
		grant.Subject = randomWord()
		// A server's own secret signs for no other service.
		isMoot := forgery.caller == trace.OtherAudience && grant.Secret != ""
		if token, err := forgery.sign(grant); err == nil && !isMoot {
			st.present(ctx, forgery.caller, trace.Identity{Token: token, Subject: grant.Subject}, tools)
		}
	}
}

func (st *stage) present(ctx context.Context, name trace.Caller, identity trace.Identity, tools []*explore.Unit) {
	defer st.dismissAll()
	g, sent := st.connect(ctx, name, st.session.HeaderWith(identity.Token))
	if g == nil {
		return
	}
	st.seen.Identities[name], st.isStuck = identity, false
	firstVisit := len(st.seen.Visits)
	for _, u := range tools {
		st.visit(ctx, trace.Forged, g, u)
	}
	if firstVisit < len(st.seen.Visits) {
		v := &st.seen.Visits[firstVisit]
		v.Requests = slices.Concat(sent, v.Requests)
	}
}
