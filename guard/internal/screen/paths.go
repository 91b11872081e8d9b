package screen

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

const (
	maxLinks = 40
	// maxPath is more than any system opens.
	maxPath = 32 << 10
)

// Resolve follows an absolute path as the kernel does. It need not exist, and a
// link that leads nowhere is followed too.
func Resolve(file string) string {
	if !strings.Contains(file, "..") && linkless(file) {
		return filepath.Clean(file)
	}
	const separator = string(filepath.Separator)
	volume := filepath.VolumeName(file)
	done, rest := volume+separator, filepath.FromSlash(file[len(volume):])
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		next := filepath.Join(done, name)
		mayBeLink := name != "" && name != "." && name != ".."
		if mayBeLink && links < maxLinks {
			if target, err := os.Readlink(next); err == nil {
				volume := filepath.VolumeName(target)
				links++
				if filepath.IsAbs(target) {
					done = volume + separator
				}
				rest = target[len(volume):] + separator + rest
				continue
			}
		}
		done = next
	}
	return done
}

// unescape undoes percent escapes, and leaves a stray percent sign alone.
func unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	var out []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '%' && i+2 < len(text) {
			if n, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, i = byte(n), i+2
			}
		}
		out = append(out, c)
	}
	return string(out)
}

// homeSpellings are the ways to write the home directory at the start of a path.
var homeSpellings = []string{"~", "$HOME", "${HOME}", "%USERPROFILE%"}

func isFileURL(text string) bool { return len(text) > 5 && strings.EqualFold(text[:5], "file:") }

// pathOfFileURL drops the scheme, the host, and the slash before a Windows drive.
func pathOfFileURL(url string) string {
	file := url[len("file:"):]
	if strings.HasPrefix(file, "//") && !strings.HasPrefix(file, "//.") {
		_, file, _ = strings.Cut(file[2:], "/")
		file = "/" + file
	} else {
		file = strings.TrimPrefix(file, "//")
	}
	if len(file) > 1 && filepath.VolumeName(file[1:]) != "" {
		return file[1:]
	}
	return file
}

// spellings returns each path that a server might take the text for.
func spellings(text, home string) []string {
	var out []string
	for range 4 {
		file, _, _ := strings.Cut(strings.TrimSpace(text), "\x00")
		if isFileURL(file) {
			file = pathOfFileURL(file)
		}
		for _, one := range []string{file, strings.ReplaceAll(file, `\`, "/")} {
			switch first, rest, nested := strings.Cut(one, "/"); {
			case slices.Contains(homeSpellings, first):
				one = home + "/" + rest
			case first == "~root":
				one = "/root/" + rest
			case nested && strings.HasPrefix(first, "~"):
				one = filepath.Dir(home) + "/" + first[1:] + "/" + rest
			}
			if !slices.Contains(out, one) {
				out = append(out, one)
			}
		}
		decoded := unescape(text)
		if decoded == text {
			break
		}
		text = decoded
	}
	return out
}

// climbs reports whether a relative path leaves the directory that it starts from.
func climbs(text string) bool {
	return strings.ContainsAny(text, ".%") && slices.ContainsFunc(spellings(text, "/"), leaves)
}

func leaves(file string) bool {
	file = filepath.ToSlash(filepath.Clean(file))
	return file == ".." || strings.HasPrefix(file, "../")
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// path judges a path against the tool's grants. One that is doubtful may be no
// local path at all, and counts only where it leads to a file.
func (t *Tool) path(text string, write, doubtful bool) Violation {
	if len(text) > maxPath {
		return Violation{audit.Malformed, "a path longer than 32 KiB"}
	}
	// A tool that reaches a service and no files takes that service's paths.
	fileless := len(t.access.Read)+len(t.access.Write) == 0
	remote := fileless && len(t.access.Hosts) > 0
	write, doubtful = write && !remote, doubtful || fileless && !write
	for _, file := range spellings(text, t.Place.Home) {
		t.Secrets.learnNamed(file, t.Place.Workspace, t.Dir)
		var refused string
		if filepath.IsAbs(file) || strings.HasPrefix(file, "/") {
			refused = t.refuses(file, write)
			isServicePath := refused != "" && remote && !t.guarded(refused, false)
			isNoFile := refused != "" && doubtful && !exists(refused)
			if isServicePath || isNoFile {
				refused = ""
			}
		} else {
			refused = t.refusesRelative(file, write, remote)
		}
		if refused != "" && write {
			return Violation{audit.FileWrite, t.Place.Portable(refused)}
		} else if refused != "" {
			return Violation{audit.FileRead, t.Place.Portable(refused)}
		}
	}
	return Violation{}
}

// refuses returns where an absolute path leads, if that is not granted. Some
// servers drop ".." before they follow links and some after.
func (t *Tool) refuses(file string, write bool) string {
	forms := []string{file}
	if strings.Contains(file, "..") {
		forms = append(forms, filepath.Clean(file))
	}
	for _, form := range forms {
		if target := filepath.ToSlash(Resolve(form)); !t.allows(target, write) {
			return target
		}
	}
	return ""
}

func (t *Tool) allows(file string, write bool) bool {
	if slices.Contains(t.Shielded, filepath.FromSlash(file)) {
		return false
	}
	if write {
		return t.access.Writes(file)
	}
	if t.access.Reads(file) {
		return true
	}
	// A tool may be pointed at the part of the workspace that holds what it is granted.
	if !paths.HoldsOnDisk(t.Place.Workspace, file) || t.guarded(file, false) {
		return false
	}
	holds := func(granted string) bool { return paths.HoldsOnDisk(file, granted) }
	return slices.ContainsFunc(t.access.Read, holds) || slices.ContainsFunc(t.access.Write, holds)
}

// guarded reports whether a file is a credential, the guard's own or, for a write,
// one that makes something run later.
func (t *Tool) guarded(file string, write bool) bool {
	holds := func(dir string) bool { return paths.HoldsOnDisk(dir, file) }
	if slices.ContainsFunc(t.access.Hidden, holds) || slices.ContainsFunc(t.Shielded, holds) {
		return true
	}
	return write && slices.ContainsFunc(t.access.Frozen, holds)
}

// refusesRelative tries each directory that the server may start from.
func (t *Tool) refusesRelative(file string, write, remote bool) string {
	var bases []string
	for _, base := range slices.Concat([]string{t.Place.Workspace, t.Dir}, t.access.Write, t.access.Read) {
		base = filepath.FromSlash(base)
		if base != "" && !slices.Contains(bases, base) {
			bases = append(bases, base)
		}
	}
	// meant is a file outside the grants, unless the path fits one inside as well.
	var meant string
	fits := remote || len(t.access.Read)+len(t.access.Write) == 0
	for i, base := range bases {
		refused := t.refuses(base+"/"+file, write)
		if refused == "" {
			fits = fits || write || exists(filepath.Join(base, file))
			continue
		}
		isLikeliestBase := i == 0
		climbsOut := leaves(file) && (isLikeliestBase || exists(refused))
		linksOut := !leaves(file) && !remote && !paths.HoldsOnDisk(base, refused)
		wouldCreate := write && isLikeliestBase
		wouldFind := !remote && exists(refused)
		reachesGuarded := t.guarded(refused, write) && (wouldCreate || wouldFind)
		switch {
		case climbsOut, linksOut, reachesGuarded:
			return refused
		case meant == "" && (write || exists(refused)):
			meant = refused
		}
	}
	if fits {
		return ""
	}
	return meant
}
