package judge

import (
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/runtimes"
	"github.com/mcpscan/mcpscan/dynamic/internal/usage"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const writingWords = "write edit create save delete remove move copy rename append update export download " +
	"commit add make"

// impliedGrants is what a tool's arguments call for, where its calls did not show it.
func (j *Judge) impliedGrants(row report.Tool, uses []usage.Use) (grants policy.Grants) {
	if kind, needed := j.impliedWorkspaceAccess(row, uses); needed {
		grants.Grant(kind, policy.Workspace+"/")
	}
	if !row.Reached && j.in.Takes(row.Name, args.URL) {
		grants.Grant(policy.Hosts, policy.Any)
	}
	return grants
}

func (j *Judge) impliedWorkspaceAccess(row report.Tool, uses []usage.Use) (_ policy.Kind, needed bool) {
	usesNetwork := slices.ContainsFunc(uses, func(u usage.Use) bool { return u.Kind == policy.Hosts })
	usesWorkspace := slices.ContainsFunc(uses, func(u usage.Use) bool { return j.in.InWorkspace(u.Target) })
	showedItsFiles := row.Completed && slices.ContainsFunc(uses, usage.Use.IsFile)
	takesPath := j.in.Takes(row.Name, args.File, args.NewFile, args.Dir)
	kind := policy.Read
	if !j.in.IsReadOnly(row.Name) && words.Of(row.Name).Has(writingWords) {
		kind = policy.Write
	}
	switch {
	case j.in.Takes(row.Name, args.Command, args.Code) && !usesNetwork:
		return policy.Write, true
	case !usesWorkspace && slices.ContainsFunc(uses, j.looksAtWorkingDirectory):
		return kind, true
	case !takesPath, showedItsFiles, usesNetwork: // A path that an API takes is not a local one.
		return kind, false
	case j.in.Takes(row.Name, args.NewFile):
		return policy.Write, true
	}
	return kind, true
}

// looksAtWorkingDirectory reports whether the use's call starts a program that works on the
// current directory. In a scan that is the project; for a user it is the workspace.
func (j *Judge) looksAtWorkingDirectory(u usage.Use) bool {
	return u.Kind == policy.Programs && slices.ContainsFunc(u.Call.Events, func(e trace.Event) bool {
		started := u.Call.Programs(e.PID)
		byHelper := len(started) > 1 && runtimes.LanguageOf(started[0]) == ""
		listsIt := e.Op == trace.Read && e.Path == j.in.Trace.Dir && byHelper
		return listsIt || e.Program() == "git" && !e.Missing
	})
}
