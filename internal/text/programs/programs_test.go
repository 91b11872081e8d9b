package programs

import (
	"path"
	"strings"
	"testing"
)

func TestEveryPatternIsValid(t *testing.T) {
	for _, p := range All() {
		for _, rule := range p.Rules() {
			for pattern := range strings.FieldsSeq(rule.Patterns) {
				if _, err := path.Match(pattern, ""); err != nil {
					t.Errorf("%s: %q: %v", p.Names, pattern, err)
				}
			}
		}
	}
}

func TestTheLanguageOfAnInputIsThatOfTheLastProgram(t *testing.T) {
	for command, want := range map[string]Language{
		"docker,exec,-i,mysql,psql":                       SQL,
		"docker,exec,-i,sh,mysql,-uroot":                  MySQL,
		"kubectl,exec,-i,web,--,/bin/sh":                  Shell,
		"ssh,build.test":                                  Shell,
		"ssh,build.test,cd /srv && sudo -u app sqlite3 a": BracketSQL,
		"ssh,build.test,powershell.exe -Command -":        PowerShell,
		"docker,exec,-i,psql,tee,/srv/note":               None,
		"ssh,build.test,psql -c 'COPY t FROM STDIN'":      None,
		strings.Repeat("env,", 100) + "sh":                None,
	} {
		if got := InputOf(strings.Split(command, ",")); got != want {
			t.Errorf("%.80s: got language %d, want %d", command, got, want)
		}
	}
}
