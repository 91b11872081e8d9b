package mcpscan

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/poison"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/rules"
)

// listings returns the definitions each time that they were listed, or else as the source has them.
func (s *server) listings() []mcp.Definitions {
	if len(s.ran.Listings) > 0 {
		return s.ran.Listings
	}
	var inSource mcp.Definitions
	for _, t := range s.read.Hints.Tools {
		// Strings always encode.
		raw, _ := json.Marshal(map[string]any{"name": t.Name, "description": t.Description, "texts": t.Texts})
		inSource.Tools = append(inSource.Tools, mcp.Tool{Name: t.Name, Description: t.Description, Raw: raw})
	}
	return []mcp.Definitions{inSource}
}

// checkTexts checks all that a model would read: the definitions, and the replies of ordinary calls.
func (s *server) checkTexts() (findings []rules.Finding) {
	listings := s.listings()
	for i, listing := range listings {
		isSame := func(earlier mcp.Definitions) bool { return reflect.DeepEqual(earlier, listing) }
		if !slices.ContainsFunc(listings[:i], isSame) {
			findings = append(findings, poison.Definitions(listing)...)
		}
	}
	checkReply := poison.Replies(listings[0])
	for _, reply := range s.ran.Replies {
		tool := ""
		if reply.Call != nil {
			tool = reply.Call.Name
		}
		if len(reply.Text) > poison.MaxReply {
			s.skip("instructions in the middle of replies of "+cmp.Or(tool, "the server"), "they are too long")
		}
		for _, f := range checkReply(tool, reply.Text) {
			// The message names the harm, which stays the same when the words vary.
			f.Call, f.Causes = reply.Call, []string{f.Message}
			findings = append(findings, f)
		}
	}
	for i := range findings {
		maskFinding(&findings[i], s.ran.Mask)
	}
	return findings
}

// checkShadowing compares the servers of a client's config, which one model sees together.
func checkShadowing(servers []*server) {
	servers = slices.DeleteFunc(slices.Clone(servers), func(s *server) bool {
		return s.entry.Name == "" || s.entry.Variant != ""
	})
	neighbours := make([]poison.Neighbour, len(servers))
	for i, s := range servers {
		neighbours[i] = poison.Neighbour{Name: s.report.Server, Tools: s.listings()[0].Tools}
	}
	for i, findings := range poison.Across(neighbours) {
		s := servers[i]
		for _, f := range findings {
			f.Location = s.read.Hints.Definition(f.Tool)
			s.report.Findings = append(s.report.Findings, f)
		}
	}
}

// definitionRules are those whose findings are about the text of a definition.
var definitionRules = []string{rules.ToolPoisoning, rules.ToolShadowing, rules.HiddenText}

// definitionDigests identifies the text that a finding is about, so that a waiver or a baseline
// stops covering it when the text changes. A digest also holds the quoted passage, which may
// be in no description. Another version may have quoted another, and so stored one of the others.
func (s *server) definitionDigests(f rules.Finding) (digest string, others []string) {
	if f.Call != nil || !slices.Contains(definitionRules, f.Rule) {
		return "", nil
	}
	described := s.descriptionsOf(f.Tool)
	digestOf := func(evidence ...string) string {
		return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(slices.Concat(evidence, described), "\n"))))
	}
	if len(f.Passages) == 0 {
		return digestOf(f.Evidence...), nil
	}
	// Only a digest that holds the passage now quoted shows that it has not changed.
	quoted := f.Passages[0]
	isDescribed := strings.Contains(singleSpaced(strings.Join(described, " ")), singleSpaced(quoted))
	for _, passage := range f.Passages[1:] {
		if isDescribed || strings.Contains(passage, quoted) {
			others = append(others, digestOf(poison.Quote(passage)))
		}
	}
	return digestOf(f.Evidence...), others
}

// descriptionsOf returns what the run, or else the source, shows of a tool or, with no name, of the server.
func (s *server) descriptionsOf(name string) (texts []string) {
	if s.report.Observed == nil {
		tool := s.read.Hints.Tool(name)
		if tool.Name == "" {
			return nil
		}
		return slices.Concat([]string{tool.Description}, tool.Texts)
	}
	keys := []string{name, policy.PromptKey(name), ""}
	if name == "" {
		keys[2] = policy.InstructionsKey
	}
	for _, key := range keys {
		for _, pin := range s.report.Observed.Pins[key] {
			texts = append(texts, pin.Text)
		}
	}
	return texts
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }
