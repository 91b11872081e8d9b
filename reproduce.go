package mcpscan

import (
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// reproduce writes the shell line that shows a confirmed finding again.
func (s *server) reproduce(f rules.Finding) string {
	if f.Confidence != rules.Confirmed {
		return ""
	}
	line := []string{"scan", s.Target}
	if c := f.Call; s.isShownByOneCall(f) {
		line = []string{"call", s.Target, toolOperand(c.Name), string(c.Arguments)}
		if c.Prepared {
			line = append(line, "--prepare")
		}
		if c.Outage != "" {
			line = append(line, "--outage", c.Outage)
		}
	}
	if s.Policy != "" && f.Rule == rules.CapabilityViolation {
		line = append(line, "--policy", s.Policy)
	}
	return s.shellLine(line...)
}

// isShownByOneCall reports whether the call command can show the finding again. It gets the usual
// replies, and goes to the usual launch or else to the first mode that offers its tool.
func (s *server) isShownByOneCall(f rules.Finding) bool {
	switch {
	case f.Call == nil, f.Call.Method == trace.MethodRun, f.Call.Reply != "":
		return false
	case f.Rule == rules.UnlistedTool:
		return f.Mode == ""
	}
	return f.Mode == s.ran.Modes[f.Tool] || f.Tool == ""
}

// toolOperand writes a name as a JSON string if it would pass for a flag, or not survive being printed.
func toolOperand(name string) string {
	if !strings.HasPrefix(name, "-") && !strings.HasPrefix(name, `"`) && safe.Line(name) == name {
		return name
	}
	var quoted strings.Builder
	_ = safe.WriteJSON(&quoted, name) // A string is always written.
	return strings.TrimSpace(quoted.String())
}

// shellLine writes an mcpscan command that runs the server as this scan did.
func (s *server) shellLine(words ...string) string {
	line := append([]string{"mcpscan"}, words...)
	if s.entry.Name != "" {
		line = append(line, "--server", s.entry.Name)
	}
	if s.Config != "" {
		line = append(line, "--config", s.Config)
	}
	if s.Engine != autoEngine {
		line = append(line, "--engine", s.Engine)
	}
	if s.Image != "" {
		line = append(line, "--image", s.Image)
	}
	if s.StartTimeout != 0 {
		line = append(line, "--start-timeout", s.StartTimeout.String())
	}
	if s.CallTimeout != 0 {
		line = append(line, "--call-timeout", s.CallTimeout.String())
	}
	for _, pair := range s.Env {
		// A decoy does as well as the user's own secret, which must not be printed.
		name, value, _ := strings.Cut(pair, "=")
		if decoy.IsSecret(name, value) || s.ran.Mask(value) != value {
			pair = name + "=" + decoy.Invented
		}
		line = append(line, "--env", pair)
	}
	if len(s.Command) > 0 {
		command, _ := decoy.Conceal(s.Command)
		line = append(line, "--")
		line = append(line, command...)
	}
	for i, word := range line {
		line[i] = quoteForShell(word)
	}
	return strings.Join(line, " ")
}

// quoteForShell uses single quotes, since backslashes before every brace are hard to read.
func quoteForShell(word string) string {
	if shellquote.Join(word) == word {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
