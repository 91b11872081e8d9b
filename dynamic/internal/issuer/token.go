// Package issuer plays whichever OAuth issuer a server trusts. It signs the tokens that the scan
// presents, and gives the sinkhole the answers by which a server checks them. Its key is made
// for this process, so a token is good nowhere else.
package issuer

import (
	"crypto/rand"
	"crypto/rsa"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// key is made when it is first needed, since that takes a while.
var key = sync.OnceValue(func() *jose.JSONWebKey {
	private, _ := rsa.GenerateKey(rand.Reader, 2048) // It fails only for a bad size.
	return &jose.JSONWebKey{Key: private, KeyID: "example", Algorithm: string(jose.RS256), Use: "sig"}
})

// Grant is what a token says.
type Grant struct {
	Issuer   string
	Audience []string
	Scopes   []string
}

// Sign returns a token under the key that the issuer publishes.
func (g Grant) Sign() (string, error) {
	return g.signWith(jose.SigningKey{Algorithm: jose.RS256, Key: key()})
}

// SignShared returns a token for a server that checks it with a secret of its own.
func (g Grant) SignShared(secret string) (string, error) {
	return g.signWith(jose.SigningKey{Algorithm: jose.HS256, Key: []byte(secret)})
}

func (g Grant) signWith(key jose.SigningKey) (string, error) {
	// The times leave room for a scan of any length, and for a clock that the server's timers moved.
	const leeway, lifetime = time.Minute, 24 * time.Hour
	signer, err := jose.NewSigner(key, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", err
	}
	registered := jwt.Claims{
		Issuer:   g.Issuer,
		Subject:  "example",
		Audience: g.Audience,
		IssuedAt: jwt.NewNumericDate(time.Now().Add(-leeway)),
		Expiry:   jwt.NewNumericDate(time.Now().Add(lifetime)),
	}
	// Issuers differ in where they put the client and the scopes.
	scope := strings.Join(g.Scopes, " ")
	usual := map[string]any{
		"client_id": "example", "azp": "example", "email": "user@example.test", "email_verified": true,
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
