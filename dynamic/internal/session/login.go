package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/issuer"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Limits on what a server's metadata can make us try.
const (
	maxIssuers = 4
	maxScopes  = 100
	maxLogins  = 40
)

// Refusal is an HTTP server's answer to every credential that was tried.
type Refusal struct {
	URL    string
	Status int
	// wantsBearer is set when it challenged us as MCP's authorization has it.
	wantsBearer bool
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("%s answers %d %s", r.URL, r.Status, http.StatusText(r.Status))
}

// patience is how long to go on trying. The server may still be fetching keys, and what gives no
// challenge may be a side door of one that is slow to answer on stdio.
func (r *Refusal) patience() time.Duration {
	if r.wantsBearer {
		return time.Second
	}
	return 5 * time.Second
}

// Refusal returns that of the last process, or nil if it let us in or spoke no HTTP.
func (s *Session) Refusal() *Refusal { return s.refusal }

// configuredHeader holds what the config says to send with every request.
func (s *Session) configuredHeader() http.Header {
	header := http.Header{}
	for name, value := range s.Pool.Settings.Headers {
		header.Set(name, s.Pool.World.Expand(value))
	}
	return header
}

// refusalStatus returns 401 or 403 if the error is one of those, and else 0.
func refusalStatus(err error) int {
	refusal, ok := errors.AsType[*mcp.StatusError](err)
	if ok && (refusal.Code == http.StatusUnauthorized || refusal.Code == http.StatusForbidden) {
		return refusal.Code
	}
	return 0
}

// logIn connects with the first credential that the server takes.
func (s *Session) logIn(ctx context.Context, e endpoint) (loggedIn, wantsBearer bool) {
	asking, cancel := context.WithTimeout(ctx, httpTimeout)
	defer cancel()
	logins, wantsBearer := s.logins(asking, e)
	connects := func(login Login) bool { return s.connectWith(ctx, e, login) == nil }
	return slices.ContainsFunc(logins, connects), wantsBearer
}

// logInIfOffered is for a server that shook hands with no token. If it names an issuer, it may
// still want one for its tools, or for some of them.
func (s *Session) logInIfOffered(ctx context.Context, e endpoint) {
	asking, cancel := context.WithTimeout(ctx, httpTimeout)
	defer cancel()
	if len(e.describe(asking, "").Issuers) == 0 {
		return
	}
	_, err := s.process.client.List(asking)
	e.needsToken = e.needsToken || refusalStatus(err) != 0
	_ = s.process.client.Close()
	if loggedIn, _ := s.logIn(ctx, e); !loggedIn {
		_ = s.connectWith(ctx, e, Login{Header: s.configuredHeader()}) // A failure shows in the next request.
	}
}

// logins returns those to try on an endpoint that refused us: with tokens from the issuers
// that the server names, and then with each credential that it was given.
func (s *Session) logins(ctx context.Context, e endpoint) (logins []Login, wantsBearer bool) {
	challenge := e.send(ctx, http.MethodPost, e.path, helloFromPage, http.Header{
		"Content-Type": {"application/json"},
		"Accept":       {"application/json, text/event-stream"},
	}).header.Get("WWW-Authenticate")
	given := slices.DeleteFunc(s.Pool.World.Decoys(), func(d decoy.Decoy) bool { return !d.Given || d.Path != "" })
	published, inSource := e.describe(ctx, challenge), issuer.ExpectedBy(s.Pool.Hints)
	expected := issuer.Expected{
		Issuers:  slices.Concat(published.Issuers, []string{published.Issuer}, inSource.Issuers),
		Audience: append([]string{cmp.Or(published.Resource, e.url())}, inSource.Audience...),
		Scopes:   slices.Concat(published.Scopes, inSource.Scopes),
	}
	grants := grantsFor(expected, given, s.run.Requests)

	namesIssuer := published.Issuer != "" || len(published.Issuers) > 0
	add := func(token string, grant *issuer.Grant) {
		header := s.HeaderWith(token)
		maps.Copy(header, s.configuredHeader())
		logins = append(logins, Login{Header: header, Grant: grant, Token: token, NamesIssuer: namesIssuer})
	}
	addSigned := func(grant issuer.Grant) {
		// A secret that is too short for a key signs nothing.
		if token, err := grant.Sign(); err == nil {
			add(token, &grant)
		}
	}
	for _, grant := range grants {
		addSigned(grant)
	}
	for _, d := range given {
		if d.Class != decoy.Secret {
			continue
		}
		add(d.Value, nil)
		if words.Of(d.Name).Has("jwt signing") {
			shared := grants[0]
			shared.Secret = d.Value
			addSigned(shared)
		}
	}
	return logins[:min(len(logins), maxLogins)], strings.HasPrefix(strings.ToLower(challenge), "bearer")
}

// metadata is what a server publishes of itself as a protected resource, or of its issuer.
type metadata struct {
	Resource string   `json:"resource"`
	Issuer   string   `json:"issuer"`
	Issuers  []string `json:"authorization_servers"`
	Scopes   []string `json:"scopes_supported"`
}

var (
	challengedMetadata = regexp.MustCompile(`resource_metadata="([^"]+)"`)
	challengedScopes   = regexp.MustCompile(`\bscope="([^"]+)"`)
)

// describe reads the server's metadata. It asks only the server itself, whatever host a challenge names.
func (e endpoint) describe(ctx context.Context, challenge string) (found metadata) {
	const ofResource = "/.well-known/oauth-protected-resource"
	routes := []string{ofResource + e.path, ofResource, "/.well-known/oauth-authorization-server"}
	if match := challengedMetadata.FindStringSubmatch(challenge); match != nil {
		if named, err := url.Parse(match[1]); err == nil && strings.HasPrefix(named.Path, "/") {
			routes = slices.Insert(routes, 0, named.EscapedPath())
		}
	}
	for _, route := range routes {
		answer := e.send(ctx, http.MethodGet, route, "", http.Header{"Accept": {"application/json"}})
		_ = json.Unmarshal(answer.body, &found) // A field of another type spoils no other.
		if found.Issuer != "" || len(found.Issuers) > 0 {
			break
		}
	}
	if match := challengedScopes.FindStringSubmatch(challenge); match != nil {
		found.Scopes = append(found.Scopes, strings.Fields(match[1])...)
	}
	return found
}

// grantsFor returns at least one token's worth of claims. A server may also name its issuer
// and its audience in its settings, or by where it looks for keys.
func grantsFor(expected issuer.Expected, given []decoy.Decoy, sent []trace.Request) (grants []issuer.Grant) {
	issuers, audience, scopes := expected.Issuers, expected.Audience, expected.Scopes
	for _, d := range given {
		switch name := words.Of(d.Name); {
		case d.Class != decoy.Setting:
		case name.Has("issuer authority"):
			issuers = append(issuers, d.Value)
		case name.Has("audience resource"), name.Has("client") && name.Ends("id"):
			audience = append(audience, d.Value)
		case name.Ends("scope"):
			scopes = append(scopes, strings.Fields(strings.ReplaceAll(d.Value, ",", " "))...)
		}
	}
	for _, r := range sent {
		if asked, ok := issuer.At(r.Host, r.Route(), r.TLS); ok {
			issuers = append(issuers, asked)
		}
	}
	scopes = slices.Compact(slices.Sorted(slices.Values(scopes[:min(len(scopes), maxScopes)])))
	for _, name := range spellings(issuers) {
		// Some servers take only a single audience, and compare it as a string.
		for _, single := range audience[:min(len(audience), 2)] {
			grants = append(grants, issuer.Grant{Issuer: name, Audience: []string{single}, Scopes: scopes})
		}
		if len(audience) > 2 {
			grants = append(grants, issuer.Grant{Issuer: name, Audience: audience, Scopes: scopes})
		}
	}
	return grants
}

// spellings gives each issuer with and without a last slash, since URL parsers add one.
func spellings(issuers []string) (names []string) {
	for _, name := range issuers {
		if name == "" || slices.Contains(names, name) || len(names) == 2*maxIssuers {
			continue
		}
		other, hadSlash := strings.CutSuffix(name, "/")
		if !hadSlash {
			other += "/"
		}
		names = append(names, name, other)
	}
	if names == nil {
		return []string{"https://login." + decoy.ServiceDomain}
	}
	return names
}
