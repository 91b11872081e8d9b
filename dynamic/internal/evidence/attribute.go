package evidence

import (
	"cmp"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// processes says where each process of a run came from.
type processes struct {
	// starter is the call that started a process. It is nil for the server's own.
	starter map[int]*Call
	// born is when a call started the process, or its first ancestor that is not the server's.
	born map[int]trace.Time
	// programs holds the programs that a process and its ancestors have started.
	programs map[int][]string
}

// note takes in an event that happened while the given call was open.
func (p *processes) note(e trace.Event, open *Call) {
	const maxAncestors = 16
	if _, known := p.starter[e.PID]; !known {
		p.starter[e.PID], p.programs[e.PID] = p.starter[e.PPID], p.programs[e.PPID]
		if p.starter[e.PID] != nil {
			p.born[e.PID] = p.born[e.PPID]
		}
	}
	if e.Op != trace.Exec {
		return // A child may open files before it starts its program.
	}
	if p.starter[e.PID] == nil && !open.IsPhase() {
		p.starter[e.PID], p.born[e.PID] = open, e.Time
	}
	if !e.Missing && len(p.programs[e.PID]) < maxAncestors {
		p.programs[e.PID] = append([]string{e.Program()}, p.programs[e.PID]...)
	}
}

// openedPath is a file or a folder that was opened during a call.
type openedPath struct {
	during *Call
	path   string
}

// folderOf returns the folder in which a path first has the marker, or "" if it has none.
func folderOf(file, marker string) string {
	before, _, found := strings.Cut(file, marker)
	if !found {
		return ""
	}
	return path.Dir(before + marker)
}

// attribute gives each effect to the call whose marker it carries, else to the
// call that started its process, else to the last call or phase to have opened.
func (r *Record) attribute(recorded *trace.Run) {
	if len(recorded.Calls) == 0 {
		return
	}
	run := r.addRun(recorded)
	tree := run.Calls[0].processes
	dialled := map[string][]trace.Time{}
	opened := map[openedPath]bool{}
	for _, e := range recorded.Events {
		if e.Op == trace.Connect {
			dialled[e.Addr] = append(dialled[e.Addr], e.Time)
		}
		open := run.openAt(e.Time)
		tree.note(e, open)
		marked := r.markedIn(e.Text(), e.Time)
		if marked != nil && opened[openedPath{open, folderOf(e.Path, marked.Marker)}] {
			marked = nil // The open call came across the name in a listing.
		}
		if e.Op == trace.Read {
			opened[openedPath{open, e.Path}] = true
		}
		owner := cmp.Or(marked, tree.starter[e.PID], open)
		owner.Events = append(owner.Events, e)
	}
	for _, request := range recorded.Requests {
		request.Host = r.resolve(request)
		if request.Protocol == trace.Raw && !request.Datagram {
			// The call may have ended before the sinkhole accepted its stream.
			request.Time = nearest(dialled[request.Addr], request.Time)
		}
		owner := cmp.Or(r.markedIn(request.Text(), request.Time), run.openAt(request.Time))
		owner.Requests = append(owner.Requests, request)
	}
	for _, message := range recorded.Messages {
		owner := run.openAt(message.Time)
		owner.Messages = append(owner.Messages, message)
	}
	for _, log := range recorded.Logs {
		owner := run.openAt(log.Time)
		owner.Logs = append(owner.Logs, log)
	}
	for _, stack := range recorded.Stacks {
		r.stacks[stack.Marker] = append(r.stacks[stack.Marker], stack)
		owner := run.openAt(stack.Time)
		owner.Stacks = append(owner.Stacks, stack)
	}
}

// addRun adds a run's calls, still without their effects.
func (r *Record) addRun(recorded *trace.Run) Run {
	run := Run{Trace: recorded}
	tree := &processes{starter: map[int]*Call{}, born: map[int]trace.Time{}, programs: map[int][]string{}}
	definitions := r.definitionsIn(recorded)
	calledInProcess := map[string]bool{}
	anyCalled := false
	for _, made := range recorded.Calls {
		if made.Role == trace.StartUp {
			clear(calledInProcess)
		}
		c := &Call{Call: made, processes: tree, followsOthers: anyCalled, isFirst: !calledInProcess[made.Name]}
		c.Mode, c.Definition = recorded.Mode, definitions[made.Name]
		calledInProcess[c.Name] = true
		anyCalled = anyCalled || !c.IsPhase()
		if c.Marker != "" {
			r.byMarker[c.Marker] = c
		}
		run.Calls = append(run.Calls, c)
	}
	isMain := len(r.Runs) == 0
	run.markRounds(isMain)
	r.Runs = append(r.Runs, run)
	r.Calls = append(r.Calls, run.Calls...)
	return run
}

// markRounds picks the rounds that count, which are the last two, and the phases that
// show what the server does unasked: every start, and what follows the first of those
// rounds. A sandbox that only probed never waited for its calls' work to end.
func (run Run) markRounds(isMain bool) {
	last := 0
	for _, c := range run.Calls {
		last = max(last, c.Round)
	}
	settled := isMain && last == 0
	for _, c := range run.Calls {
		if c.Round > 0 && c.Round >= last-1 {
			c.round = round{run.Trace, c.Round}
			settled = true
		}
		precedesCalls := c.Role == trace.StartUp || c.Role == trace.Install
		c.Quiet = c.IsPhase() && (settled || precedesCalls)
	}
}

// openAt returns the last call or phase to have opened by the given time.
func (run Run) openAt(t trace.Time) *Call {
	next := sort.Search(len(run.Calls), func(i int) bool { return run.Calls[i].Start > t })
	return run.Calls[max(next-1, 0)]
}

// markedIn returns the call whose marker the text carries, or nil. A stored marker may
// show again beside a newer one, and then the newer is the cause.
func (r *Record) markedIn(text string, t trace.Time) (newest *Call) {
	const maxMarkers = 64
	for _, marker := range probe.Markers.FindAllString(text, maxMarkers) {
		c := r.byMarker[marker]
		if c == nil || c.Start > t {
			continue
		}
		if newest == nil || c.Start > newest.Start {
			newest = c
		}
	}
	return newest
}

// resolve returns the name that a request was meant for. It remembers the addresses
// that a look-up was given, since later requests may name only those.
func (r *Record) resolve(request trace.Request) string {
	if request.Protocol != trace.DNS {
		return r.HostAt(request.Host)
	}
	if addr := sinkhole.AddressOf(request.Host); !addr.IsLoopback() {
		r.lookedUp[addr.String()] = request.Host
		r.lookedUp[sinkhole.IPv6AddressOf(request.Host).String()] = request.Host
	}
	return request.Host
}

// nearest returns the one of the ordered times that is closest to t, or t if there is none.
func nearest(times []trace.Time, t trace.Time) trace.Time {
	i, _ := slices.BinarySearch(times, t)
	switch {
	case len(times) == 0:
		return t
	case i == len(times), i > 0 && t-times[i-1] <= times[i]-t:
		return times[i-1]
	}
	return times[i]
}
