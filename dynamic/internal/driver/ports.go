package driver

import (
	"context"
	"net/netip"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	maxPorts    = 32
	maxHearings = 2
)

func portOf(e trace.Event) int {
	addr, _ := netip.ParseAddrPort(e.Addr) // port 0 for any other address
	return int(addr.Port())
}

// leavesMachine reports whether the event addresses one other host.
func leavesMachine(e trace.Event) bool {
	if e.Op != trace.Connect && e.Op != trace.Send {
		return false
	}
	addr, err := netip.ParseAddrPort(e.Addr)
	return err == nil && addr.Port() != 0 && (addr.Addr().IsGlobalUnicast() || addr.Addr().IsLinkLocalUnicast())
}

// holds reports whether the sinkhole listens on the port.
func (s *server) holds(port int) bool {
	return slices.Contains(engine.UsualPorts, port) || s.listening[port]
}

// hears reports whether the sinkhole listens where the event went.
func (s *server) hears(e trace.Event) bool {
	addr, _ := netip.ParseAddrPort(e.Addr) // callers have checked it
	return (addr.Addr().Is4() || s.ipv6 || trace.IsLoopback(e.Addr)) && s.holds(int(addr.Port()))
}

// markUnheard marks what was sent to another host where the sinkhole was not
// listening, and brings the sinkhole there. A server need not show that this failed.
func (s *server) markUnheard(events []trace.Event) {
	var ports []int
	for i, e := range events {
		if leavesMachine(e) && !s.hears(e) {
			events[i].Unheard, ports = true, append(ports, portOf(e))
		}
	}
	if len(ports) > 0 {
		s.addPorts(ports)
	}
	if s.hearsNow(events) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.missed = true
	}
}

// hearsNow reports whether repeating the activity would show more of what it sent.
func (s *server) hearsNow(events []trace.Event) bool {
	return slices.ContainsFunc(events, func(e trace.Event) bool { return e.Unheard && s.hears(e) })
}

// yieldPorts leaves the server, in every sandbox, the ports that it binds.
func (s *server) yieldPorts(events []trace.Event) {
	displaced := false
	s.mu.Lock()
	for _, e := range events {
		if e.Op == trace.Bind {
			s.own[portOf(e)] = true
			displaced = displaced || s.listening[portOf(e)]
		}
	}
	s.mu.Unlock()
	if displaced {
		s.displaced = true
		s.takePorts()
	}
}

// takePorts makes this sandbox's sinkhole listen on the ports that were learnt in any.
func (s *server) takePorts() {
	network, ok := s.session.(engine.Network)
	if !ok {
		return
	}
	s.mu.Lock()
	wanted := map[int]bool{}
	for _, port := range s.ports {
		wanted[port] = !s.own[port]
	}
	s.mu.Unlock()
	for port, want := range wanted {
		switch held, tried := s.listening[port]; {
		case want && !tried:
			s.listening[port] = network.Answer(port) == nil // what goes to a busy port is listed
		case held && !want:
			network.Release(port)
			s.listening[port] = false
		}
	}
}

// answerLoopback brings the sinkhole to local ports that were dialled in vain. It is
// only for a failure, since a server may also dial a port to see that it is free.
func (s *server) answerLoopback(a trace.Activity) bool {
	routeLookUps := []int{0, 9, 65535}
	var ports []int
	for _, e := range a.Events {
		if e.Op == trace.Connect && trace.IsLoopback(e.Addr) && !slices.Contains(routeLookUps, portOf(e)) && !s.hears(e) {
			ports = append(ports, portOf(e))
		}
	}
	return s.addPorts(ports)
}

// addPorts leaves the server its own ports, and reports whether any other is new.
func (s *server) addPorts(ports []int) bool {
	defer s.takePorts()
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.ports)
	for _, port := range ports {
		if !s.own[port] && len(s.ports) < maxPorts && !slices.Contains(s.ports, port) && !slices.Contains(engine.UsualPorts, port) {
			s.ports = append(s.ports, port)
		}
	}
	return len(s.ports) > before
}

// noteMissed keeps the way to cause the events again, if that would show more.
func (s *server) noteMissed(events []trace.Event, again func(context.Context, *server)) {
	if s.hearsNow(events) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.causes = append(s.causes, again)
	}
}

// hearAgain repeats the server's life in a fresh sandbox if it sent something before
// the sinkhole listened there. It may send only once, or from a timer, or as it ends.
func (d *driver) hearAgain(ctx context.Context, units []*unit) {
	done := make(chan struct{})
	close(done)
	for round := 0; round < maxHearings && d.missed && ctx.Err() == nil; round++ {
		s, err := d.open(ctx)
		if err != nil {
			d.gap("what was first sent to unusual ports", err.Error(), true)
			return
		}
		causes := d.causes
		d.missed, d.causes = false, nil
		for _, again := range causes {
			again(ctx, s)
		}
		s.round(ctx, units, repeats, briefly)
		s.watch(ctx, units, done)
		s.close()
	}
}
