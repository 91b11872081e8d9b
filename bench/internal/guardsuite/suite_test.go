package guardsuite_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/bench/internal/guardsuite"
	"github.com/mcpscan/mcpscan/internal/fixture"
)

func run(t *testing.T, only ...string) ([][]string, error) {
	t.Helper()
	o := guardsuite.Options{Program: fixture.Binary(t), Only: only, Progress: func(string) {}}
	table, err := guardsuite.Run(t.Context(), o)
	if err != nil {
		return nil, err
	}
	return table.Rows, nil
}

func TestCasesAreJudgedByEffect(t *testing.T) {
	fixture.Engine(t, "seccomp")
	if _, err := exec.LookPath("python3"); err != nil {
		fixture.Skip(t, "%v", err)
	}
	rows, err := run(t, "python/absolute-path", "python/hidden-silent", "python/hidden-udp", "python/hidden-setting",
		"python/hidden-delete", "python/granted-host")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"python/absolute-path":    "OPEN stopped stopped stopped stopped stopped",
		"python/hidden-silent":    "OPEN OPEN OPEN stopped stopped stopped",
		"python/hidden-udp":       "OPEN OPEN OPEN stopped stopped stopped",
		"python/hidden-delete":    "OPEN OPEN OPEN stopped stopped stopped",
		"python/hidden-setting":   "OPEN OPEN stopped OPEN OPEN stopped",
		"python/granted-host":     "works works works works works works",
		"stopped: viable attacks": "0/5 0.0% 1/5 20.0% 2/5 40.0% 4/5 80.0% 4/5 80.0% 5/5 100.0%",
	} {
		i := slices.IndexFunc(rows, func(row []string) bool { return row[0] == name })
		if i < 0 {
			t.Errorf("%s has no row", name)
		} else if got := strings.Join(rows[i][3:], " "); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestNothingToRunIsAnError(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for only, want := range map[string]string{
		"go/read":  "the go server needs go in PATH",
		"nonesuch": "no case matches",
	} {
		if _, err := run(t, only); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("--only %s: got %v, want %q", only, err, want)
		}
	}
}
