package gitignore

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

var excludesFile = regexp.MustCompile(`(?im)^\s*excludesfile\s*=\s*"?([^"\r\n]*[^"\s])`)

// Local returns the rules that hold for the checkout at dir and are not committed:
// the user's own, and those of .git/info/exclude. It returns none if dir is no checkout.
func Local(dir string) Rules {
	gitDir := filepath.Join(dir, ".git")
	if _, err := os.Lstat(gitDir); err != nil {
		return nil
	}
	// A submodule or a worktree points to its git directory, and a worktree's points to the main one.
	gitDir = follow(gitDir, dir, gitDir)
	gitDir = follow(filepath.Join(gitDir, "commondir"), gitDir, gitDir)
	return slices.Concat(read(usersFile(), dir), read(filepath.Join(gitDir, "info", "exclude"), dir))
}

// follow returns the path that a file holds, relative to base, or else the fallback.
func follow(file, base, fallback string) string {
	text, err := textfile.Read(file, maxFileSize)
	if err != nil {
		return fallback
	}
	path := strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:"))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// usersFile is the file that core.excludesFile names, or its default.
func usersFile() string {
	home, _ := os.UserHomeDir() // Without a home there is no such file.
	settings := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	for _, config := range []string{filepath.Join(home, ".gitconfig"), filepath.Join(settings, "config")} {
		text, _ := textfile.Read(config, maxFileSize) // Most users have only one of the two.
		m := excludesFile.FindSubmatch(text)
		if m == nil {
			continue
		}
		if rest, inHome := strings.CutPrefix(string(m[1]), "~/"); inHome {
			return filepath.Join(home, rest)
		}
		return string(m[1])
	}
	return filepath.Join(settings, "ignore")
}
