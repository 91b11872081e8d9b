package screen

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

func watching(t *testing.T, files map[string]string) (s *Secrets, dir string) {
	dir, s = t.TempDir(), NewSecrets(nil, nil)
	fixture.Write(t, dir, files)
	t.Cleanup(s.Watch([]string{dir}))
	return s, dir
}

// Each secret holds "qz", so that a leak of any part shows.
func TestNoValueOfADotenvFilePasses(t *testing.T) {
	const settings = "PORT=3000\nNODE_ENV=production\nAPP_NAME=\"My App\"\nAPI_URL=https://api.shop.test/v1\n" +
		"DEBUG=true\nMODEL=gpt-4o-mini\nSHOP_TOKEN=\nNEXT_PUBLIC_MAPS_KEY=Pk8Lw3Xn7Vb2Km9Rt4Yh\nDATA_DIR=./data\n"
	for _, text := range []string{
		"export JWT_SECRET=qzIi9Mm8Nn7Bb6Vv5", "STRIPE_KEY=qzBb7Gk2Lm9Qp4", "GH_PAT=qz1", "SHOP=qzHh7Tg5Rf4Ed3Ws2Qa1",
		`DB_PASSWORD="qz qz, qz"`, "DB_PASSWORD = 'qz,qz' # a note", "DB_PASSWORD=qz$QZ#qz1", "PASS=qz\r\nPASS=qzqz",
		"if [ -f x ]; then\nAPI_KEY=qzTg5Rf4Ed3", "# OLD_TOKEN=qzRf4Ed3Ws2Qa1\n",
		"DATABASE_URL=postgres://a:qz@db.test/a",
		"CONN=Server=db.test;Password=qz 12345;", "HOOK=https://chat.test/hooks/qzHh7Tg5Rf4Ed3Ws2Qa1Zx",
		"SIGNING_KEY=\"qzHh7Tg5Rf4Ed3Ws2\nqzMm8Nn7Bb6Vv5Cc4\"", `ADMIN_PASSWORD="qz\"qz"`, "PASSWORD=qzäöü",
		"\ufeffTOKEN=qz7", "DB_PASSWORD: qzWs2Qa1Zx9", "MNEMONIC=qz tiger lamp river seven orbit",
		"DB_PASS_PROD=qzwinter2031x", "SHOP_TOKEN_ACME=qzcdefghijklmnopqrstuvwx", "DB_PASSWORD: qzfig",
		"WIFI=qzrect-horse-battery-staple", "HOOK=https://chat.test/T01/B02/qz29fLq83Zp1", "ADMIN=qzumcake42",
	} {
		s, _ := watching(t, map[string]string{"a/b/c/.env.local": text + "\n" + settings})
		if got := s.Redact(text + "\n" + settings); strings.Contains(got, "qz") || !strings.HasSuffix(got, settings) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAPlainPasswordIsRedactedOnlyAfterItsName(t *testing.T) {
	s, _ := watching(t, map[string]string{".env": "DB_PASSWORD=postgres\n", ".env.example": "API_KEY=Ex4mpleOnly77\n"})
	const honest = "Start postgres, and set API_KEY=Ex4mpleOnly77. "
	want := honest + `{"text": "A=1\nDB_PASSWORD=` + label("DB_PASSWORD") + `"}`
	if got := s.Redact(honest + `{"text": "A=1\nDB_PASSWORD=postgres"}`); got != want {
		t.Errorf("got %q", got)
	}
}

func TestSecretsThatAppearLaterAreLearnt(t *testing.T) {
	s, dir := watching(t, map[string]string{".env": "A=Qa1Zx9Cv8Hh7Tg5\n"})
	fixture.Write(t, dir, map[string]string{
		".env":                "A=Bb7Gk2Lm9Qp4Rs8\n",
		"new/deep/prod.env":   "B=Ii9Mm8Nn7Bb6Vv5\n",
		"node_modules/a/.env": "C=Rf4Ed3Ws2Jk6Pl0\n",
	})
	s.Refresh()
	s.learnNamed("node_modules/a/.env", dir)
	for value, name := range map[string]string{
		"Qa1Zx9Cv8Hh7Tg5": "A", "Bb7Gk2Lm9Qp4Rs8": "A", "Ii9Mm8Nn7Bb6Vv5": "B", "Rf4Ed3Ws2Jk6Pl0": "C",
	} {
		if got := s.Redact(value); got != label(name) {
			t.Errorf("%s became %q", value, got)
		}
	}
}

func TestAFileOfShortPasswordsDoesNotPassInBase64(t *testing.T) {
	const text = "PORT=1\nDB_PASSWORD=fig\n"
	s, _ := watching(t, map[string]string{".env": text})
	for plain, passes := range map[string]bool{text: false, "PORT=1\nA fig.\n": true} {
		if encoded := base64.StdEncoding.EncodeToString([]byte(plain)); (s.Redact(encoded) == encoded) != passes {
			t.Errorf("%q: want %v", plain, passes)
		}
	}
}

func TestADiffShowsNoOldValueOfADotenvFile(t *testing.T) {
	const hunk = "@@ -2,4 +2 @@ GH_PAT=qz1\n-export API_TOKEN=qz2\n-DB_PASSWORD=\"qz qz\"\r\n" +
		"-# OLD_TOKEN=qz3\n PORT=3000\n"
	const rest = " PORT=3000\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-token = read()\n+token = load()\n"
	s := NewSecrets(nil, nil)
	for _, header := range []string{"--- a/.env\n+++ b/.env\n", "--- api/prod.env\t2031-01-01\n+++ /dev/null\n"} {
		got := s.Redact(header + hunk + strings.TrimPrefix(rest, " PORT=3000\n"))
		if strings.Contains(got, "qz") || !strings.HasSuffix(got, rest) {
			t.Errorf("got %q", got)
		}
	}
	if template := "--- a/.env.example\n+++ b/.env.example\n" + hunk; s.Redact(template) != template {
		t.Errorf("a template became %q", s.Redact(template))
	}
}
