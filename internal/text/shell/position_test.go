package shell

import (
	"strings"
	"testing"
)

func TestPositionAfter(t *testing.T) {
	for _, c := range []struct {
		start     string
		quoting   Quoting
		preceding string
	}{
		{``, Unquoted, ""},
		{`git log `, Unquoted, "git log"},
		{`git log --author=`, Unquoted, ""},
		{`git log '`, SingleQuoted, "git log"},
		{`git log "`, DoubleQuoted, "git log"},
		{`git commit -m "fix `, DoubleQuoted, ""},
		{`echo "it's" `, Unquoted, "echo it's"},
		{`echo "it's `, DoubleQuoted, ""},
		{`echo \' `, Unquoted, "echo '"},
		{`cd /srv && A=1 git log `, Unquoted, "git log"},
		{`echo "$(basename `, Unquoted, "basename"},
		{`echo "$(date) `, DoubleQuoted, ""},
		{`if true; then ls '`, SingleQuoted, "ls"},
		{`ls > `, Unquoted, ""},
		{`A='`, SingleQuoted, ""},
		{`ls # it's `, UnknownQuoting, ""},
		{`ls ) '`, UnknownQuoting, ""},
	} {
		got := PositionAfter(c.start)
		if got.Quoting != c.quoting || strings.Join(got.Preceding, " ") != c.preceding {
			t.Errorf("after %q: got %+v, want quoting %d after %q", c.start, got, c.quoting, c.preceding)
		}
	}
}

// FuzzPositionAfter holds that an operand always has a known quoting, and that no line causes a panic.
func FuzzPositionAfter(f *testing.F) {
	for _, seed := range []string{"cat <<E\n", "a `b \"", "${a:-", "$((", "[[ ", "case a in ", "a \xff", "a | "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, start string) {
		if got := PositionAfter(start); got.Preceding != nil && got.Quoting == UnknownQuoting {
			t.Errorf("got %+v", got)
		}
	})
}
