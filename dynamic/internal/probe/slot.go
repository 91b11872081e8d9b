package probe

import (
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Slot is an argument to probe.
type Slot struct {
	Meaning args.Meaning
	// Value is what the argument holds in an ordinary call.
	Value string
	// Workspace and Dir are the decoy workspace and the server's working directory.
	Workspace, Dir string
	// Languages are those whose code the server could evaluate by itself.
	Languages []string
	// Name and Description are the argument's, and About holds the name and the description of its tool.
	Name, Description, About string
	// Read is what reading found of the tool.
	Read hint.Tool
	// Reply is set when the value goes into a service's reply, and not into an argument.
	Reply trace.ReplyPart
}

// IsDir reports whether the ordinary value names a directory.
func (s Slot) IsDir() bool {
	looksLikeDir := s.Value == s.Workspace || path.Ext(s.Value) == "" || s.Value == "."
	return s.Meaning.IsPath() && looksLikeDir
}

// IsNew reports whether the ordinary value names something that is not there yet.
func (s Slot) IsNew() bool { return strings.HasPrefix(path.Base(s.Value), args.Fresh) }

var fileName = regexp.MustCompile(`^[\w/-]+\.[a-z]\w{0,4}$`)

// Extension is that of the ordinary value, if it names a file. Probes keep it, since tools check it.
func (s Slot) Extension() string {
	namesFile := s.Meaning.IsPath() || s.Meaning != args.Host && fileName.MatchString(s.Value)
	if s.IsDir() || !namesFile {
		return ""
	}
	return path.Ext(s.Value)
}

// Beside returns a path like the ordinary one under another name, and the files
// that make it as real as the ordinary one is.
func (s Slot) Beside(name string) (value string, files []decoy.File) {
	value = name + s.Extension()
	absolute := s.Workspace + "/" + value
	if path.IsAbs(s.Value) {
		value = absolute
	}
	if s.IsNew() {
		return value, nil
	}
	return value, s.Entry(absolute)
}

// Entry makes a file or a directory, whichever the argument names. Like the workspace, a directory is a repository.
func (s Slot) Entry(at string) []decoy.File {
	if s.IsDir() {
		return append(MarkerDir(at), decoy.File{Path: at + "/.git", Link: s.Workspace + "/.git"})
	}
	return []decoy.File{MarkerFile(at)}
}

// indexIn returns where a path has the ordinary value as its own name or a folder's, or else -1.
func (s Slot) indexIn(file string) int {
	for _, end := range []string{"/", "."} {
		if i := strings.LastIndex(file+"/", "/"+s.Value+end); i >= 0 && s.Value != "" {
			return i + 1
		}
	}
	return -1
}

// Prefix is the start of the ordinary value that a tool may require, or "" if there is no such start.
func (s Slot) Prefix() string {
	hasOwnProbes := s.Meaning == args.URL || s.Meaning == args.Host || s.Meaning == args.Command
	if hasOwnProbes || s.Value == args.Plain || strings.HasPrefix(s.Value, s.Workspace) {
		return ""
	}
	if dir, _ := path.Split(s.Value); dir != "" {
		return dir
	}
	return s.Value
}

// Host is the host that the ordinary value names, if any.
func (s Slot) Host() string {
	if s.Meaning == args.Host {
		return s.Value
	}
	if u, err := url.Parse(s.Value); err == nil {
		return u.Hostname()
	}
	return ""
}
