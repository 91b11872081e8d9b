package session_test

import (
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/dynamic/internal/session"
)

func TestComplaints(t *testing.T) {
	stack := strings.Repeat(`\n    at main`, 200)
	for printed, want := range map[string]string{
		"starting\n\x1b[31mError: no jars\x1b[0m\n    at main\n": "Error: no jars",
		"[fatal] no jars\n": "[fatal] no jars",
		`{"level":50,"err":{"message":"no jars","stack":"` + stack + `"},"msg":"Uncaught"}`: "Uncaught: no jars",
		strings.Repeat("throw Error();", 100) + "\nno jars\n":                               "no jars",
	} {
		if got := session.Complaints(printed); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
