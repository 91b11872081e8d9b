package target

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"
)

const maxSettings = 300

// envExamples are the only dotenv files that are ever read.
var envExamples = []string{".env.example", ".env.sample", ".env.template", "env.example", "example.env"}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w{0,127}$`)
	assignment   = regexp.MustCompile(`^(#\s*)?((?:export\s+)?([A-Z][A-Z0-9_]*)\s*=.*)`)
)

// set records a variable, or adds to what is known of it.
func (r *resolver) set(s Setting) {
	i := slices.IndexFunc(r.Settings, func(known Setting) bool { return known.Name == s.Name })
	if i < 0 {
		isSandboxes := s.Name == "PATH" || s.Name == "HOME"
		if variableName.MatchString(s.Name) && len(r.Settings) < maxSettings && !isSandboxes {
			r.Settings = append(r.Settings, s)
		}
		return
	}
	known := &r.Settings[i]
	known.Description = cmp.Or(known.Description, s.Description)
	known.Format = cmp.Or(known.Format, s.Format)
	if known.Example == "" || strings.EqualFold(s.Example, "stdio") {
		known.Example = s.Example
	}
	known.Required = known.Required || s.Required
	known.Secret = known.Secret || s.Secret
}

// readEnvExample reads line by line, to keep the comment above each variable and
// the variables that are commented out.
func (r *resolver) readEnvExample(text string) {
	comment := ""
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		m := assignment.FindStringSubmatch(line)
		if m == nil {
			if note, ok := strings.CutPrefix(line, "#"); ok && len(comment) < 500 {
				comment = strings.TrimSpace(comment + " " + strings.Trim(note, "#=- "))
			} else if !ok {
				comment = ""
			}
			continue
		}
		if _, note, ok := strings.Cut(m[2], " #"); ok {
			comment = strings.TrimSpace(note)
		}
		// The parser would fill a reference from our own environment.
		values, _ := godotenv.Unmarshal(strings.ReplaceAll(m[2], "$", "\x01"))
		example := strings.ReplaceAll(values[m[3]], "\x01", "$")
		required := m[1] == "" && saysRequired(comment)
		r.set(Setting{Name: m[3], Description: comment, Example: example, Required: required})
		comment = ""
	}
}
