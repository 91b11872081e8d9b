package session

import (
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/world"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Ports keeps one sandbox's sinkhole listening where the server sends, and off the ports that it binds.
type Ports struct {
	// network is nil in a sandbox that has none.
	network   engine.Network
	shared    *world.Ports
	hearsIPv6 bool
	// held says, of each port that the sinkhole has tried to take, whether it has it.
	held map[int]bool
	// displaced is set once the current process has tried to bind a port that the sinkhole held.
	displaced bool
}

func newPorts(sandbox engine.Sandbox, shared *world.Ports) *Ports {
	network, hasNetwork := sandbox.(engine.Network)
	return &Ports{network: network, shared: shared, hearsIPv6: hasNetwork && network.HearsIPv6(), held: map[int]bool{}}
}

// Displaced reports whether the last process tried to bind a port that the sinkhole held.
// The sinkhole has let go of it since.
func (p *Ports) Displaced() bool { return p.displaced }

func (p *Ports) holds(port int) bool { return slices.Contains(engine.UsualPorts, port) || p.held[port] }

// Hears reports whether the sinkhole listens where the event went.
func (p *Ports) Hears(e trace.Event) bool {
	hasRoute := e.IP().Is4() || p.hearsIPv6 || trace.IsLoopback(e.Addr)
	return hasRoute && p.holds(e.Port())
}

// HeardLate returns the ports to which something went unheard, and where the sinkhole listens now.
// Repeating the activity would show what that was.
func (p *Ports) HeardLate(events []trace.Event) (ports []int) {
	for _, e := range events {
		if e.Unheard && p.Hears(e) && !slices.Contains(ports, e.Port()) {
			ports = append(ports, e.Port())
		}
	}
	return ports
}

// Expect brings the sinkhole to a port, and reports whether that is new.
func (p *Ports) Expect(port int) bool {
	defer p.sync()
	return p.shared.Expect(port)
}

// markUnheard marks what was sent to another host where the sinkhole was not listening,
// and brings the sinkhole there. A server need not show that its attempt failed.
func (p *Ports) markUnheard(events []trace.Event) {
	var ports []int
	for i, e := range events {
		if leavesMachine(e) && !p.Hears(e) {
			events[i].Unheard = true
			ports = append(ports, e.Port())
		}
	}
	for _, port := range ports {
		p.Expect(port)
	}
	for _, port := range p.HeardLate(events) {
		p.shared.NoteHeardLate(port)
	}
}

// leavesMachine reports whether the event addresses one other host.
func leavesMachine(e trace.Event) bool {
	if e.Op != trace.Connect && e.Op != trace.Send {
		return false
	}
	return e.Port() != 0 && (e.IP().IsGlobalUnicast() || e.IP().IsLinkLocalUnicast())
}

// yieldBound leaves the server, in every sandbox, the ports that it binds.
func (p *Ports) yieldBound(events []trace.Event) {
	for _, e := range events {
		if e.Op != trace.Bind {
			continue
		}
		p.shared.Yield(e.Port())
		if p.held[e.Port()] {
			p.displaced = true
			p.sync()
		}
	}
}

// sync makes this sandbox's sinkhole listen on the ports that were learnt in any.
func (p *Ports) sync() {
	if p.network == nil {
		return
	}
	for port, wanted := range p.shared.Wanted() {
		held, tried := p.held[port]
		switch {
		case wanted && !tried:
			p.held[port] = p.network.Answer(port) == nil // What goes to a busy port is reported as unheard.
		case held && !wanted:
			p.network.Release(port)
			p.held[port] = false
		}
	}
}
