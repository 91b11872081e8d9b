package guard

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/guard/internal/screen"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

// This file tells the user's data from what programs run or are configured by.

var (
	systemDir = regexp.MustCompile(`^(/private)?/(etc|usr|s?bin|lib\w*|boot|opt|run|proc|sys|dev|snap|nix|` +
		`var/(lib|spool|log|run|cache)|System|Library|Applications)(/|$)|` +
		`(?i)^[a-z]:/(Windows|Program Files[^/]*|ProgramData)(/|$)`)
	// settingsDir matches, in a path from the home or the root, what is hidden or holds programs' settings.
	settingsDir = regexp.MustCompile(`/\.|^/(bin|AppData|Library/(Application Support|Preferences|Launch\w+))(/|$)`)
	codeFile    = regexp.MustCompile(`(?i)\.((ba|z|fi)?sh|[cm]?[jt]s|py|rb|pl|php|jar|so|dylib|dll|exe|bat|cmd|ps1)$`)
)

// programDirs are the directories on the guard's PATH and on the server's.
func (s *session) programDirs() (dirs []string) {
	search := slices.Concat(filepath.SplitList(os.Getenv("PATH")), filepath.SplitList(s.command.Getenv("PATH")))
	for _, dir := range search {
		if filepath.IsAbs(dir) {
			dirs = append(dirs, screen.Resolve(dir))
		}
	}
	return dirs
}

// affectsPrograms reports whether a change to a path could change what runs outside the guard.
func (s *session) affectsPrograms(file string) bool {
	info, err := os.Stat(file)
	isDir := err == nil && info.IsDir()
	isExecutable := err == nil && info.Mode()&0o111 != 0
	isProgram := !isDir && (isExecutable || codeFile.MatchString(file))
	isOnPath := slices.ContainsFunc(s.programDirs(), func(dir string) bool { return paths.Holds(dir, file) })
	config := os.Getenv("XDG_CONFIG_HOME")
	isConfig := filepath.IsAbs(config) && paths.Holds(screen.Resolve(config), file)
	isInHome := s.place.Home != "" && paths.Holds(s.place.Home, file)
	if isInHome && s.place.Home != "/" {
		file = strings.TrimPrefix(file, s.place.Home)
	} else if systemDir.MatchString(filepath.ToSlash(file)) {
		return true
	}
	isSettings := isConfig || settingsDir.MatchString(filepath.ToSlash(file))
	return isProgram || isOnPath || isSettings
}

// freezeStartUpFiles keeps the server from changing what its next start, or another program, depends on.
func (s *session) freezeStartUpFiles() {
	frozen := slices.Clone(s.command.EnvFiles)
	// The server's own process loads these.
	for _, file := range launcher.Loaded(s.command) {
		frozen = append(frozen, file)
		s.access.Read = append(s.access.Read, filepath.ToSlash(screen.Resolve(file)))
	}
	for _, dir := range s.programDirs() {
		if slices.ContainsFunc(s.named, func(named string) bool { return paths.Holds(named, dir) }) {
			frozen = append(frozen, dir)
		}
	}
	for _, file := range frozen {
		s.access.Frozen = append(s.access.Frozen, filepath.ToSlash(file), filepath.ToSlash(screen.Resolve(file)))
	}
}
