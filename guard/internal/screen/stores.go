package screen

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/guard/internal/watch"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/secrets/settings"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// This file learns the secrets in the user's files.

const (
	maxSecretFile  = 1 << 20
	maxFilesInADir = 64
)

// CredentialFiles lists the credentials that a policy names. A server that is not
// confined can read what the policy hides as well.
func CredentialFiles(a policy.Access, at policy.Place, confined bool) []string {
	var out []string
	if !confined {
		out = slices.Clone(a.Hidden)
	}
	known := (&policy.Policy{}).Access(policy.Grants{}, at).Hidden
	for _, file := range slices.Concat(a.Read, a.Write) {
		isNamedSo := words.Of(path.Base(file)).Has(secrets.PlainWords + " env key")
		if isNamedSo || slices.ContainsFunc(known, func(dir string) bool { return paths.HoldsOnDisk(dir, file) }) {
			out = append(out, file)
		}
	}
	return out
}

func isStore(name string) bool { return secrets.IsStore(name) && !secrets.IsTemplate(name) }

// Watch learns the .env files and their kin at any depth below the directories, and again at each Refresh.
func (s *Secrets) Watch(dirs []string) (stop func()) {
	s.tree = watch.New(dirs, isStore)
	s.Refresh()
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.tree.Close()
		s.tree = nil
	}
}

// Refresh learns what has been written since the last call.
func (s *Secrets) Refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tree == nil {
		return
	}
	for _, file := range s.tree.Changed() {
		s.learnFile(file)
	}
	if s.tree.IsPartial() {
		s.noticeOnce("there are too many directories to search for .env files: " +
			"the deepest are read only when a call names them")
	}
	s.publish()
}

// learnNamed learns a file that a call names, which may lie where nothing is watched.
func (s *Secrets) learnNamed(file string, bases ...string) {
	if !isStore(filepath.Base(file)) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if filepath.IsAbs(file) {
		bases = []string{""}
	}
	for _, base := range bases {
		s.learnFile(filepath.Join(base, file))
	}
	s.publish()
}

// learnPlace learns a file, or those directly inside a directory.
func (s *Secrets) learnPlace(place string) {
	s.learnFile(place)
	entries, _ := os.ReadDir(place) // Most are files, or absent.
	for _, entry := range entries[:min(len(entries), maxFilesInADir)] {
		s.learnFile(filepath.Join(place, entry.Name()))
	}
}

var colonAssignment = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.]+)[ \t]*:`)

func (s *Secrets) learnFile(file string) {
	name := filepath.Base(file)
	info, err := os.Stat(file)
	if err != nil || strings.HasSuffix(name, "_history") {
		return
	}
	if info.Size() > maxSecretFile && isStore(name) {
		s.noticeOnce(file + " is too large to search for secrets")
	}
	data, _ := textfile.Read(file, maxSecretFile) // What we cannot read, the server cannot read either.
	if secrets.IsDotenv(name) {
		for _, m := range colonAssignment.FindAllSubmatch(data, maxKnownSecrets) {
			s.takesColon[string(m[1])] = true
		}
		for _, v := range settings.Dotenv(string(data)) {
			s.learnVariable(v.Name, v.Value, secrets.MayHoldInFile(v.Name, v.Value))
		}
	}
	for _, secret := range settings.Find(name, string(data)) {
		if secret.Kind != settings.Random {
			s.learnValue(name, secret.Token())
		}
	}
}

func isFile(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Lstat(value)
	return err == nil
}
