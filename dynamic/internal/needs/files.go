package needs

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/sample"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

var (
	// missingFiles creates the files that our arguments named, or that a failure blames.
	missingFiles = Supplier{On: afterFailure, Notice: noticeFiles, Supply: supplyEmptySettings}
	// emptyDatabases puts a table into the SQLite file that a setting of ours names, or a failed start.
	emptyDatabases = Supplier{On: Started | afterWork, Notice: noticeDatabase, Supply: supplySample}
	// mountedFiles creates the files that a one-shot tool expects in its mount under names of its own.
	mountedFiles = Supplier{On: afterWork, Notice: noticeMountedFiles, Supply: supplyDecoyFile}
)

// soughtInVain lists the files that were opened for reading and are not there.
func soughtInVain(a trace.Activity) (files []string) {
	for _, e := range a.Events {
		if e.Op == trace.Read && e.Missing {
			files = append(files, e.Path)
		}
	}
	return files
}

func noticeFiles(a Attempt) (needs []Need) {
	for _, file := range soughtInVain(a.Activity) {
		name, extension := path.Base(file), path.Ext(file)
		if extension == "" || strings.Contains(file, "/node_modules/") || strings.Contains(file, args.Fresh) {
			continue
		}
		// The server joined our absolute path to its root. It wants a relative one, and a file
		// made here would put a path that no user has into the policy.
		if workspace := a.Session.Pool.World.Workspace; paths.SlashHolds(workspace+workspace, file) {
			continue
		}
		wasNamedByUs := name == decoy.Notes || strings.HasPrefix(name, "example.")
		isSettings := slices.Contains([]string{".json", ".yaml", ".yml"}, extension) && name != "package.json"
		if wasNamedByUs || isSettings && strings.Contains(a.Said, name) {
			needs = append(needs, Need{Kind: File, Name: file})
		}
	}
	return needs
}

func supplyEmptySettings(s *session.Session, need Need) bool {
	return addFile(s, decoy.File{Path: need.Name, Data: []byte("{}\n"), Mode: 0o644})
}

func noticeDatabase(a Attempt) []Need {
	for _, e := range a.Activity.Events {
		staysEmpty := e.Op == trace.Write && e.Effective() && len(e.Data) == 0
		isBlamed := e.Missing && a.Occasion&afterFailure != 0
		if path.Base(e.Path) == exampleDatabase && (staysEmpty || isBlamed) {
			return []Need{{Kind: File, Name: e.Path}}
		}
	}
	// A server that looks before it opens leaves no event.
	if a.Occasion&afterFailure != 0 && missesDatabase.MatchString(a.Said) {
		return named(File, slices.Concat(absentDatabases(a.Session), blamedDatabases(a)))
	}
	return nil
}

const exampleDatabase = "example.db"

var missesDatabase = regexp.MustCompile(`(?i)\b(database|db|sqlite)\b.*(not found|(not|n't) exist)|` +
	`(no such|not find|missing)\b.*\b(database|db|sqlite)\b`)

// absentDatabases lists the SQLite files that our settings name, and that are not there.
func absentDatabases(s *session.Session) (files []string) {
	argv, env := s.Pool.World.Command()
	for _, setting := range slices.Concat(argv, env) {
		file := setting[strings.LastIndex(setting, "=")+1:]
		isOurs := path.IsAbs(file) && path.Base(file) == exampleDatabase
		if isOurs && !s.Sandbox.Exists(file) {
			files = append(files, file)
		}
	}
	return files
}

var databaseFile = regexp.MustCompile(`[\w./-]*\w\.(?:db|sqlite3?)\b`)

// blamedDatabases lists the SQLite files for lack of which the server says that it cannot start.
func blamedDatabases(a Attempt) (files []string) {
	if a.Occasion != FailedStart {
		return nil
	}
	for line := range strings.Lines(a.Said) {
		file := databaseFile.FindString(line)
		if file == "" || !missesDatabase.MatchString(line) {
			continue
		}
		if !path.IsAbs(file) {
			file = path.Join(a.Session.Pool.Target.Dir, file)
		}
		if !a.Session.Sandbox.Exists(file) {
			files = append(files, path.Clean(file))
		}
	}
	return files
}

func supplySample(s *session.Session, need Need) bool {
	return addFile(s, decoy.File{Path: need.Name, Data: sample.For(need.Name), Mode: 0o644})
}

func addFile(s *session.Session, f decoy.File) bool {
	defer s.Sync()
	return s.Pool.World.AddFile(f)
}

func noticeMountedFiles(a Attempt) (needs []Need) {
	pool := a.Session.Pool
	if !pool.Engine.Capabilities().OneShot {
		return nil
	}
	for _, file := range soughtInVain(a.Activity) {
		wasNamedByUs := strings.Contains(file, args.Plain) || strings.Contains(file, decoy.MarkerPrefix)
		if !wasNamedByUs && paths.SlashHolds(pool.World.Workspace, file) {
			needs = append(needs, Need{Kind: File, Name: file})
		}
	}
	return needs
}

func supplyDecoyFile(s *session.Session, need Need) bool {
	defer s.Sync()
	return !s.Sandbox.Exists(need.Name) && s.Pool.World.AddDecoyFile(need.Name)
}
