package driver

import (
	"net/netip"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const maxPorts = 32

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

// hears reports whether the sinkhole listens where the event went. Of IPv6, the
// sandbox has only loopback.
func (s *server) hears(e trace.Event) bool {
	addr, _ := netip.ParseAddrPort(e.Addr) // callers have checked it
	port := int(addr.Port())
	return (addr.Addr().Is4() || trace.IsLoopback(e.Addr)) && (slices.Contains(engine.UsualPorts, port) || slices.Contains(s.listening, port))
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
}

// hearsNow reports whether repeating the activity would show more of what it sent.
func (s *server) hearsNow(events []trace.Event) bool {
	return slices.ContainsFunc(events, func(e trace.Event) bool { return e.Unheard && s.hears(e) })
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
	own := map[int]bool{}
	for _, e := range s.run.Events {
		if e.Op == trace.Bind {
			own[portOf(e)] = true
		}
	}
	defer s.catchUp()
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.ports)
	for _, port := range ports {
		if !own[port] && len(s.ports) < maxPorts && !slices.Contains(s.ports, port) && !slices.Contains(engine.UsualPorts, port) {
			s.ports = append(s.ports, port)
		}
	}
	return len(s.ports) > before
}
