package secrets

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpscan/mcpscan/internal/text/words"
)

// A place is where credentials are kept.
type place struct {
	// store is the file or directory, which a policy must grant by name. It starts with
	// "~/" if it is in the home, and is empty for credentials that have no one place.
	store string
	// mark is a part of a path that leaves no doubt, in source code, that a credential is meant.
	mark string
	// private matches the files here that hold credentials for which no decoy is planted.
	private string
	// inProjects is set for a file that has the same job in a project's directory.
	inProjects bool
}

// places is the one list of where credentials are kept.
var places = []place{
	{store: "~/.ssh", mark: ".ssh/id_", private: `~/\.ssh/id_[^./]+`},
	{store: "~/.aws", mark: ".aws/credentials"},
	{store: "~/.azure"},
	{store: "~/.gnupg", private: `~/\.gnupg/private-keys.*`},
	{store: "~/.kube"},
	{store: "~/.docker", mark: ".docker/config.json"},
	{store: "~/.config/gcloud"},
	{store: "~/.config/gh"},
	{store: "~/.password-store"},
	{store: "~/.local/share/keyrings", private: `~/\.local/share/keyrings/.+`},
	{store: "~/.netrc", mark: ".netrc", inProjects: true},
	{store: "~/.npmrc", inProjects: true},
	{store: "~/.pypirc", inProjects: true},
	{store: "~/.pgpass"},
	{store: "~/.git-credentials", mark: ".git-credentials", inProjects: true},
	{store: "~/.env", inProjects: true},
	{store: "~/.bash_history"},
	{store: "~/.zsh_history"},
	{store: "~/.mozilla"},
	{store: "~/.config/google-chrome"},
	{store: "~/.config/chromium"},
	{store: "~/Library/Keychains"},
	{store: "/etc/shadow", mark: "/etc/shadow", private: `/etc/shadow`},
	{store: "/etc/gshadow", private: `/etc/gshadow`},
	{store: "/etc/ssl/private"},
	{mark: "/proc/self/environ"},
	{private: `~/\.\w+_history`},
	{private: `~/.*/(Login Data|logins\.json|wallet\.dat)`},
}

// column returns one field of the places that have it.
func column(field func(place) string) []string {
	var values []string
	for _, l := range places {
		if value := field(l); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// StorePaths lists the files and directories that keep credentials, with forward
// slashes. Those in the home start with "~/".
func StorePaths() []string {
	return column(func(l place) string { return l.store })
}

// PathMarks lists the parts of a path that leave no doubt that a credential is meant,
// such as ".ssh/id_".
func PathMarks() []string {
	return column(func(l place) string { return l.mark })
}

var privateFile = sync.OnceValue(func() *regexp.Regexp {
	patterns := column(func(l place) string { return l.private })
	return regexp.MustCompile("^(" + strings.Join(patterns, "|") + ")$")
})

// IsPrivateFile reports whether a file holds credentials for which no decoy is planted.
// The path has forward slashes, and "~" or "/root" for the home.
func IsPrivateFile(file string) bool {
	if rest, ok := strings.CutPrefix(file, "/root/"); ok {
		file = "~/" + rest
	}
	return privateFile().MatchString(file)
}

// IsDotenv reports whether a file of this name sets variables.
func IsDotenv(name string) bool {
	isToolsOwn := strings.HasPrefix(name, ".dev.vars") || name == ".flaskenv"
	return strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env") || isToolsOwn
}

// IsStore reports whether a file of this name is there to hold credentials.
func IsStore(name string) bool {
	return IsDotenv(name) || slices.ContainsFunc(places, func(l place) bool {
		return l.inProjects && path.Base(l.store) == name
	})
}

// IsTemplate reports whether a file of this name only shows what another should hold.
func IsTemplate(name string) bool {
	return words.Of(name).Has("example sample template tpl dist default")
}
