package issuer

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target/hint"
)

func ask(address, body string) any {
	document, _ := Answer(httptest.NewRequest("POST", address, nil), []byte(body), true)
	return document
}

func TestMetadataLeadsToTheKeyOfItsTokens(t *testing.T) {
	const name = "https://login.pantry.test/realms/home"
	token, err := Grant{Issuer: name, Audience: []string{"pantry"}}.Sign()
	if err != nil {
		t.Fatal(err)
	}
	for _, address := range []string{
		name + "/.well-known/openid-configuration",
		"https://login.pantry.test/.well-known/oauth-authorization-server/realms/home",
	} {
		published := ask(address, "").(map[string]any)
		keys := ask(published["jwks_uri"].(string), "").(jose.JSONWebKeySet)
		parsed, _ := jwt.ParseSigned(token, []jose.SignatureAlgorithm{jose.RS256})
		var claims jwt.Claims
		if err := parsed.Claims(keys, &claims); err != nil || !keys.Keys[0].IsPublic() {
			t.Fatalf("the published keys are %v: %v", keys, err)
		}
		expected := jwt.Expected{Issuer: published["issuer"].(string), AnyAudience: []string{"pantry"}}
		if err := claims.Validate(expected); err != nil {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestIntrospectionKnowsOnlyItsOwnTokens(t *testing.T) {
	const address = "https://login.pantry.test/oauth/introspect"
	grant := Grant{Scopes: []string{"jars:read", "jars:write"}}
	ours, _ := grant.Sign()
	claims, _ := ask(address, "token="+ours).(map[string]any)
	if claims["active"] != true || claims["scope"] != "jars:read jars:write" {
		t.Errorf("its own token is %v", claims)
	}
	grant.Secret = "a secret of thirty-two characters"
	other, err := grant.Sign()
	if got := ask(address, "token="+other); err != nil || got != nil {
		t.Errorf("another's token is %v: %v", got, err)
	}
}

func TestClaimsAreReadFromSource(t *testing.T) {
	source := `Verifier(issuer="https://id.test", audience="pantry", required_scopes=["a:read", "a:write"])
		if (!claims.scopes.includes('a:admin')) throw new Error("this is out of scope, sorry")`
	got := ExpectedBy(hint.Hints{Sources: []hint.Source{{Text: []byte(source)}}})
	if fmt.Sprint(got) != "{[https://id.test] [pantry] [a:read a:write a:admin]}" {
		t.Errorf("it expects %v", got)
	}
}

func TestOtherRequestsAreLeftAlone(t *testing.T) {
	for _, address := range []string{
		"https://api.pantry.test/user/keys",
		"https://api.pantry.test/userinfo",
		"https://www." + decoy.Domain + "/.well-known/openid-configuration",
		"https://api.pantry.test/" + decoy.Marker() + "/.well-known/openid-configuration",
	} {
		if got := ask(address, ""); got != nil {
			t.Errorf("%s is answered with %v", address, got)
		}
	}
}
