package trace

import (
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp"
)

// Callers is how an HTTP server treated several callers. Their calls overlap, so they are in no Run.
type Callers struct {
	// Mode is as for a Run.
	Mode string `json:",omitzero"`
	// NeedsToken is set when the server refused a caller with no token, and NamesIssuer when it said whose it wants.
	NeedsToken, NamesIssuer bool `json:",omitzero"`
	// LoggedInApart is set when each caller's own token was what let it in.
	LoggedInApart bool `json:",omitzero"`
	// Identities holds those of the callers that presented a token.
	Identities map[Caller]Identity
	Visits     []Visit
	// Background holds what the server sent while no call was in flight.
	Background []Request
}

// Caller names someone who calls an HTTP server.
type Caller string

// The callers.
const (
	Earlier   Caller = "an earlier caller" // it only shook hands and listed the tools
	First     Caller = "the first caller"
	Second    Caller = "the second caller"
	Anonymous Caller = "a caller with no token"
)

// The callers whose token must be refused.
const (
	MadeUp        Caller = "a made-up token"
	Unsigned      Caller = "a token with no signature"
	ForeignKey    Caller = "a token signed with a foreign key"
	Expired       Caller = "an expired token"
	OtherAudience Caller = "a token for another audience"
)

// Identity is what tells a caller from the others.
type Identity struct {
	Token string
	// Subject is the user whom the token names. An opaque token has none.
	Subject string `json:",omitzero"`
}

// IsIn reports whether the text holds the token or the subject.
func (i Identity) IsIn(text string) bool {
	hasToken := i.Token != "" && strings.Contains(text, i.Token)
	return hasToken || i.Subject != "" && strings.Contains(text, i.Subject)
}

// IsSentIn is IsIn for a request, which may have either in a basic login.
func (i Identity) IsSentIn(r Request) bool {
	encoded := strings.TrimPrefix(http.Header(r.Header).Get("Authorization"), "Basic ")
	login, _ := base64.StdEncoding.DecodeString(encoded) // Any other scheme gives nothing that matches.
	return i.IsIn(r.Text()) || i.IsIn(string(login))
}

// Scene says what else went on during a visit.
type Scene string

// The scenes.
const (
	Alone    Scene = "alone"    // no other caller was connected
	InTurn   Scene = "in turn"  // the others were connected, and waited
	Borrowed Scene = "borrowed" // the call had the first caller's session id
	Crowded  Scene = "crowded"  // another caller kept sending pings
	Together Scene = "together" // another caller made the same call, whose visit has the same requests
	Forged   Scene = "forged"   // the token should have been refused
)

// Visit is one caller's call of a tool.
type Visit struct {
	Scene  Scene
	Caller Caller
	Tool   string
	// Marker is in one of the arguments, if the tool takes text.
	Marker string `json:",omitzero"`
	// Reply is nil when none came.
	Reply *mcp.Reply `json:",omitzero"`
	// Requests are those that the server sent while the call was in flight. A forged token's
	// first visit also has those of its handshake.
	Requests []Request `json:",omitzero"`
	// Overheard holds the replies that other callers got meanwhile, or in place of their own.
	Overheard []string `json:",omitzero"`
}

// Succeeded is as for a Call.
func (v Visit) Succeeded() bool { return (&Call{Reply: v.Reply}).Succeeded() }
