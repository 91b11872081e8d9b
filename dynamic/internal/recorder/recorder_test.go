package recorder

import (
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/trace"
)

func TestGapsAreNotedOnce(t *testing.T) {
	r := New(&trace.Trace{}, nil)
	r.Skipped("a", "b")
	r.Skipped("a", "b")
	r.Incomplete("a", "b")
	r.Forget(r.NewRun())
	if got := r.Finish("fake", nil); len(got.Gaps) != 2 || len(got.Runs) != 0 {
		t.Errorf("%+v", got)
	}
}

func TestLargeTraceStopsTheRun(t *testing.T) {
	var cause error
	r := New(&trace.Trace{}, func(err error) { cause = err })
	mebibyte := trace.Activity{Requests: []trace.Request{{Body: make([]byte, 1<<20-perRecord)}}}
	for range maxTraceBytes >> 20 {
		r.CountActivity(mebibyte)
	}
	if cause != nil {
		t.Fatalf("stopped at the limit: %v", cause)
	}
	r.CountCall(&trace.Call{})
	if cause == nil || !strings.Contains(cause.Error(), "1 GiB") {
		t.Errorf("got %v", cause)
	}
}
