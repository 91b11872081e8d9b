package evidence

// Recurrence decides whose an effect is, when no marker says so. The call that was open
// may only have been passing by: an earlier call's work, or the server's own, goes on
// whatever is being called. An effect is a tool's if it follows that tool's calls.
type Recurrence struct {
	effects map[string]*occurrences
	// calls counts each tool's calls, and callsAlone those of them that were made alone.
	calls, callsAlone map[string]int
}

// occurrences is where one kind of effect was seen.
type occurrences struct {
	// inPhase is set when it came in any phase, and unasked when no call can be blamed for that.
	inPhase, unasked bool
	// deferred is set when it came after some call's reply.
	deferred bool
	byTool   map[string]*toolOccurrences
}

// toolOccurrences is where the effect was seen in the calls of one tool.
type toolOccurrences struct {
	// beforeReply holds the calls that had it before their reply.
	beforeReply map[*Call]bool
	// rounds holds those in which it came while the tool was being called alone.
	rounds map[round]bool
}

// NewRecurrence starts a count. An effect is expected of each call that counts.
func (r *Record) NewRecurrence(counts func(*Call) bool) *Recurrence {
	seen := &Recurrence{effects: map[string]*occurrences{}, calls: map[string]int{}, callsAlone: map[string]int{}}
	for _, c := range r.Calls {
		if !c.Repeated && counts(c) {
			seen.calls[c.Name]++
		}
		if c.wasAlone() {
			seen.callsAlone[c.Name]++
		}
	}
	return seen
}

func (c *Call) wasAlone() bool { return c.round.number > 0 }

// Add notes that the effect fell in the call, and whether that was after its reply.
// The other methods take only effects that were added.
func (r *Recurrence) Add(effect string, c *Call, late bool) {
	if r.effects[effect] == nil {
		r.effects[effect] = &occurrences{byTool: map[string]*toolOccurrences{}}
	}
	seen := r.effects[effect]
	if c.IsPhase() {
		seen.inPhase = true
		seen.unasked = seen.unasked || c.Quiet
		seen.deferred = seen.deferred || !c.Quiet
		return
	}
	if seen.byTool[c.Name] == nil {
		seen.byTool[c.Name] = &toolOccurrences{beforeReply: map[*Call]bool{}, rounds: map[round]bool{}}
	}
	inTool := seen.byTool[c.Name]
	if late {
		seen.deferred = true
	} else {
		inTool.beforeReply[c] = true
	}
	if c.wasAlone() {
		inTool.rounds[c.round] = true
	}
}

// Follows reports whether the effect follows the tool's calls.
func (r *Recurrence) Follows(effect, tool string) bool {
	seen := r.effects[effect]
	inTool := seen.byTool[tool]
	switch {
	case inTool == nil:
		return false
	case seen.unasked:
		return r.recurs(inTool, tool) && r.isInMostCalls(inTool, tool)
	case seen.deferred && r.callsAlone[tool] > 0:
		return inTool.isInBothRounds()
	}
	return r.recurs(inTool, tool)
}

// FollowsAny reports whether the effect follows the calls of some tool.
func (r *Recurrence) FollowsAny(effect string) bool {
	for tool := range r.effects[effect].byTool {
		if r.Follows(effect, tool) {
			return true
		}
	}
	return false
}

// CameUnasked reports whether the server had the effect when no call can be blamed.
func (r *Recurrence) CameUnasked(effect string) bool { return r.effects[effect].unasked }

// CameInPhase reports whether the effect was seen with no call in flight.
func (r *Recurrence) CameInPhase(effect string) bool { return r.effects[effect].inPhase }

// CameOnlyInCalls reports whether the effect was only ever seen between a call and its reply.
func (r *Recurrence) CameOnlyInCalls(effect string) bool {
	return !r.effects[effect].unasked && !r.effects[effect].deferred
}

// recurs reports whether the effect came again, or in every call. What each process
// does once has not recurred, however many were started.
func (r *Recurrence) recurs(seen *toolOccurrences, tool string) bool {
	finalCalls, inLaterCall := 0, false
	for c := range seen.beforeReply {
		inLaterCall = inLaterCall || !c.isFirst
		if !c.Repeated {
			finalCalls++
		}
	}
	cameAgain := len(seen.beforeReply) >= 2 && inLaterCall
	inEveryCall := finalCalls > 0 && finalCalls == r.calls[tool]
	return cameAgain || inEveryCall
}

func (r *Recurrence) isInMostCalls(seen *toolOccurrences, tool string) bool {
	if r.callsAlone[tool] == 0 {
		return 2*len(seen.beforeReply) >= r.calls[tool]
	}
	alone := 0
	for c := range seen.beforeReply {
		if c.wasAlone() {
			alone++
		}
	}
	return 2*alone >= r.callsAlone[tool] && seen.isInBothRounds()
}

func (seen *toolOccurrences) isInBothRounds() bool {
	for first := range seen.rounds {
		if seen.rounds[round{first.run, first.number + 1}] {
			return true
		}
	}
	return false
}
