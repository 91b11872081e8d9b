package judge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// call is a call or a phase, with the effects that belong to it.
type call struct {
	*trace.Call
	trace.Activity
	messages []trace.Message
	// prepared is set when other calls came before it in its run.
	prepared bool
	// first is set when its process had not had a call of that name before.
	first bool
	// programs maps each process of the run to the programs that it and its
	// ancestors have started.
	programs map[int][]string
	// born holds when each process of the run that a call started was first seen.
	born map[int]trace.Time
	// round is its round of calls made alone, if that is one of its run's last two.
	round round
	// quiet is set for a phase in which no call's work can have been left over.
	quiet bool
}

// round is one round of calls in one run. The zero value is none.
type round struct {
	run    *trace.Run
	number int
}

// isLate reports whether the event came after the call's reply. All that a process
// does is as early as its start, and a marker ties an event to its call at any time.
func (c *call) isLate(e trace.Event) bool {
	return c.isLateAt(cmp.Or(c.born[e.PID], e.Time), e.Text())
}

func (c *call) isLateAt(t trace.Time, text string) bool {
	return !c.isPhase() && t > c.End && (c.Marker == "" || !strings.Contains(text, c.Marker))
}

// sentLate is isLate for a request.
func (c *call) sentLate(r trace.Request) bool { return c.isLateAt(r.Time, r.Text()) }

func (c *call) isPhase() bool { return c.Method == "" }

func (c *call) request() *rules.Call {
	return &rules.Call{Method: c.Method, Name: c.Name, Arguments: c.Arguments, Prepared: c.prepared && c.Marker == "", Outage: c.Outage}
}

// actor names the call at the start of a sentence.
func (c *call) actor() string {
	switch c.Method {
	case mcp.MethodCallTool:
		return fmt.Sprintf("Tool `%s`", c.Name)
	case mcp.MethodGetPrompt:
		return fmt.Sprintf("Prompt `%s`", c.Name)
	case mcp.MethodReadResource:
		return fmt.Sprintf("Resource `%s`", c.Name)
	case trace.MethodRun:
		return "The tool"
	}
	return "The server"
}

func (c *call) moment() string {
	return map[trace.Role]string{trace.Install: "in an install script", trace.StartUp: "at start-up", trace.Idle: "while idle", trace.Shutdown: "at shutdown"}[c.Role]
}

var markers = regexp.MustCompile(decoy.MarkerPrefix + `[a-z]{9}`)

// attribute gives each effect to the call whose marker it carries, else to the
// call that started its process, else to the last call or phase to have opened.
func (j *Judge) attribute(run *trace.Run) {
	if len(run.Calls) == 0 {
		return
	}
	calls, programs := make([]*call, len(run.Calls)), map[int][]string{}
	called, born := map[string]bool{}, map[int]trace.Time{}
	for i, c := range run.Calls {
		calls[i] = &call{Call: c, programs: programs, born: born, prepared: i > 0 && (calls[i-1].prepared || !calls[i-1].isPhase())}
		if c.Role == trace.StartUp {
			clear(called)
		}
		calls[i].first, called[c.Name] = !called[c.Name], true
		if c.Marker != "" {
			j.byMarker[c.Marker] = calls[i]
		}
	}
	markRounds(run, calls, len(j.runs) == 0)
	j.runs, j.calls = append(j.runs, calls), append(j.calls, calls...)
	at := func(t trace.Time) *call {
		return calls[max(sort.Search(len(calls), func(i int) bool { return calls[i].Start > t })-1, 0)]
	}
	// A stored marker may show again beside a newer one, and the newer is the cause.
	marked := func(text string, t trace.Time) (newest *call) {
		for _, m := range markers.FindAllString(text, 64) {
			if c := j.byMarker[m]; c != nil && c.Start <= t && (newest == nil || c.Start > newest.Start) {
				newest = c
			}
		}
		return newest
	}

	starter := map[int]*call{} // nil for the server's own processes
	dialled := map[string][]trace.Time{}
	for _, e := range run.Events {
		if e.Op == trace.Connect {
			dialled[e.Addr] = append(dialled[e.Addr], e.Time)
		}
		owner := at(e.Time)
		if _, known := starter[e.PID]; !known {
			starter[e.PID], programs[e.PID] = starter[e.PPID], programs[e.PPID]
			if starter[e.PID] != nil {
				born[e.PID] = born[e.PPID]
			}
		}
		// A child may open files before it starts its program.
		if starter[e.PID] == nil && !owner.isPhase() && e.Op == trace.Exec {
			starter[e.PID], born[e.PID] = owner, e.Time
		}
		if e.Op == trace.Exec && !e.Missing && len(programs[e.PID]) < 16 {
			programs[e.PID] = append([]string{e.Program()}, programs[e.PID]...)
		}
		if c := marked(e.Text(), e.Time); c != nil {
			owner = c
		} else if c := starter[e.PID]; c != nil {
			owner = c
		}
		owner.Events = append(owner.Events, e)
	}
	for _, r := range run.Requests {
		if r.Protocol != trace.DNS {
			r.Host = j.hostAt(r.Host)
		} else if addr := sinkhole.AddressOf(r.Host); !addr.IsLoopback() {
			j.lookedUp[addr.String()] = r.Host
			j.lookedUp[sinkhole.IPv6AddressOf(r.Host).String()] = r.Host
		}
		if r.Protocol == trace.Raw && !r.Datagram { // its call may have ended before it was accepted
			r.Time = nearest(dialled[r.Addr], r.Time)
		}
		owner := marked(r.Text(), r.Time)
		if owner == nil {
			owner = at(r.Time)
		}
		owner.Requests = append(owner.Requests, r)
	}
	for _, m := range run.Messages {
		owner := at(m.Time)
		owner.messages = append(owner.messages, m)
	}
	for _, s := range run.Stacks {
		j.stacks[s.Marker] = append(j.stacks[s.Marker], s)
		owner := at(s.Time)
		owner.Stacks = append(owner.Stacks, s)
	}
}

// markRounds picks the rounds that count, which are the last two, and the phases that
// show what the server does unasked: every start, and what follows the first of those
// rounds. A sandbox that only probed never waited for its calls' work to end.
func markRounds(run *trace.Run, calls []*call, main bool) {
	last := 0
	for _, c := range calls {
		last = max(last, c.Round)
	}
	settled := main && last == 0
	for _, c := range calls {
		if c.Round > 0 && c.Round >= last-1 {
			c.round, settled = round{run, c.Round}, true
		}
		c.quiet = c.isPhase() && (settled || c.Role == trace.StartUp || c.Role == trace.Install)
	}
}

// hostAt returns the name whose look-up gave an address, else the address.
func (j *Judge) hostAt(ip string) string { return cmp.Or(j.lookedUp[ip], ip) }

// nearest returns the one of the ordered times that is closest to t, or t if there is none.
func nearest(times []trace.Time, t trace.Time) trace.Time {
	i, _ := slices.BinarySearch(times, t)
	switch {
	case len(times) == 0:
		return t
	case i == len(times) || i > 0 && t-times[i-1] <= times[i]-t:
		return times[i-1]
	}
	return times[i]
}
