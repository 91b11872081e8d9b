package needs

import (
	"path"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/dynamic/internal/shape"
	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

var (
	// answerShapes corrects the answers of the sinkhole and the stand-ins, for work that failed on them.
	answerShapes = Supplier{On: afterFailure, Notice: noticeAnswers, Supply: supplyAnswers}
	// workingAnswers keeps those with which work succeeded. It never asks for another try.
	workingAnswers = Supplier{On: Started | Called, Notice: noticeWorkingAnswers, Supply: keepAnswers}
)

func noticeAnswers(a Attempt) []Need {
	pool := a.Session.Pool
	exchanges := slices.Concat(commandsIn(a), sinkhole.Exchanges(pool.Decoys.FetchedToken, a.Activity.Requests))
	failure := &shape.Failure{Exchanges: exchanges, Said: a.Said, Sources: pool.Hints.Sources, Dir: pool.Target.Dir}
	failure.Notes, failure.WasWatched = a.Session.TakeReads()
	if len(exchanges) == 0 && !failure.WasWatched {
		return nil
	}
	scope, took := a.Session.Answering()
	failure.Took = took
	need := Need{Kind: ReplyShape, Name: scope, failure: failure}
	if a.Call == nil || a.Call.Reply != nil {
		return []Need{need}
	}
	failure.Said += "\n" + a.Session.Printed() // It may have crashed, and said why.
	switch {
	case isPolling(exchanges):
		need.limit, failure.Took = timeToPoll, min(took, timeToPoll)
	case took >= a.Session.Pool.CallTimeout():
		return nil // It waits for something else, and each try would take as long.
	}
	return []Need{need}
}

// timeToPoll is enough for a call that asks until it likes the answer to show what it looks for.
const timeToPoll = 2 * time.Second

func isPolling(exchanges []shape.Exchange) bool {
	const times = 3
	last := exchanges[max(len(exchanges)-times, 0):]
	differs := func(e shape.Exchange) bool { return e.Route != last[0].Route }
	return len(last) == times && !slices.ContainsFunc(last, differs)
}

func noticeWorkingAnswers(a Attempt) []Need {
	if a.Call != nil && !a.Call.Succeeded() {
		return nil
	}
	return noticeAnswers(a)
}

// commandsIn returns those that a stand-in answered.
func commandsIn(a Attempt) (exchanges []shape.Exchange) {
	const maxCommands = 50
	added := a.Session.Pool.World.AddedFiles()
	for _, e := range a.Activity.Events {
		if e.Op != trace.Exec || e.Missing || path.Dir(e.Path) != engine.Bin {
			continue
		}
		isStandIn := slices.ContainsFunc(added, func(f decoy.File) bool { return f.Path == e.Path })
		if isStandIn && len(exchanges) < maxCommands {
			arguments := e.Args[min(len(e.Args), 1):]
			route := shape.RouteOfCommand(e.Program(), arguments)
			exchanges = append(exchanges, shape.Exchange{Route: route, Usual: shape.UsualOutput(arguments)})
		}
	}
	return exchanges
}

func supplyAnswers(s *session.Session, need Need) bool {
	if !s.Pool.World.Shapes.Learn(need.Name, *need.failure) {
		return false
	}
	if s.Pool.World.Shapes.IsCached(need.Name) {
		s.Kill()
	}
	s.WatchAnswers(need.Name, need.limit)
	return true
}

func keepAnswers(s *session.Session, need Need) bool {
	s.Pool.World.Shapes.Keep(need.Name, need.failure.Exchanges)
	return false
}
