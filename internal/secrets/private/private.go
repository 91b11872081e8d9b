// Package private finds the secrets that a developer keeps beside a project: those in
// the files of settings and keys that git ignores.
package private

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpscan/mcpscan/internal/files/gitignore"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/secrets/settings"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

const (
	maxFileSize  = 1 << 20
	maxTotalSize = 32 << 20
	// A large file is data more often than settings, so those have a smaller total.
	largeFileSize = 64 << 10
	maxLargeTotal = 4 << 20
	maxDirs       = 50_000
)

// File is an ignored file that holds secrets.
type File struct {
	// Path is absolute, and Name is relative to the project.
	Path, Name string
	Mode       fs.FileMode
	// Text is empty for a store of keys that is not text.
	Text    string
	Secrets []settings.Secret
}

// Files are those of one project.
type Files struct {
	List []File
	// Unsearched names the ignored settings that were left as they are, for their size.
	Unsearched []string
}

// directory is one that is yet to be listed.
type directory struct {
	path  string
	rules gitignore.Rules
	// ignored is set under an ignored directory, and built under a build's output.
	ignored, built bool
}

type finder struct {
	Files
	root  string
	total int
	// known holds the values of the secrets that have been found outside a build's output.
	known map[string]bool
}

// Find searches the project at root. Ignore files count from the top of its repository down.
func Find(root, repository string) Files {
	f := &finder{root: root, known: map[string]bool{}}
	// The nearest files come first, so that the limits fall on generated ones.
	queue := []directory{{path: root, rules: rulesAbove(root, repository)}}
	for i := 0; i < min(len(queue), maxDirs); i++ {
		queue = append(queue, f.list(queue[i])...)
	}
	return f.Files
}

// rulesAbove returns none if they ignore the whole project, which is then no part of that repository.
func rulesAbove(root, repository string) (rules gitignore.Rules) {
	if root == repository || !paths.Holds(repository, root) {
		return nil
	}
	parent := filepath.Dir(root)
	rules = slices.Concat(rulesAbove(parent, repository), gitignore.Local(parent), gitignore.In(parent))
	if _, ignored := rules.Match(root, true); ignored {
		return nil
	}
	return rules
}

// list takes a directory's files, and returns its directories.
func (f *finder) list(dir directory) (below []directory) {
	entries, _ := os.ReadDir(dir.path) // What we cannot list, the server cannot list either.
	if dir.path != f.root && slices.ContainsFunc(entries, marksInstalled) {
		return nil
	}
	rules := slices.Concat(dir.rules, gitignore.Local(dir.path), gitignore.In(dir.path))
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(dir.path, name)
		isIgnored := func() bool {
			_, matches := rules.Match(path, entry.IsDir())
			return dir.ignored || matches
		}
		switch {
		case entry.IsDir() && (slices.Contains(dependencyDirs, name) || secrets.IsStore(name)):
		case entry.IsDir():
			below = append(below, directory{path, rules, isIgnored(), dir.built || slices.Contains(buildDirs, name)})
		case mayHoldSecrets(path, dir.built) && isIgnored():
			f.read(path, dir.built)
		case !dir.ignored && !dir.built && isIgnored():
			f.read(path, mayBeOutput(name))
		}
	}
	return below
}

func (f *finder) read(link string, built bool) {
	// Nothing outside the project is shown to the server.
	path, err := filepath.EvalSymlinks(link)
	isKnown := func(have File) bool { return have.Path == path }
	if err != nil || !paths.Holds(f.root, path) || slices.ContainsFunc(f.List, isKnown) {
		return
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	name, _ := filepath.Rel(f.root, link) // It lies under the root.
	file := File{Path: path, Name: filepath.ToSlash(name), Mode: info.Mode().Perm()}
	isPastLarge := info.Size() > largeFileSize && f.total > maxLargeTotal
	if info.Size() > maxFileSize || f.total > maxTotalSize || isPastLarge {
		if !built && mayHoldSecrets(link, false) {
			f.Unsearched = append(f.Unsearched, file.Name)
		}
		return
	}
	text, _ := textfile.Read(path, maxFileSize) // What we cannot read, the server cannot read either.
	f.total += len(text)
	if bytes.IndexByte(text, 0) >= 0 {
		if isKeyStore(link) {
			f.List = append(f.List, file)
		}
		return
	}
	file.Text = string(text)
	file.Secrets = settings.Find(filepath.Base(link), file.Text)
	if built {
		file.Secrets = slices.DeleteFunc(file.Secrets, f.mayBeGenerated)
	}
	for _, s := range file.Secrets {
		f.known[s.Value] = true
	}
	if len(file.Secrets) > 0 {
		f.List = append(f.List, file)
	}
}

// mayBeGenerated reports whether a secret in a build's output could be a label, an example or a hash.
func (f *finder) mayBeGenerated(s settings.Secret) bool {
	isKey := s.Kind < settings.Named || s.Kind == settings.Named && secrets.LooksRandom(s.Value)
	return !isKey && !f.known[s.Value]
}
