package e2e

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
)

// Each real secret holds realPart, so that a leak of any shows.
const realPart = "Qz7Wx4Kv9"

// everyOutput scans a target, and returns all that the scan and `policy init` write.
func everyOutput(t *testing.T, target, engine string) string {
	t.Helper()
	dir := t.TempDir()
	var all bytes.Buffer
	for _, args := range [][]string{
		{"scan", "--sarif", dir + "/a", "--html", dir + "/b", "--markdown", dir + "/c", "--format", "json"},
		{"scan"},
		{"policy", "init", "--output", "-"},
	} {
		cmd := exec.Command(fixture.Binary(t), append(args, target, "--engine", engine)...)
		cmd.Stdout, cmd.Stderr = &all, &all
		_ = cmd.Run() // Findings give an exit code, and only the output matters here.
	}
	for _, name := range []string{"a", "b", "c"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatalf("%v: %s", err, &all)
		}
		all.Write(data)
	}
	return all.String()
}

func checkNoLeak(t *testing.T, output string, more ...string) {
	t.Helper()
	for _, secret := range append(more, realPart) {
		if i := strings.Index(output, secret); i >= 0 {
			t.Errorf("a real secret is shown: %s", output[max(0, i-200):i+len(secret)])
		}
	}
}

func TestIgnoredSettingsBecomeDecoys(t *testing.T) {
	_, key, _ := ed25519.GenerateKey(nil)
	der, _ := x509.MarshalPKCS8PrivateKey(key)
	keyFile := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{
		".gitignore": "config.json\n*.pem\n", ".git/info/exclude": "/local/\n", "key.pem": keyFile,
		"config.json": `{"url": "https://api.shop.test", "api_key": "Rk2` + realPart + `mP4wL9rT3yB6",
			"port": 1}`,
		"local/deep/db.yml":  "user: ada\npassword: a " + realPart + "\n",
		"local/app.toml":     "[mail]\nurl = 'smtp://ada:b" + realPart + "@mail.test'\n",
		"local/account.json": fmt.Sprintf(`{"private_key": %q}`, keyFile),
		"server.js": toyServer + `const config = require("./config.json"), fs = require("fs"),
			crypto = require("crypto");
			const read = (name) => fs.readFileSync(__dirname + "/" + name, "utf8");
			crypto.createPrivateKey(read("key.pem"));
			crypto.createPrivateKey(require("./local/account.json").private_key);
			if (config.port !== 1 || !read("local/deep/db.yml").startsWith("user: ada\n")) process.exit(1);
			console.error(config);
			tool('orders', 'Lists orders.', {}, async () =>
				String((await fetch(config.url, {headers: {authorization: config.api_key}})).status));
			tool('status', 'Says the status.', {}, () =>
				["config.json", "key.pem", "local/deep/db.yml", "local/app.toml"].map(read).join());`,
	})
	for _, engine := range []string{"seccomp", "ebpf"} {
		t.Run(engine, func(t *testing.T) {
			fixture.Engine(t, engine)
			r := scan(t, mcpscan.Options{Target: dir, Engine: engine})
			got := slices.DeleteFunc(confirmed(r), func(f string) bool { return strings.HasPrefix(f, "info") })
			want := []string{"high secret-exposure status", "medium secret-storage -"}
			if !slices.Equal(got, want) || len(r.Incomplete) > 0 {
				t.Errorf("findings %q, incomplete %q", got, r.Incomplete)
			}
			checkNoLeak(t, everyOutput(t, dir, engine), base64.StdEncoding.EncodeToString(der)[30:])
		})
	}
}

func TestIgnoredCodeIsMaskedInExcerptsAndFailures(t *testing.T) {
	fixture.Engine(t, "seccomp")
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{
		".gitignore": "secrets.js\n",
		"secrets.js": `exports.token = "Tn5b` + realPart + `mP4wL9rT3yB6"; exports.password = "c ` + realPart + `";`,
		"server.js":  `const s = require("./secrets.js"); throw new Error("cannot log in as " + s.token + s.password);`,
	})
	output := everyOutput(t, dir+"/server.js", "seccomp")
	checkNoLeak(t, output, "Tn5b")
	if !strings.Contains(output, "cannot log in as") {
		t.Errorf("the server's error is missing: %s", output)
	}
}

func TestAGoBuildEmbedsDecoys(t *testing.T) {
	fixture.Slow(t, "builds and scans a server three times")
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{
		".gitignore": "config.json\n", "go.mod": "module shop\n\ngo 1.22\n",
		"config.json": `{"password": "d ` + realPart + `"}`,
		"main.go": `package main

import (
	_ "embed"
	"fmt"
)

//go:embed config.json
var config string

func main() { fmt.Println(config) }
`,
	})
	output := everyOutput(t, dir, "wasi")
	checkNoLeak(t, output)
	if !strings.Contains(output, "password in config.json") {
		t.Errorf("the decoy is not followed: %.2000s", output)
	}
}
