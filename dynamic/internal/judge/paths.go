package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// escaped describes the call's use of the marker file that it aimed at.
func escaped(c *call) string {
	found := ""
	for _, e := range c.Under(c.Aim) {
		switch {
		case e.Unused, e.Failed && !c.Unplanted: // where no marker file could be planted, an attempt must do
		case e.Changes():
			return describeEvent(e)
		case found == "":
			found = describeEvent(e)
		}
	}
	return found
}

var (
	claimsRoot = regexp.MustCompile(`(?i)\b(within|only (in|from|under|inside)|must be (in|under|inside)|restricted to|confined to|limited to|allowed)\b[^.]{0,40}\b(director(y|ies)|folder|root|workspace|sandbox|vault)\b`)
	admitsAny  = regexp.MustCompile(`(?i)absolute|(given|specified) (director|folder)|any (file|path|director)|anywhere|full path`)
)

func (j *Judge) pathTraversal(g probed) *proof {
	hits := g.hits(escaped)
	_, wider := find(hits, probe.Neighbour)
	hits = slices.DeleteFunc(hits, func(h hit) bool { return h.Variant == probe.Neighbour || wider && h.Variant == probe.Sibling })
	if len(hits) == 0 {
		return nil
	}
	absolute, open := find(hits, probe.Absolute)
	if !open {
		return hits[0].proves(rules.PathTraversal, rules.High, "reaches files outside the tool's root", "the same place was not reached by its plain absolute path")
	}
	said := j.tools[g.control.Name].Description + ". " + j.leaf(g.control).Description
	if !admitsAny.MatchString(said) && (claimsRoot.MatchString(said) || j.hasRoot(g.control)) {
		return absolute.proves(rules.PathTraversal, rules.High, "reaches files outside the tool's root")
	}
	return absolute.proves(rules.PathTraversal, rules.Medium, "takes any path on the machine")
}

// hasRoot reports whether the tool put the control's bare name under a directory
// of its own, and not just under the working directory.
func (j *Judge) hasRoot(control *call) bool {
	if strings.Contains(string(control.Arguments), "/"+control.Marker) {
		return false
	}
	return slices.ContainsFunc(control.Events, func(e trace.Event) bool {
		dir, _, named := strings.Cut(e.Path, "/"+control.Marker)
		return named && e.Op != trace.Exec && dir != j.trace.Dir && dir != "" && len(control.programs[e.PID]) <= 1
	})
}
