package embedded

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/internal/trace"
)

const marker = "mkzabcdefghi"

var languages = []Language{
	Shell, SQL, MySQL, BracketSQL, GraphQL, MongoDB, Where, Pattern, AppleScript, JXA, PowerShell, Header,
}

func marked(text string) string { return strings.ReplaceAll(text, "@M", marker) }

// changedIn returns the language in which the marker is syntax, or "".
func changedIn(a trace.Activity) Language {
	text, _ := Changed(a, marker, languages...)
	return text.Language
}

func TestCommandLines(t *testing.T) {
	for line, want := range map[string]Language{
		"ssh|-p|22|-oBatchMode=yes|build.test|ls|/srv/$(@M)":           Shell,
		"ssh|build.test|ls '/srv/$(@M)'":                               "",
		"ssh|-i|x;@M|build.test|ls":                                    "",
		"ssh|build.test|ls 'x;@M":                                      "",
		"sshpass|-e|ssh|build.test|sudo sh -c 'ls x;@M'":               Shell,
		"adb|-s|one|shell|input|text|x;@M":                             Shell,
		"docker|exec|web|bash|-lc|ls x;@M":                             Shell,
		"docker|exec|mysql|sh|-c|ls x;@M":                              Shell,
		"docker|run|--gpus|all|box|sh|-c|ls x;@M":                      Shell,
		"sudo|-n|docker|exec|web|sh|-c|ls x;@M":                        Shell,
		"sudo|grep|ssh|a|x;@M":                                         "",
		"docker|exec|web|ls|x;@M":                                      "",
		`kubectl|exec|web|--|sh|-c|ls "$1"|sh|$(@M)`:                   "",
		"sh|-c|ls x;@M":                                                "",
		"grep|ssh|a|x;@M":                                              "",
		"psql|--command=SELECT 'x'+@M()":                               SQL,
		"psql|-v|name=x'+@M()|-f|find.sql":                             "",
		`psql|-c|SELECT 'x\''+@M()'`:                                   "",
		`mysql|-e|SELECT 'x\''+@M()-- '`:                               MySQL,
		`ssh|db.test|sqlite3 app.db "SELECT 'x'+@M()"`:                 BracketSQL,
		`sqlcmd|-Q|SELECT * FROM [x]],@M(),[x]`:                        "",
		`sqlcmd|-Q|SELECT * FROM [x],@M(),[x]`:                         BracketSQL,
		`psql|-c|SELECT ARRAY[@M()]`:                                   SQL,
		`osascript|-e|say "x" & @M() & "x"`:                            AppleScript,
		`osascript|-e|say "x\" & @M() & \"x"`:                          "",
		`osascript|-e|on run argv|-e|end run|x" & @M() & "x`:           "",
		`osascript|-l|JavaScript|-e|find('x'+@M()+'x')`:                JXA,
		`pwsh|-c|echo "$(@M)"`:                                         PowerShell,
		"pwsh|-c|echo \"`$(@M)\"":                                      "",
		`powershell.exe|-Command|echo '$(@M)'`:                         "",
		`powershell.exe|-Command|echo 'x’;@M;’x'`:                      PowerShell,
		`powershell.exe|-Command|echo 'x'';@M;''x'`:                    "",
		`pwsh|-File|list.ps1|$(@M)`:                                    "",
		"pwsh|-enc|JAAoAG0AawB6AGEAYgBjAGQAZQBmAGcAaABpACkA":           PowerShell,
		strings.Repeat("ssh|build.test|", 2000) + "ls $(@M) 'unclosed": "",
	} {
		argv := strings.Split(marked(line), "|")
		started := trace.Event{Op: trace.Exec, Path: argv[0], Args: argv}
		if got := changedIn(trace.Activity{Events: []trace.Event{started}}); got != want {
			t.Errorf("%.80s: syntax in %q, want %q", line, got, want)
		}
	}
}

func TestRequests(t *testing.T) {
	post := func(body string) trace.Request {
		return trace.Request{Protocol: trace.HTTP, Body: []byte(marked(body))}
	}
	raw := func(mail string) trace.Request {
		return post(`{"message":{"raw":"` + base64.URLEncoding.EncodeToString([]byte(marked(mail))) + `"}}`)
	}
	mongo := func(command string) trace.Request {
		return trace.Request{Protocol: trace.MongoDB, Statement: marked(command)}
	}
	said := func(protocol, text string) trace.Request {
		return trace.Request{Protocol: protocol, Body: []byte(marked(text))}
	}
	fed := func(command, input string) trace.Request {
		return trace.Request{Protocol: trace.SSH, Statement: command, Body: []byte(marked(input))}
	}
	for i, c := range []struct {
		request trace.Request
		want    Language
	}{
		{post(`{"query":"{ a(b: \"x\", @M: \"x\") }"}`), GraphQL},
		{post(`{"query":"{ a(b: \"x\\\", @M: \\\"x\") }"}`), ""},
		{post(`{"query":"{ a(b: $b) }","variables":{"b":"x\", @M: \"x"}}`), ""},
		{post(`{"query":"x\", @M: \"x"}`), ""},
		{post(`{"Cmd":["sh","-c","ls x;@M"]}`), Shell},
		{fed("sh", "ls x;@M\n"), Shell},
		{fed("sudo -u app psql", "SELECT 'x'||@M()||'x'"), SQL},
		{fed("psql", "SELECT 'x''||@M()||''x'"), ""},
		{fed("cat > note", "ls x;@M\n"), ""},
		{raw("Subject: x\r\nX-0@M: 1\r\n\r\nHello"), Header},
		{raw("Subject: x\r\n X-0@M: 1\r\n\r\nHello"), ""},
		{raw("Subject: x\r\n\r\nHello\r\nX-0@M: 1"), ""},
		{said(trace.SMTP, "RCPT TO:<a@a.test\r\nX-0@M: 1>\r\n"), Header},
		{said(trace.SMTP, "Hello\r\nX-0@M: 1\r\n.\r\n"), ""},
		{said(trace.IMAP, "A4 SEARCH FROM x\r\nX-0@M: 1\r\n"), Header},
		{said(trace.IMAP, "A4 SEARCH FROM {20+}\r\nx\r\nX-0@M: 1\r\n"), ""},
		{mongo(`{"find":"a","filter":{"owner":{"$ne":"@M"}}}`), MongoDB},
		{mongo(`{"find":"a","filter":{"owner":{"$eq":{"$ne":"@M"}}}}`), ""},
		{mongo(`{"insert":"a","documents":[{"owner":{"$ne":"@M"}}]}`), ""},
		{mongo(`{"filter":{"a":{"$regularExpression":{"pattern":"^(@M"}}}}`), Pattern},
	} {
		if got := changedIn(trace.Activity{Requests: []trace.Request{c.request}}); got != c.want {
			t.Errorf("request %d: syntax in %q, want %q", i, got, c.want)
		}
	}
}

func TestUnclosedCommentsTakeLinearTime(t *testing.T) {
	for _, language := range languages {
		for _, piece := range []string{`/* "" `, `(* "" `, `<# "" `, "@'\n'' x"} {
			began := time.Now()
			Text{language, strings.Repeat(piece, 20000)}.HasSyntax(marker)
			if took := time.Since(began); took > 5*time.Second {
				t.Errorf("%q in %s took %v", piece, language, took)
			}
		}
	}
}

func FuzzCommandLines(f *testing.F) {
	for _, seed := range []string{"ssh|-p", "pwsh|-c|@\"\n\"@", "osascript|-l", "docker|sh|-c", "pwsh|-enc|="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		started := trace.Event{Op: trace.Exec, Args: strings.Split(line+marker, "|")}
		for _, text := range In(trace.Activity{Events: []trace.Event{started}}, marker) {
			if text.HasSyntax("mkzunrelated") && !strings.Contains(line, "mkzunrelated") {
				t.Errorf("a word that is not there is syntax in %q", text.Source)
			}
		}
	})
}
