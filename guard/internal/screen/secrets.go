package screen

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mcpscan/mcpscan/internal/decoy"
	"github.com/mcpscan/mcpscan/internal/hardcoded"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/provenance"
	"github.com/mcpscan/mcpscan/internal/safe"
	"github.com/mcpscan/mcpscan/internal/secrets/settings"
	"github.com/mcpscan/mcpscan/internal/textfile"
	"github.com/mcpscan/mcpscan/internal/words"
)

const (
	shortestSecret  = 8
	maxSecretFile   = 64 << 10
	maxFilesInADir  = 64
	maxKnownSecrets = 1024
)

// Secrets finds credentials in text. It is safe for concurrent use.
type Secrets struct {
	// Notice, if set, is told once of each way in which a text was too much to search.
	Notice func(text string)

	matcher *provenance.Matcher
	names   []string
	noticed sync.Map
}

// NewSecrets learns the credentials among the variables, and those in the files
// and directly inside the directories.
func NewSecrets(environ, files []string) *Secrets {
	s := &Secrets{}
	var values []string
	add := func(name, value string) {
		// A plain word, a path or a reference would be found in honest text.
		telling := len(value) >= 2*shortestSecret || len(value) >= shortestSecret && strings.ContainsAny(value, "0123456789")
		if telling && len(values) < maxKnownSecrets && !strings.HasPrefix(value, "${") && !isFile(value) && !slices.Contains(values, value) {
			values, s.names = append(values, value), append(s.names, safe.Clip(name, 60))
		}
	}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if u, err := url.Parse(value); err == nil && u.User != nil {
			password, _ := u.User.Password()
			add(name, password)
		} else if decoy.IsSecret(name, value) || hardcoded.Redact(value, label) != value {
			add(name, value)
		}
	}
	for _, place := range files {
		inside := []string{place}
		entries, _ := os.ReadDir(place) // most are files, or absent
		for _, entry := range entries[:min(len(entries), maxFilesInADir)] {
			inside = append(inside, filepath.Join(place, entry.Name()))
		}
		for _, file := range inside {
			if data, err := textfile.Read(file, maxSecretFile); err == nil && !strings.HasSuffix(file, "_history") {
				for _, secret := range settings.Find(file, string(data)) {
					add(filepath.Base(file), secret.Token())
				}
			}
		}
	}
	s.matcher = provenance.New(values)
	return s
}

func isFile(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Lstat(value)
	return err == nil
}

// CredentialFiles lists where a server could find credentials. One that is not
// confined can read what the policy hides as well.
func CredentialFiles(a policy.Access, at policy.Place, confined bool) []string {
	var out []string
	if !confined {
		out = slices.Clone(a.Hidden)
	}
	known := (&policy.Policy{}).Access(policy.Grants{}, at).Hidden
	for _, file := range slices.Concat(a.Read, a.Write) {
		if words.Of(path.Base(file)).Has("env credential secret token key") || slices.ContainsFunc(known, func(dir string) bool { return within(file, dir) }) {
			out = append(out, file)
		}
	}
	for _, dir := range []string{at.Workspace, at.Project} {
		entries, _ := os.ReadDir(dir) // there may be none
		for _, entry := range entries {
			if name := entry.Name(); holdsCredentials(name) && !entry.IsDir() {
				out = append(out, filepath.Join(dir, name))
			}
		}
	}
	return out
}

func holdsCredentials(name string) bool {
	settings := strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env")
	return settings && !words.Of(name).Has("example sample template dist default") ||
		slices.Contains([]string{".envrc", ".dev.vars", ".npmrc", ".netrc", ".pypirc", ".git-credentials"}, name)
}

const labelStart = "[redacted by mcpscan: "

func label(name string) string { return labelStart + name + "]" }

func (s *Secrets) redactKnown(text string) string {
	if len(s.names) == 0 || len(text) < shortestSecret {
		return text
	}
	redacted, limits := s.matcher.Redact(text, func(i int) string { return label(s.names[i]) })
	if limits != 0 && s.Notice != nil {
		if _, told := s.noticed.LoadOrStore(limits, true); !told {
			s.Notice("part of a message was not searched for encoded secrets: " + limits.String())
		}
	}
	return redacted
}

// Redact replaces each credential with a label that names it.
func (s *Secrets) Redact(text string) string { return s.redactKnown(hardcoded.Redact(text, label)) }
