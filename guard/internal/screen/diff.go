package screen

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/secrets/settings"
)

// This file redacts the diff of a .env file, whose old values may be on no disk to learn them from.

var (
	// hunkStart captures the numbers of old and new lines, and the earlier line that git quotes.
	hunkStart  = regexp.MustCompile(`^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@ ?(.*)`)
	assignment = regexp.MustCompile(`^([#\s]*(?:export\s+)?([\w.-]+)\s*[=:][ \t]*)(.*)`)
)

// dotenvDiff follows a unified diff line by line.
type dotenvDiff struct {
	isDotenv bool
	// oldLines and newLines are what is left of the hunk.
	oldLines, newLines int
}

func redactDotenvDiffs(text string) string {
	if !strings.Contains(text, "\n@@ -") {
		return text
	}
	var d dotenvDiff
	var out strings.Builder
	for line := range strings.Lines(text) {
		content := strings.TrimRight(line, "\r\n")
		out.WriteString(d.redact(content))
		out.WriteString(line[len(content):])
	}
	return out.String()
}

func (d *dotenvDiff) redact(line string) string {
	isInHunk := d.oldLines > 0 || d.newLines > 0
	switch {
	case isInHunk && line != "" && strings.Contains(" +-", line[:1]):
		if line[0] != '+' {
			d.oldLines--
		}
		if line[0] != '-' {
			d.newLines--
		}
		return line[:1] + redactDotenvLine(line[1:])
	case strings.HasPrefix(line, "--- "):
		d.isDotenv = namesDotenv(line)
	case strings.HasPrefix(line, "+++ "):
		d.isDotenv = d.isDotenv || namesDotenv(line)
	case d.isDotenv && hunkStart.MatchString(line):
		m := hunkStart.FindStringSubmatch(line)
		d.oldLines, d.newLines = lineCount(m[1]), lineCount(m[2])
		return strings.TrimSuffix(line, m[3]) + redactDotenvLine(m[3])
	case !strings.HasPrefix(line, `\`) && line != "":
		d.oldLines, d.newLines = 0, 0
	}
	return line
}

func lineCount(written string) int {
	if n, err := strconv.Atoi(written); err == nil {
		return n
	}
	return 1
}

func namesDotenv(header string) bool {
	file, _, _ := strings.Cut(header[len("--- "):], "\t")
	name := path.Base(strings.Trim(file, `"`))
	return secrets.IsDotenv(name) && isStore(name)
}

func redactDotenvLine(line string) string {
	m := assignment.FindStringSubmatch(line)
	isComment := strings.HasPrefix(strings.TrimSpace(line), "#")
	if m == nil || secrets.LooksRandom(m[2]) {
		// It may go on with a value that spans lines.
		if !isComment && !secrets.IsReadable(line) && !strings.ContainsAny(line, " \t") {
			return label(".env")
		}
		return line
	}
	start, name, value := m[1], m[2], strings.Trim(m[3], `"'`)
	if parsed := settings.Dotenv("NAME=" + m[3]); len(parsed) > 0 {
		value = parsed[0].Value
	}
	if secrets.MayHoldInFile(name, value) && !isFile(value) {
		return start + label(shortName(name))
	}
	return line
}
