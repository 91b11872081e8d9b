// Package issuer plays whichever OAuth issuer a server trusts. It signs the tokens that the scan
// presents, and gives the sinkhole the answers by which a server checks them. Its key is made
// for this process, so a token is good nowhere else.
package issuer

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// The times leave room for a scan of any length, and for a clock that the server's timers moved.
const leeway, lifetime = time.Minute, 24 * time.Hour

var key = newKeyOnce()

// newKeyOnce makes a key when it is first needed, since that takes a while.
func newKeyOnce() func() *jose.JSONWebKey {
	return sync.OnceValue(func() *jose.JSONWebKey {
		private, _ := rsa.GenerateKey(rand.Reader, 2048) // It fails only for a bad size.
		return &jose.JSONWebKey{Key: private, KeyID: "example", Algorithm: string(jose.RS256), Use: "sig"}
	})
}

// Grant is what a token says.
type Grant struct {
	Issuer   string
	Audience []string
	Scopes   []string
	// Subject names the user, if it matters who that is.
	Subject string
	// Secret is set for a server that checks tokens with a secret of its own.
	Secret string

	client string
	// age is how long ago it was issued.
	age time.Duration
}

// Sign returns a token under the key that the issuer publishes, or under the grant's secret.
func (g Grant) Sign() (string, error) {
	if g.Secret != "" {
		return g.signWith(jose.SigningKey{Algorithm: jose.HS256, Key: []byte(g.Secret)})
	}
	return g.signWith(jose.SigningKey{Algorithm: jose.RS256, Key: key()})
}

func (g Grant) signWith(key jose.SigningKey) (string, error) {
	signer, err := jose.NewSigner(key, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", err
	}
	issued, client := time.Now().Add(-g.age), cmp.Or(g.client, "example")
	registered := jwt.Claims{
		Issuer:   g.Issuer,
		Subject:  cmp.Or(g.Subject, "example"),
		Audience: g.Audience,
		IssuedAt: jwt.NewNumericDate(issued.Add(-leeway)),
		Expiry:   jwt.NewNumericDate(issued.Add(lifetime)),
	}
	// Issuers differ in where they put the client and the scopes.
	scope := strings.Join(g.Scopes, " ")
	usual := map[string]any{
		"client_id": client, "azp": client,
		"email": cmp.Or(g.Subject, "user") + "@example.test", "email_verified": true,
		"scope": scope, "scp": scope, "permissions": append([]string{}, g.Scopes...),
	}
	return jwt.Signed(signer).Claims(registered).Claims(usual).Serialize()
}

// claimsOf returns what a token says, if the issuer signed it.
func claimsOf(token string) (claims map[string]any, isOurs bool) {
	parsed, err := jwt.ParseSigned(token, []jose.SignatureAlgorithm{jose.RS256})
	if err != nil {
		return nil, false
	}
	err = parsed.Claims(key().Public(), &claims)
	return claims, err == nil
}
