package target

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAlternatives(t *testing.T) {
	for _, tc := range []struct{ given, output, want string }{
		{"", "Usage: srv <allowed-directory> [more...]", "${WORKSPACE}"},
		{"${WORKSPACE}", "Usage: srv <allowed-directory> [more...]", ""},
		{"", "Usage: srv <organization> [options]\nNot enough non-option arguments", "example"},
		{"", "Please provide a database URL as a command-line argument", "${DATABASE_URL}"},
		{
			"", "srv: error: the following arguments are required: -r/--repo-path, name",
			"--repo-path ${WORKSPACE} example",
		},
		{"", "error: required option '-d, --db-url <url>' not specified", "--db-url ${DATABASE_URL}"},
		{"", "Missing required arguments: team, rootDir", "--team example --rootDir ${WORKSPACE}"},
		{"", `Error: required flag(s) "dsn" not set`, "--dsn ${DATABASE_URL}"},
		{"", "Error: Missing argument 'FOLDER'.", "${WORKSPACE}"},
		{"", "Options:\n  \x1b[1m--stdio\x1b[0m  use standard streams", "--stdio"},
		{"", "Options:\n  -t, --transport <type>\n        one of http, stdio", "--transport stdio"},
		{"--transport http", "  --transport {stdio,http}", "--transport stdio"},
		{"", "Usage:\n  srv [command]\n\nAvailable Commands:\n  help   Help\n  stdio  Start the server\n", "stdio"},
		{"", "Commands:\n  srv login  Sign in\n  srv serve [port]  Start\n", "serve"},
		{"--old 1 a", "error: unknown option '--old'", "a"},
		{"", "Error: API_KEY environment variable is required\n    at start (/p/i.js:1:1)", ""},
	} {
		failed := Launch{Argv: append([]string{"/bin/srv"}, strings.Fields(tc.given)...)}
		var got []string
		for _, l := range new(Target).Alternatives(failed, tc.output) {
			got = append(got, strings.Join(l.Argv[1:], " "))
		}
		if strings.Join(got, "; ") != tc.want {
			t.Errorf("after %q: got %q, want %q", tc.output, got, tc.want)
		}
		if (&Target{Explicit: true}).Alternatives(failed, tc.output) != nil {
			t.Errorf("after %q: the user's command was changed", tc.output)
		}
	}
}

func TestABrokenPackageIsNotToldToInstall(t *testing.T) {
	f := newFixture(t, files{
		"node_modules/srv/package.json": `{"bin":"cli.js","dependencies":{"jars":"1"},"peerDependencies":{"lids":"1"}}`,
		"node_modules/srv/cli.js":       "", "node_modules/jars/package.json": "{}",
	})
	target := f.resolve("node_modules/srv")
	for module, want := range map[string]string{
		filepath.Dir(target.Dir) + "/jars/lib/open": `jars is installed, and has no "lib/open"`,
		target.Dir + "/lib/main.js":                 "it was published without",
		"labels":                                    "labels is imported, and is not among its dependencies",
		"lids":                                      "is not installed: run",
	} {
		if got := target.Diagnose("Cannot find module '" + module + "'"); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", module, got, want)
		}
	}
}

func TestDiagnose(t *testing.T) {
	target := &Target{Kind: Node, Dir: "/p", Project: "/p", install: "pnpm install", build: "pnpm run build"}
	for output, want := range map[string]string{
		"Error: Cannot find package 'zod' " +
			"imported from /p/i.js": "`pnpm install`",
		"Error: Cannot find module '/p/dist/i.js'": "`pnpm run build`",
		"Cannot find module '../build/Release/a.node'\nRequire stack:\n" +
			"- /p/node_modules/keys/lib/a.js": "`pnpm rebuild keys`",
		"ModuleNotFoundError: No module named 'httpx'":       "pip install",
		"main.go:3:8: module lookup disabled by GOPROXY=off": "`go mod download`",
		"go: go.mod requires go >= 1.99 (running go 1.26)":   "Go 1.99",
		"Error: API_KEY is required":                         "",
	} {
		if got := target.Diagnose(output); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("Diagnose(%q) = %q, want %q", output, got, want)
		}
	}
}
