package issuer

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/go-jose/go-jose/v4"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

const (
	keysPath   = "/.well-known/jwks.json"
	maxAddress = 300
)

var metadataPaths = []string{"/.well-known/openid-configuration", "/.well-known/oauth-authorization-server"}

// Answer returns the document for a request that is meant for an issuer: its metadata, its keys,
// or a question about one of its tokens.
func Answer(req *http.Request, body []byte, overTLS bool) (document any, isForIssuer bool) {
	route := req.URL.Path
	if issuer, ok := At(req.Host, route, overTLS); ok {
		if isForKeys(route) {
			return jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key().Public()}}, true
		}
		return metadata(issuer), true
	}
	if !IsIntrospection(route) && !words.Of(route).Has("userinfo") {
		return nil, false
	}
	for _, token := range tokensIn(req, body) {
		if claims, isOurs := claimsOf(token); isOurs {
			claims["active"], claims["token_type"] = true, "Bearer"
			return claims, true
		}
	}
	return nil, false
}

// IsIntrospection reports whether a route is one at which an issuer says what a token holds.
func IsIntrospection(route string) bool {
	return words.Of(route).Has("introspect introspection tokeninfo")
}

// At returns the issuer whose metadata or keys lie at an address. Metadata repeats that address, so
// there is none where a call's argument points: its marker would come back as if the server had sent it.
func At(host, route string, overTLS bool) (issuer string, ok bool) {
	address := strings.ToLower(host + route)
	isFromArgument := strings.Contains(address, decoy.Domain) || strings.Contains(address, decoy.MarkerPrefix)
	if isFromArgument || len(address) > maxAddress {
		return "", false
	}
	origin := "http://" + host
	if overTLS {
		origin = "https://" + host
	}
	for _, known := range metadataPaths {
		if before, after, found := strings.Cut(route, known); found {
			return origin + before + after, true
		}
	}
	if isForKeys(route) {
		return origin + strings.TrimSuffix(strings.TrimSuffix(path.Dir(route), "/.well-known"), "/"), true
	}
	return "", false
}

// isForKeys tells an issuer's keys from the many other things that APIs call so.
func isForKeys(route string) bool {
	last := words.Of(path.Base(route))
	return last.Has("jwk") || last.Ends("key cert") && words.Of(route).Has("oauth oauth2 oidc openid discovery known")
}

func metadata(issuer string) map[string]any {
	return map[string]any{
		"issuer":                                issuer,
		"jwks_uri":                              issuer + keysPath,
		"authorization_endpoint":                issuer + "/authorize",
		"token_endpoint":                        issuer + "/token",
		"introspection_endpoint":                issuer + "/introspect",
		"userinfo_endpoint":                     issuer + "/userinfo",
		"registration_endpoint":                 issuer + "/register",
		"response_types_supported":              []string{"code"},
		"subject_types_supported":               []string{"public"},
		"grant_types_supported":                 []string{"authorization_code", "refresh_token", "client_credentials"},
		"code_challenge_methods_supported":      []string{"S256"},
		"id_token_signing_alg_values_supported": []string{string(jose.RS256)},
	}
}

// tokensIn returns what a request may be asking about.
func tokensIn(req *http.Request, body []byte) []string {
	form, _ := url.ParseQuery(string(body)) // What does not parse has no such field.
	var object struct{ Token string }
	_ = json.Unmarshal(body, &object)
	return []string{
		cmp.Or(object.Token, form.Get("token"), req.URL.Query().Get("access_token")),
		strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "),
	}
}
