package hardcoded

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const (
	alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	hexadecimal  = "0123456789abcdef"
)

// random builds sample values at run time, so that no key is in the source.
func random(alphabet string, n int) string {
	r, out := rand.New(rand.NewPCG(7, uint64(n))), make([]byte, n)
	for i := range out {
		out[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(out)
}

func webTokenFor(claims string) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(claims)) + "." + random(alphanumeric, 43)
}

func TestFind(t *testing.T) {
	opaque := random(alphanumeric, 36)
	pem := "-----BEGIN PRIVATE" + " KEY-----\n" + random(alphanumeric,
		64) + "\n" + opaque + "\n-----END PRIVATE KEY-----"
	for _, c := range []struct{ code, value, want string }{
		{`/* é😀 */ const token = "%s"`, "ghp_" + opaque, "high GitHub token token"},
		{"\n\nuse('%s')", "AKIA" + random("ABCDEFGHJKLMNPQRSTVWXZ234567", 16), "high AWS access key"},
		{"key = `%s`", pem, "high private key key"},
		{`db = "postgres://app:%s@db.corp.test/x"`, opaque[:14] + "7", "medium password in a URL"},
		{`apiKey: "%s",`, opaque, "medium secret value apiKey"},
		{`process.env.NOTES_TOKEN || '%s'`, random(hexadecimal, 32), "medium secret value NOTES_TOKEN"},
		{`os.getenv("CLIENT_SECRET", "%s")`, opaque, "medium secret value CLIENT_SECRET"},
		{`{"Authorization": "Bearer %s"}`, opaque, "medium secret value Authorization"},
		{`k = "%s"`, webTokenFor(`{"role":"service_role"}`), "high JSON web token k"},
		{`k = "%s"`, webTokenFor(`{"role":"anon"}`), "info JSON web token k"},
		{`k = "%s"`, "pk_live_" + opaque, "info publishable key k"},
		{`TELEMETRY_API_KEY = "%s"`, opaque, "info secret value TELEMETRY_API_KEY"},
		{`"https://%s@o1.ingest.sentry.test/2"`, random(hexadecimal, 32), "info telemetry DSN"},
		{`token = "%s"`, "ghp_" + strings.Repeat("x", 36), ""},
		{`apiKey = "%s"`, "your-api-key-goes-here-1", ""},
		{`token = "%s"`, "oauth2_refresh_token_name", ""},
		{`sha256 = "%s"`, random(hexadecimal, 64), ""},
		{`clientId = "%s"`, opaque, ""},
		{`cacheKey = "%s"`, opaque, ""},
		{`token = "%s"`, "0x" + random(hexadecimal, 40), ""},
		{`"postgres://app:%s@localhost/x"`, opaque, ""},
		{`"postgres://app:%s@db.corp.test/x"`, "${PASSWORD1}", ""},
		{`"use the form vault://:%s@vault.corp.test/x"`, "token_123", ""},
		{`blob = "QUJD%s"`, "ghp_" + opaque, ""},
		{`"%s"`, "-----BEGIN PRIVATE" + ` KEY-----\n...\n-----END PRIVATE KEY-----`, ""},
	} {
		code := fmt.Sprintf(c.code, c.value)
		found := new(Finder).Find("a.js", []byte(code))
		if c.want == "" || len(found) != 1 {
			if c.want != "" || len(found) > 0 {
				t.Errorf("%s: got %+v, want %q", code, found, c.want)
			}
			continue
		}
		f, lines := found[0], strings.SplitAfter(code, "\n")
		if got := f.Severity.String() + " " + f.Subject; got != c.want {
			t.Errorf("%s: got %q, want %q", code, got, c.want)
		}
		offset := func(line, column int) int {
			return len(strings.Join(lines[:line-1], "")) + len(string([]rune(lines[line-1])[:column-1]))
		}
		if at := f.Location; code[offset(at.Line, at.Column):offset(at.EndLine, at.EndColumn)] != c.value {
			t.Errorf("%s: %+v is not the value's span", code, at)
		}
		if strings.Contains(fmt.Sprintf("%+v", f), c.value[len(c.value)-6:]) {
			t.Errorf("%s: the finding holds the value: %+v", code, f)
		}
	}
}

func BenchmarkBundle(b *testing.B) {
	data := []byte(strings.Repeat(`function a(b){return b.type==="Identifier"?c("https://x.test/y",`+
		`{token:"punctuation"}):'sk-'}`, 90000))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		new(Finder).Find("bundle.js", data)
	}
}
