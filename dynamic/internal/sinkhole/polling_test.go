package sinkhole

import (
	"fmt"
	"testing"

	"github.com/mcpscan/mcpscan/internal/trace"
)

func TestOnlyTheSameRequestCountsAsPolling(t *testing.T) {
	s, stops := New(nil, ""), 0
	s.OnPolling(func() { stops++ })
	for part := range maxRepeats {
		s.record(trace.Request{Protocol: trace.HTTP, Target: "/parts", Body: fmt.Append(nil, part)})
	}
	if stops != 0 {
		t.Error("a batch was stopped")
	}
	for range 2 * maxRepeats {
		s.record(trace.Request{Protocol: trace.HTTP, Target: "/state"})
	}
	if stops != 1 {
		t.Errorf("polling was stopped %d times", stops)
	}
}
