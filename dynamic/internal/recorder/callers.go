package recorder

import "github.com/mcpscan/mcpscan/internal/trace"

// Callers notes how the server treated several callers over HTTP.
func (r *Recorder) Callers(seen trace.Callers) {
	r.change(func(t *trace.Trace) { t.Callers = append(t.Callers, seen) })
}
