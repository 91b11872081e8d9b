package target

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

const (
	maxManifest = 2 << 20
	maxEntries  = 5000
)

// resolved returns path without symlinks, or "" if it leads nowhere.
func resolved(path string) string {
	p, err := filepath.EvalSymlinks(path)
	if err != nil {
		return ""
	}
	return p
}

func isFile(parts ...string) bool {
	info, err := os.Stat(filepath.Join(parts...))
	return err == nil && info.Mode().IsRegular()
}

func isDir(parts ...string) bool {
	info, err := os.Stat(filepath.Join(parts...))
	return err == nil && info.IsDir()
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	return info.Mode()&0o111 != 0 || filepath.Ext(path) == ".exe"
}

func hasAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return isFile(dir, name) })
}

// fileIn returns the real path of a regular file, or "" if that is not in root.
func fileIn(root, path string) string {
	if p := resolved(path); paths.Holds(root, p) && isFile(p) {
		return p
	}
	return ""
}

// readIn reads a file unless a symlink takes it out of root or makes it a real
// dotenv file. What cannot be read counts as absent.
func readIn(root, path string) []byte {
	p := fileIn(root, path)
	if name := filepath.Base(p); p == "" || strings.HasPrefix(name, ".env") && !slices.Contains(envExamples, name) {
		return nil
	}
	data, _ := textfile.Read(p, maxManifest)
	return data
}

// readAt reads a file of dir that no symlink takes out of dir.
func readAt(dir, name string) []byte { return readIn(resolved(dir), filepath.Join(dir, name)) }

// head returns the first bytes of a regular file.
func head(path string) string {
	if !isFile(path) {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = f.Close() }()
	data, _ := io.ReadAll(io.LimitReader(f, 512))
	return string(data)
}

// entries lists the start of a directory, sorted.
func entries(dir string) []os.DirEntry {
	if !isDir(dir) {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	list, _ := f.ReadDir(maxEntries)
	slices.SortFunc(list, func(a, b os.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return list
}

// matching expands patterns, one for each level below dir. Unlike a glob it does
// not read dir's own name as a pattern.
func matching(dir string, patterns ...string) []string {
	if len(patterns) == 0 {
		return []string{dir}
	}
	var found []string
	for _, e := range entries(dir) {
		if ok, _ := filepath.Match(patterns[0], e.Name()); ok && len(found) < maxEntries {
			found = append(found, matching(filepath.Join(dir, e.Name()), patterns[1:]...)...)
		}
	}
	return found
}

// sourceDirs lists root and the directories under it that may hold its own
// programs, shallowest first. It follows no symlink.
func sourceDirs(root string, depth int) []string {
	const maxDirs = 1000
	skipped := []string{"node_modules", "vendor", "testdata", "test", "tests", "docs", "site-packages", "__pycache__"}
	all, level := []string{root}, []string{root}
	for range depth {
		start := len(all)
		for _, dir := range level {
			for _, e := range entries(dir) {
				name := e.Name()
				if !e.IsDir() || len(all) >= maxDirs {
					continue
				}
				if name[0] != '.' && !slices.Contains(skipped, name) && !isFile(dir, name, "pyvenv.cfg") {
					all = append(all, filepath.Join(dir, name))
				}
			}
		}
		level = all[start:]
	}
	return all
}

// ancestors lists dir and the directories above it, nearest first.
func ancestors(dir string) []string {
	all := []string{dir}
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		all = append(all, parent)
	}
	return all
}

// enclosing is ancestors up to the first that is too broad to be a project.
func enclosing(dir string) []string {
	all := ancestors(dir)
	if i := slices.IndexFunc(all, isBroad); i >= 0 {
		return all[:i]
	}
	return all
}

// nearest returns the closest enclosing directory with one of the files, or "".
func nearest(dir string, names ...string) string {
	for _, d := range enclosing(dir) {
		if hasAny(d, names...) {
			return d
		}
	}
	return ""
}

// outermost returns the highest of dir and its ancestors with one of the names.
func outermost(dir string, names ...string) string {
	for _, d := range slices.Backward(ancestors(dir)) {
		if slices.Contains(names, filepath.Base(d)) {
			return d
		}
	}
	return ""
}

func homeDir() string {
	home, _ := os.UserHomeDir()
	if p := resolved(home); home != "" && p != "" {
		return p
	}
	return home
}

// isBroad reports whether a directory holds much besides one project or runtime.
func isBroad(dir string) bool {
	home := homeDir()
	if filepath.Dir(dir) == dir || paths.Holds(dir, home) || dir == resolved(os.TempDir()) {
		return true
	}
	if rel, err := filepath.Rel(home, dir); err == nil {
		rel = filepath.ToSlash(rel)
		if slices.Contains(broadInHome, rel) || slices.Contains(secrets.StorePaths(), "~/"+rel) {
			return true
		}
	}
	parent := filepath.Dir(dir)
	return parent == "/home" || parent == "/Users" || slices.Contains(broadInSystem, dir)
}

var (
	broadInHome = []string{
		".local", ".local/share", ".local/lib", ".local/state", ".config", ".cache",
		"Desktop", "Documents", "Downloads", "Library",
	}
	broadInSystem = []string{
		"/bin", "/dev", "/etc", "/home", "/lib", "/media", "/mnt", "/opt", "/proc", "/root", "/run", "/srv", "/sys",
		"/tmp", "/usr", "/usr/lib", "/usr/local", "/usr/local/lib", "/var", "/var/lib", "/var/tmp", "/Users",
		"/private/tmp",
	}
)

// isSystem reports whether every sandbox has the path already.
func isSystem(path string) bool {
	roots := []string{"/usr", "/bin", "/sbin", "/lib", "/lib64"}
	return slices.ContainsFunc(roots, func(root string) bool { return paths.Holds(root, path) })
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(p string) bool { return strings.Contains(s, p) })
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if item != "" && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
