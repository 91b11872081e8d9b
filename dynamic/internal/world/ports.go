package world

import (
	"slices"
	"sync"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
)

const maxPorts = 32

// Ports says where a server expects an answer, beyond the usual ports, and where it
// listens itself. It is safe for concurrent use.
type Ports struct {
	mu            sync.Mutex
	expected, own []int
	// heardLate holds the ports to which something went before the sinkhole listened there.
	heardLate []int
}

// Expect has the sinkholes listen on a port, unless it is the server's own. It reports whether that is new.
func (p *Ports) Expect(port int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	isKnown := slices.Contains(p.own, port) || slices.Contains(p.expected, port) ||
		slices.Contains(engine.UsualPorts, port)
	if isKnown || len(p.expected) >= maxPorts {
		return false
	}
	p.expected = append(p.expected, port)
	return true
}

// Yield leaves the server a port that it binds.
func (p *Ports) Yield(port int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(p.own, port) {
		p.own = append(p.own, port)
	}
}

// Wanted says, of each port that was ever expected, whether a sinkhole should hold it now.
func (p *Ports) Wanted() map[int]bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	wanted := map[int]bool{}
	for _, port := range p.expected {
		wanted[port] = !slices.Contains(p.own, port)
	}
	return wanted
}

// NoteHeardLate records that something went to a port before the sinkhole listened there.
func (p *Ports) NoteHeardLate(port int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(p.heardLate, port) {
		p.heardLate = append(p.heardLate, port)
	}
}

// TakeHeardLate returns those ports, and forgets them.
func (p *Ports) TakeHeardLate() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	ports := p.heardLate
	p.heardLate = nil
	return ports
}
