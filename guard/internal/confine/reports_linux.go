package confine

import "sync"

// maxReports bounds what a flood can put in the log between two flushes.
const maxReports = 1000

// reports hands each refusal on once.
type reports struct {
	deliver func(rule, resource string)

	mu   sync.Mutex
	seen map[[2]string]bool
}

func (r *reports) add(rule, resource string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := [2]string{rule, resource}
	if r.deliver == nil || r.seen[key] || len(r.seen) >= maxReports {
		return
	}
	if r.seen == nil {
		r.seen = map[[2]string]bool{}
	}
	r.seen[key] = true
	// The supervisor's thread lacks the guard's rights, which the receiver may need.
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.deliver(rule, resource)
	}()
	<-done
}

func (r *reports) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen = nil
}
