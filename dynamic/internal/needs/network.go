package needs

import (
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/dynamic/internal/world"
	"github.com/mcpscan/mcpscan/internal/trace"
)

var (
	// lateListeners repeats work that sent something before the sinkhole listened there.
	lateListeners = Supplier{On: Started | afterWork | Ended, Notice: noticeLateListeners, Supply: metBySession}
	// ownPorts repeats work that found the sinkhole on a port that the server binds.
	ownPorts = Supplier{On: Started | afterWork, Notice: noticeOwnPort, Supply: metBySession}
	// localServices brings the sinkhole to local ports that were dialled in vain. It serves
	// only a failure, since a server may also dial a port to see that it is free.
	localServices = Supplier{On: afterFailure, Notice: noticeLocalServices, Supply: supplyListener}
	// noReplies drops a server's requests at start-up, since what chokes on every answer may cope with getting none.
	noReplies = Supplier{On: FailedStart, Notice: noticeUnwantedReplies, Supply: supplyOutage}
)

// metBySession is for ports, which a session moves as soon as it sees the event, since
// that may come at any time. All that is left is to try again.
func metBySession(*session.Session, Need) bool { return true }

func noticeLateListeners(a Attempt) (needs []Need) {
	ports := a.HeardLate
	if a.Occasion != Ended {
		ports = a.Session.Ports.HeardLate(a.Activity.Events)
	}
	for _, port := range ports {
		needs = append(needs, Need{Kind: Listener, Port: port})
	}
	return needs
}

func noticeOwnPort(a Attempt) []Need {
	if a.Session.Ports.Displaced() {
		return []Need{{Kind: FreePort}}
	}
	return nil
}

// routeLookUpPorts are dialled only to learn which address the machine would use.
var routeLookUpPorts = []int{0, 9, 65535}

func noticeLocalServices(a Attempt) (needs []Need) {
	for _, e := range a.Activity.Events {
		dialsLoopback := e.Op == trace.Connect && trace.IsLoopback(e.Addr)
		if dialsLoopback && !slices.Contains(routeLookUpPorts, e.Port()) && !a.Session.Ports.Hears(e) {
			needs = append(needs, Need{Kind: Listener, Port: e.Port()})
		}
	}
	return needs
}

func supplyListener(s *session.Session, need Need) bool { return s.Ports.Expect(need.Port) }

func noticeUnwantedReplies(a Attempt) []Need {
	if a.Activity.Answered() {
		return []Need{{Kind: NoReply}}
	}
	return nil
}

func supplyOutage(s *session.Session, _ Need) bool {
	s.Pool.World.Replan(world.Plan{Launch: s.Pool.World.Plan().Launch, Outage: engine.Dropped})
	return true
}
