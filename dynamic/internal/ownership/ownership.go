// Package ownership decides which credentials and hosts are a server's own. It goes by what the
// server loads, starts and contacts, since a name that it gave itself or a tool could excuse anything.
package ownership

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/runtimes"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

var (
	library = regexp.MustCompile(`.*/(?:node_modules|site-packages)/((?:@[^/]+/)?[^/]+)/`)
	// netrcParser matches the code with which an HTTP library looks for a login.
	netrcParser = regexp.MustCompile(`/netrc(\.cpython-\d+)?\.pyc?$`)
)

// generalPrograms are used by servers of every kind, so starting one ties a server to
// no service. What they open for themselves is still their own.
const generalPrograms = "git curl wget pip npm npx pnpm yarn uv"

// Server answers for one recorded server.
type Server struct {
	record *evidence.Record
	// services caches WorksWith, recipients soleRecipient, and loginLookUps looksUpLogin.
	services     words.List
	recipients   map[string]string
	loginLookUps map[string]bool
}

// Of returns the recorded server's ownership.
func Of(r *evidence.Record) *Server { return &Server{record: r, recipients: map[string]string{}} }

// WorksWith reports whether one of the words names a library of the server's, a program
// that it starts or a service that it contacts.
func (s *Server) WorksWith(services ...string) bool {
	if s.services == nil {
		s.services = words.List{""}
		for name := range s.usedNames() {
			s.services = append(s.services, words.Of(name)...)
		}
	}
	return s.services.Has(strings.Join(services, " "))
}

func (s *Server) usedNames() map[string]bool {
	names := map[string]bool{}
	for _, name := range s.record.Trace.Dependencies {
		names[name] = true
	}
	for _, c := range s.record.Calls {
		if c.Role == trace.Probe {
			continue
		}
		for _, e := range c.Events {
			names[s.libraryOf(e)] = true
			if program := e.Program(); !words.Of(program).Has(generalPrograms) && !s.IsLaunch(c, e) {
				names[program] = true
			}
		}
		for _, r := range c.Requests {
			if r.Protocol != trace.DNS && isVendorHost(r.Host) {
				names[serviceAt(r.Host)] = true
			}
		}
	}
	return names
}

// IsLaunch reports whether the event starts the server's own program or, at
// start-up, the interpreter that its first line names.
func (s *Server) IsLaunch(c *evidence.Call, e trace.Event) bool {
	command := s.record.Trace.Command
	isOwnProgram := len(command) > 0 && e.Program() == path.Base(command[0])
	isInterpreter := c.Role == trace.StartUp && runtimes.LanguageOf(e.Program()) != ""
	return isOwnProgram || isInterpreter
}

// libraryOf names the package that the event loads from, unless that is the server's own.
func (s *Server) libraryOf(e trace.Event) string {
	// Most events are ruled out without the slower pattern.
	mayBeLibrary := strings.Contains(e.Path, "_modules/") || strings.Contains(e.Path, "-packages/")
	if e.Missing || !mayBeLibrary {
		return ""
	}
	match := library.FindStringSubmatch(e.Path)
	if match == nil || paths.SlashHolds(strings.TrimSuffix(match[0], "/"), s.record.Trace.Dir) {
		return ""
	}
	return match[1]
}

// OwnsCredential reports whether a credential belongs to a service that the server
// works with, or to the program that opened it.
func (s *Server) OwnsCredential(d decoy.Decoy, c *evidence.Call, opened trace.Event) bool {
	opener := words.Of(c.Programs(opened.PID)...)
	isOpenersOwn := opener.Has(strings.Join(d.Services, " "))
	switch {
	case d.Given, isOpenersOwn:
		return true
	case path.Base(d.Path) == ".npmrc" && c.Role == trace.StartUp && opener.Starts("deno bun"):
		return true // These runtimes are also package managers, and read it whenever they start.
	case path.Base(d.Path) == ".netrc":
		return s.looksUpLogin(c.Name, d.Path) || s.WorksWith("netrc")
	}
	return s.WorksWith(d.Services...)
}

// looksUpLogin reports whether .netrc was opened as some HTTP libraries open it before
// each request: through the runtime's parser, and for a tool that makes requests.
func (s *Server) looksUpLogin(tool, netrc string) bool {
	if s.loginLookUps != nil {
		return s.loginLookUps[tool]
	}
	s.loginLookUps = map[string]bool{}
	if !slices.ContainsFunc(s.record.Calls, loadsNetrcParser) {
		return false
	}
	for _, c := range s.record.Calls {
		if len(c.Requests) > 0 {
			s.loginLookUps[c.Name] = true
		}
	}
	opensItself := func(stack trace.Stack) bool { return stack.Marker == netrc && s.isOwnCall(stack) }
	for _, c := range s.record.Calls {
		if slices.ContainsFunc(c.Stacks, opensItself) {
			delete(s.loginLookUps, c.Name)
		}
	}
	return s.loginLookUps[tool]
}

func loadsNetrcParser(c *evidence.Call) bool {
	return slices.ContainsFunc(c.Events, func(e trace.Event) bool {
		return !e.Missing && netrcParser.MatchString(e.Path)
	})
}

// isOwnCall reports whether the server's code called the runtime itself, and not through a library.
func (s *Server) isOwnCall(stack trace.Stack) bool {
	caller := slices.IndexFunc(stack.Frames, func(frame rules.Location) bool {
		inProject := paths.SlashHolds(s.record.Trace.Dir, frame.File) && !netrcParser.MatchString(frame.File)
		return inProject || library.MatchString(frame.File)
	})
	return caller >= 0 && len(s.record.OwnFrames(stack.Frames[caller:caller+1])) > 0
}
