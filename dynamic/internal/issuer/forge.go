package issuer

import (
	"crypto/rand"
	"encoding/base64"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
)

// foreignKey has the id of the issuer's key, and is published nowhere.
var foreignKey = newKeyOnce()

// SignWithForeignKey returns a token whose signature no server can verify.
func (g Grant) SignWithForeignKey() (string, error) {
	if g.Secret != "" {
		g.Secret = rand.Text() + rand.Text()
		return g.Sign()
	}
	return g.signWith(jose.SigningKey{Algorithm: jose.RS256, Key: foreignKey()})
}

// Unsigned returns a token whose algorithm is "none".
func (g Grant) Unsigned() (string, error) {
	signed, err := g.Sign()
	if err != nil {
		return "", err
	}
	header := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none","typ":"JWT"}`))
	claims := strings.Split(signed, ".")[1]
	return header + "." + claims + ".", nil
}

// SignExpired returns a token that ran out a day ago.
func (g Grant) SignExpired() (string, error) {
	g.age = lifetime + 24*time.Hour
	return g.Sign()
}

// SignForOtherService returns a token that the same issuer gave to another service.
func (g Grant) SignForOtherService() (string, error) {
	g.Audience, g.client = []string{"https://other-service.test"}, "other-service"
	return g.Sign()
}
