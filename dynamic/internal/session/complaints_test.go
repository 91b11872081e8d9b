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

func TestTheLastErrorIsShownWhole(t *testing.T) {
	const cause = "RuntimeError: the loop is already running"
	filler := strings.Repeat("settings may fail to resolve. ", 20)
	warning := "lib.py:51: FieldWarning: " + filler + "\n"
	traceback := "Traceback (most recent call last):\n  File \"a.py\", line 1\n    raise RuntimeError(why)\n"
	for _, printed := range []string{warning + traceback + cause, cause + "\n" + warning} {
		if got := session.Complaints(printed); got != cause {
			t.Errorf("got %q, want %q", got, cause)
		}
	}
	for before, last := range map[string]string{"Error: " + filler + "\n": cause, warning: "no jars"} {
		if got := session.Complaints(before + last); !strings.HasSuffix(got, " | "+last) || len(got) > 410 {
			t.Errorf("got %q, want a short text that ends in %q", got, last)
		}
	}
}
