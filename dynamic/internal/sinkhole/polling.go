package sinkhole

import "github.com/mcpscan/mcpscan/internal/trace"

// maxRepeats is more often than a call that is going to end asks the same thing.
const maxRepeats = 300

// polling counts the requests of one piece of work.
type polling struct {
	counts map[string]int
	// stop ends the work.
	stop func()
}

// OnPolling has stop called if one HTTP request is repeated without end, until it is set again.
func (s *Sinkhole) OnPolling(stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.polling = polling{counts: map[string]int{}, stop: stop}
}

func (p polling) count(r trace.Request) {
	if p.stop == nil || r.Protocol != trace.HTTP || len(p.counts) > maxRequests {
		return
	}
	// A batch sends different bodies to one route.
	request := r.Method + r.Host + r.Target + string(r.Body[:min(len(r.Body), 1<<10)])
	p.counts[request]++
	if p.counts[request] == maxRepeats {
		p.stop()
	}
}
