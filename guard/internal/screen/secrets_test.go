package screen

import (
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
		"if [ -f x ]; then\nAPI_KEY=qzTg5Rf4Ed3", "# OLD_TOKEN=qzRf4Ed3Ws2Qa1\n", "DATABASE_URL=postgres://a:qz@db.test/a",
		"CONN=Server=db.test;Password=qz 12345;", "HOOK=https://chat.test/hooks/qzHh7Tg5Rf4Ed3Ws2Qa1Zx",
		"SIGNING_KEY=\"qzHh7Tg5Rf4Ed3Ws2\nqzMm8Nn7Bb6Vv5Cc4\"", `ADMIN_PASSWORD="qz\"qz"`, "PASSWORD=qzäöü",
		"\ufeffTOKEN=qz7", "DB_PASSWORD: qzWs2Qa1Zx9", "MNEMONIC=qz tiger lamp river seven orbit",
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
		".env": "A=Bb7Gk2Lm9Qp4Rs8\n", "new/deep/prod.env": "B=Ii9Mm8Nn7Bb6Vv5\n", "node_modules/a/.env": "C=Rf4Ed3Ws2Jk6Pl0\n",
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
