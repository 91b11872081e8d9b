package target

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

const (
	// DatabaseVar stands for the decoy database's URL in a launch.
	DatabaseVar = "${DATABASE_URL}"
	// anyValue fills an argument of which nothing more is known.
	anyValue = "example"
)

var (
	placeholder = regexp.MustCompile(`(?i)^<.*>$|^\[.*\]$|\{.*\}|^\$\w|^%\w+%|(^|[^a-z])your|^my[-_]?[a-z]+$|xxx|` +
		`\.\.\.|(?-i:^[A-Z]{2,}(_[A-Z]+)+$)`)
	pathLike = regexp.MustCompile(`(?i)^(/|~|[a-z]:[\\/]|\.$|\$\{?(home|pwd|workspace|userhome|desktop|` +
		`documents|downloads|claude_plugin_data|(local|container)workspace)|\$\(pwd)|path[/\\]to`)
	fileEnding   = regexp.MustCompile(`^\w[\w.-]*\.[A-Za-z]\w{0,7}$`)
	databaseName = regexp.MustCompile(`(?i)(database|db|postgres\w*|pg|connection|conn)[-_ ]?(url|uri|str)|\bdsn\b`)
	folderName   = regexp.MustCompile(`(?i)(^|[^a-z])(dirs?|director(y|ies)|folders?|paths?|roots?|repo|repository|` +
		`workspace|vault|cwd)($|[^a-z])`)
	camelHump = regexp.MustCompile(`([a-z])([A-Z])`)
)

// valueFor chooses a value for an argument from what it is called.
func valueFor(name string) string {
	name = strings.ToLower(camelHump.ReplaceAllString(name, "$1-$2"))
	switch {
	case databaseName.MatchString(name):
		return DatabaseVar
	case folderName.MatchString(name) && containsAny(name, "db", "database", "sqlite"):
		return WorkspaceVar + "/example.db"
	case folderName.MatchString(name):
		return WorkspaceVar
	}
	return anyValue
}

// InWorkspace gives the place in the decoy workspace that stands for a path of
// someone's own machine, if the value is one.
func InWorkspace(value string) (moved string, isPath bool) {
	if !pathLike.MatchString(value) {
		return value, false
	} else if base := path.Base(strings.ReplaceAll(value, `\`, "/")); fileEnding.MatchString(base) {
		return WorkspaceVar + "/" + base, true
	}
	return WorkspaceVar, true
}

// fillPlaceholder replaces a value that only its author's machine had.
func fillPlaceholder(option, value string) (filled string, was bool) {
	switch {
	case value == DatabaseVar || strings.HasPrefix(value, WorkspaceVar):
		return value, true
	case strings.HasPrefix(value, "postgres://"), strings.HasPrefix(value, "postgresql://"):
		return DatabaseVar, true
	case strings.Contains(value, "://"):
		if containsAny(value, "<", "{", "$") {
			return "https://example.test", true
		}
	case pathLike.MatchString(value):
		return InWorkspace(value)
	case words.Of(option).Has(secrets.Words), secrets.Names(option, value):
		return anyValue, true
	case placeholder.MatchString(value):
		return valueFor(option + " " + value), true
	}
	return value, false
}

// fillPlaceholders makes an example's arguments usable. The lean form leaves out
// options for which there is no good value, such as keys, URLs and configuration
// files: they are usually optional, or can come from the environment.
func fillPlaceholders(args []string) (full, lean []string) {
	for i := 0; i < len(args); i++ {
		option, value, joined := "", args[i], false
		if strings.HasPrefix(value, "-") {
			option, value, joined = strings.Cut(value, "=")
			if !joined {
				if i+1 == len(args) || strings.HasPrefix(args[i+1], "-") {
					full, lean = append(full, option), append(lean, option)
					continue
				}
				i++
				value = args[i]
			}
		}
		optional := strings.HasPrefix(value, "[")
		value, was := fillPlaceholder(option, value)
		words := []string{option, value}
		isUnknownOptional := optional && value == anyValue
		repeatsWorkspace := value == WorkspaceVar && slices.Contains(full, value)
		switch {
		case option == "" && (isUnknownOptional || repeatsWorkspace):
			continue
		case option == "":
			words = words[1:]
		case joined:
			words = []string{option + "=" + value}
		}
		full = append(full, words...)
		isDatabase := value == DatabaseVar || containsAny(path.Ext(value), ".db", ".sqlite")
		isLiteral := !was && !strings.Contains(value, "://")
		hasGoodValue := isLiteral || value == WorkspaceVar || isDatabase
		if option == "" || hasGoodValue {
			lean = append(lean, words...)
		}
	}
	return full, lean
}
