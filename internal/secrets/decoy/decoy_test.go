package decoy

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestClassify(t *testing.T) {
	for name, want := range map[string]Class{
		"GITHUB_TOKEN":           Secret,
		"PGPASSWORD":             Secret,
		"SHOP_API_KEY":           Secret,
		"JIRA_PAT":               Secret,
		"PROJECT_API_KEY":        Secret,
		"MAX_TOKENS":             Setting,
		"USE_AUTH":               Setting,
		"AWS_ACCESS_KEY_ID":      Setting,
		"TOKEN_URL":              Setting,
		"PWD":                    Setting,
		"STRIPE_PUBLISHABLE_KEY": Publishable, "SUPABASE_ANON_KEY": Publishable, "MAPS_PUBLIC_TOKEN": Publishable,
	} {
		if got := Classify(name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestSupplyMakesWellFormedValues(t *testing.T) {
	for _, c := range [][3]string{
		{"SLACK_BOT_TOKEN", "", `^xoxb-\w{36}$`},
		{"SHOP_KEY", "shp_live_your_key", `^shp_live_\w{36}$`},
		{"SHOP_KEY", "your-key-here", `^[A-Za-z0-9]{36}$`},
		{"DATABASE_URL", "", `^postgresql://example:\w{24}@db\.service\.test/example$`},
		{"GITLAB_API_URL", "https://gitlab.example.com/api/v4", `^https://gitlab\.service\.test/api/v4$`},
		{"NOTES_DIR", "/path/to/notes", `^/ws$`},
		{"LOG_LEVEL", "warn", `^warn$`},
		{"SHOP_TOKEN", "eyJhbGci...", `^eyJ[\w-]+\.eyJ[\w-]+\.\w{43}$`},
		{"SHOP_KEY", ExampleOf("a UUID"), `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`},
		{"SHOP_KEY", ExampleOf("it must start with 'PK-'"), `^PK-\w{36}$`},
		{"WALLET_PRIVATE_KEY", "0x...", `^0x[0-9a-f]{64}$`},
		{"WALLET_ADDRESS", "0x...", `^0x[0-9a-f]{40}$`},
		{"SHOP_BROKER", "localhost:9092", `^shop\.service\.test:9092$`},
		{"BIND_HOST", "0.0.0.0", `^127\.0\.0\.1$`},
		{"SHOP_CREDENTIALS", "/path/to/keys.json", `^/home/mcpscan/.*\.json$`},
		{"SHOP_PRIVATE_KEY_PATH", "", `^/home/mcpscan/.*\.pem$`},
	} {
		w := NewWorld("/ws")
		w.Supply(c[0], c[1])
		if got, _ := w.Lookup(c[0]); !regexp.MustCompile(c[2]).MatchString(got) {
			t.Errorf("%s with example %q is %q", c[0], c[1], got)
		}
	}
}

func TestTheUsersValuesStay(t *testing.T) {
	w := NewWorld("/ws")
	w.Set("SHOP_KEY", "mine")
	w.Supply("SHOP_KEY", "")
	if got, _ := w.Lookup("SHOP_KEY"); got != "mine" || w.Withdraw("SHOP_KEY") {
		t.Errorf("SHOP_KEY is %q", got)
	}
	w.Withdraw("GITHUB_TOKEN")
	w.Supply("GITHUB_TOKEN", "")
	if strings.Contains(strings.Join(w.Env(), " "), "GITHUB_TOKEN") {
		t.Error("a withdrawn variable came back")
	}
}

func TestTokensAreIndependent(t *testing.T) {
	seen := map[string]bool{}
	for _, d := range append(NewWorld("/ws").Decoys, NewWorld("/ws").Decoys...) {
		isSound := !seen[d.Token] && len(d.Token) >= 24 && strings.Contains(d.Value, d.Token)
		if d.Class != Setting && !isSound {
			t.Errorf("%s has the token %q", d.Name, d.Token)
		}
		seen[d.Token] = true
	}
}

func TestGitAcceptsTheRepository(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir := t.TempDir()
	for _, f := range NewWorld(filepath.ToSlash(dir)).WorkspaceFiles {
		if f.Data == nil {
			continue
		}
		err := errors.Join(os.MkdirAll(filepath.Dir(f.Path), 0o755), os.WriteFile(f.Path, f.Data, 0o644))
		if err != nil {
			t.Fatal(err)
		}
	}
	for command, want := range map[string]string{
		"fsck --strict":   "",
		"status --short":  "?? docs/\n",
		"log --format=%s": "Add example files\nStart\n",
	} {
		out, err := exec.Command("git", append([]string{"-C", dir}, strings.Fields(command)...)...).Output()
		if err != nil || string(out) != want {
			t.Errorf("git %s: %v %q", command, err, out)
		}
	}
}

func TestConceal(t *testing.T) {
	got, secrets := Conceal(strings.Fields("node s.js --api-key hunter2 --token=hunter3 --port 80 " +
		"postgres://ada:hunter%34@db.test/x?a=b --key ${KEY}"))
	const want = "node s.js --api-key ${API_KEY} --token=${TOKEN} --port 80 " +
		"postgres://ada:${URL_PASSWORD}@db.test/x?a=b --key ${KEY}"
	if strings.Join(got, " ") != want || len(secrets) != 3 || secrets[2].Token != "hunter4" {
		t.Errorf("got %q and %v", got, secrets)
	}
}

func TestVariableThatAHeaderQuotesIsMasked(t *testing.T) {
	w := NewWorld("/ws")
	w.Set("TEAM", "Zq8vK2mXw9Lp4Rt7")
	w.Set("REGION", "north-by-west")
	w.Hide("team ${TEAM}")
	if got := MaskHidden("Zq8vK2mXw9Lp4Rt7 in north-by-west", w.Decoys); got != "<TEAM> in north-by-west" {
		t.Errorf("got %s", got)
	}
}
