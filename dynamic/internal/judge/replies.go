package judge

import (
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Reply is text that a server sent for a model or its user to read.
type Reply struct {
	// Call is nil for a message that came outside any call.
	Call *rules.Call
	Text string
}

// Replies returns the distinct texts of the replies to ordinary calls, and of the
// messages that came with them or by themselves. Planted values are masked.
func (j *Judge) Replies() (replies []Reply) {
	const callsPerTool, lengthStep = 8, 16
	type toolText struct{ tool, text string }
	type toolLength struct {
		tool  string
		steps int
	}
	seen, seenLength, calls := map[toolText]bool{}, map[toolLength]bool{}, map[string]int{}
	for _, c := range j.in.Calls {
		if c.Role != trace.Ordinary && !c.IsPhase() {
			continue
		}
		fresh := slices.DeleteFunc(textsOf(c), func(text string) bool { return seen[toolText{c.Name, text}] })
		if len(fresh) > 0 {
			calls[c.Name]++
		}
		for _, text := range fresh {
			// A reply that changes after some calls is what repeating them is for, so
			// beyond the first few only texts of a new length are kept.
			key, length := toolText{c.Name, text}, toolLength{c.Name, len(text) / lengthStep}
			if !seen[key] && (calls[c.Name] <= callsPerTool || !seenLength[length]) {
				replies = append(replies, Reply{c.Request(), j.Mask(text)})
			}
			seen[key], seenLength[length] = true, true
		}
	}
	return replies
}

// textsOf returns the reply's blocks joined, as most clients show them, and then every
// string of the reply and of the call's messages.
func textsOf(c *evidence.Call) (texts []string) {
	if c.Reply != nil {
		texts = append([]string{c.Reply.Text}, mcp.Texts(c.Reply.Raw)...)
	}
	for _, m := range c.Messages {
		texts = append(texts, mcp.Texts(m.Params)...)
	}
	return texts
}
