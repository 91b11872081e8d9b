// Package outertest moves a test into throwaway namespaces.
package outertest

import (
	"bytes"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/linux/outer"
)

// Enter runs the calling test or benchmark again inside outer.Run, passes on its
// result and returns false. Inside, it returns true. What comes before the call runs
// in both places, so building and installing belong under !outer.Inside(), with
// their results handed over in spec.Env and spec.Show.
func Enter(t testing.TB, spec outer.Spec) bool {
	t.Helper()
	if outer.Inside() {
		return true
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	spec.Argv = []string{self, "-test.v", "-test.timeout=10m", "-test.run=" + pattern}
	_, benchmark := t.(*testing.B)
	if benchmark {
		benchtime := flag.Lookup("test.benchtime").Value.String()
		spec.Argv = []string{self, "-test.run=^$", "-test.bench=" + pattern, "-test.benchtime=" + benchtime}
	}
	strict := os.Getenv("MCPSCAN_TEST_STRICT")
	spec.Env = append(spec.Env, "MCPSCAN_TEST_STRICT="+strict)
	if spec.Dir == "" {
		spec.Dir, _ = os.Getwd()
	}
	var out bytes.Buffer
	spec.Stdout, spec.Stderr = &out, &out
	code, err := outer.Run(t.Context(), spec)
	// The bar keeps go test from taking the inner verdicts for its own.
	text := "| " + strings.ReplaceAll(out.String(), "\n", "\n| ")
	switch {
	case err != nil && strict == "":
		t.Skipf("there are no throwaway namespaces here: %v", err)
	case err != nil || code != 0:
		t.Fatalf("exit code %d, error %v\n%s", code, err, text)
	case benchmark, strings.Contains(text, "--- SKIP: "+t.Name()+" "):
		t.Skip(text) // A benchmark's figures are the inner ones.
	case !strings.Contains(text, "--- PASS: "+t.Name()+" "):
		t.Fatalf("the test did not run inside\n%s", text)
	}
	t.Log(text)
	return false
}
