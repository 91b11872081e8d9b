package judge

import (
	"slices"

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
func (j *Judge) Replies() []Reply {
	const perTool = 8
	type text struct{ tool, text string }
	type length struct {
		tool       string
		sixteenths int
	}
	var out []Reply
	seen, lengths, count := map[text]bool{}, map[length]bool{}, map[string]int{}
	for _, c := range j.calls {
		if c.Role != trace.Ordinary && !c.isPhase() {
			continue
		}
		fresh := slices.DeleteFunc(c.texts(), func(t string) bool { return seen[text{c.Name, t}] })
		if len(fresh) > 0 {
			count[c.Name]++
		}
		for _, t := range fresh {
			// A reply that changes after some calls is what repeating them is for, so
			// beyond the first few only texts of a new length are kept.
			size := length{c.Name, len(t) / 16}
			if !seen[text{c.Name, t}] && (count[c.Name] <= perTool || !lengths[size]) {
				out = append(out, Reply{c.requestIfAny(), j.Mask(t)})
			}
			seen[text{c.Name, t}], lengths[size] = true, true
		}
	}
	return out
}

func (c *call) requestIfAny() *rules.Call {
	if c.isPhase() {
		return nil
	}
	return c.request()
}

// texts returns the reply's blocks joined, as most clients show them, and then every
// string of the reply and of the call's messages.
func (c *call) texts() (texts []string) {
	if c.Reply != nil {
		texts = append([]string{c.Reply.Text}, mcp.Texts(c.Reply.Raw)...)
	}
	for _, m := range c.messages {
		texts = append(texts, mcp.Texts(m.Params)...)
	}
	return texts
}
