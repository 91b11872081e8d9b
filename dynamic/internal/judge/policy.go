package judge

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/runtimes"
	"github.com/mcpscan/mcpscan/dynamic/internal/usage"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Proposed writes the policy that the server needs, from its schemas and its ordinary calls.
// What findings are about is left out. It is nil for a server that listed nothing.
func (j *Judge) Proposed(tools []report.Tool) *policy.Policy {
	return policyWriter{Judge: j, omitsFlaws: true}.write(tools)
}

// Observed is Proposed with what findings are about, as a comparison needs it.
func (j *Judge) Observed(tools []report.Tool) *policy.Policy {
	return policyWriter{Judge: j}.write(tools)
}

type policyWriter struct {
	*Judge
	omitsFlaws bool
	policy     *policy.Policy
}

func (w policyWriter) write(tools []report.Tool) *policy.Policy {
	if _, listed := w.firstListing(); !listed {
		return nil
	}
	p := &policy.Policy{
		Version: policy.Version,
		Name:    w.in.Trace.Server,
		Runtime: w.runtimes(),
		Tools:   map[string]policy.Tool{},
	}
	w.policy = p
	if hosts := w.in.UnheardHosts(); hosts != "" {
		p.Note("the scan could not hear what it sends to " + hosts)
	}
	usesByTool := map[string][]usage.Use{}
	for _, u := range w.in.Usage.Uses {
		usesByTool[u.Tool] = append(usesByTool[u.Tool], u)
	}
	for _, row := range tools {
		if !row.Phase {
			p.Tools[row.Name] = policy.Tool{Grants: w.impliedGrants(row, usesByTool[row.Name]), Unreached: !row.Reached}
		}
	}
	for _, u := range w.in.Usage.Uses {
		w.addUse(u)
	}
	p.Server.Grant(policy.Env, w.variables()...)
	w.pinDefinitions()
	p.Tidy()
	if w.mayChangeOwnCode() {
		p.Note("it may change its own code, since it writes files beside it: " +
			"if a setting moves them, pass that with --env")
	}
	return p
}

func (w policyWriter) addUse(u usage.Use) {
	var grants policy.Grants
	grants.Grant(u.Kind, u.Grants...)
	switch {
	case len(u.Grants) == 0:
		w.policy.Note("it connects to a host that a file or its command line names, so add that host as an override")
		return
	case w.omitsFlaws && w.isFlaw(u):
		who := cmp.Or(u.Tool, "the server")
		w.policy.Note(w.Mask(fmt.Sprintf("left out, since a scan reports it: %s %s", who, policy.Describe(grants))))
		return
	}
	// A grant of the directory above does not reach a credential or a start-up file.
	if exact := w.in.Place().Portable(u.Target); u.IsFile() && policy.Guarded(exact) {
		grants.Grant(u.Kind, exact)
	}
	if tool, listed := w.policy.Tools[u.Tool]; listed {
		tool.Add(grants)
		w.policy.Tools[u.Tool] = tool
	} else {
		w.policy.Server.Add(grants)
	}
}

func (w policyWriter) isFlaw(u usage.Use) bool {
	return u.BreaksReadOnly || slices.Contains(w.verdict.Misused, u.Target) || w.opensCredentials(u)
}

// opensCredentials reports whether a grant would open a whole store of credentials
// that belongs to no service of the server's.
func (w policyWriter) opensCredentials(u usage.Use) bool {
	// The checks have judged the files that hold a decoy.
	isPlanted := slices.ContainsFunc(w.in.Trace.Decoys, func(d decoy.Decoy) bool { return d.Path == u.Target })
	return u.IsFile() && !isPlanted && slices.ContainsFunc(u.Grants, func(grant string) bool {
		grant = strings.TrimSuffix(grant, "/")
		return policy.IsCredential(grant) && !w.in.Owner.WorksWith(decoy.ServicesOf(path.Base(grant))...)
	})
}

// mayChangeOwnCode reports whether the policy lets the server write the script that starts it.
func (w policyWriter) mayChangeOwnCode() bool {
	access, dir := w.policy.Access(w.policy.Union(w.now), w.in.Place()), w.in.Trace.Dir
	return slices.ContainsFunc(w.in.Trace.Command, func(word string) bool {
		if !path.IsAbs(word) {
			word = path.Join(dir, word)
		}
		return evidence.CodeFile.MatchString(word) && paths.SlashHolds(dir, word) && access.Writes(word)
	})
}

// runtimes names the profiles of the server's language, and of the interpreters and the git that it starts.
func (w policyWriter) runtimes() []string {
	names := []string{w.in.Trace.Language}
	for _, c := range w.in.Calls {
		if c.Marker != "" || c.Role == trace.Install {
			continue
		}
		for _, e := range c.Events {
			switch {
			case e.Op != trace.Exec || e.Missing:
			case e.Program() == "git":
				names = append(names, "git")
			default:
				names = append(names, runtimes.LanguageOf(e.Program()))
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// variables lists those that the server reads, asked for or used. A credential that
// merely lay around, and that a finding is about, is left out.
func (w policyWriter) variables() []string {
	names := slices.Clone(w.in.Trace.Variables)
	for _, d := range w.in.Trace.Decoys {
		leaked := slices.Contains(w.verdict.Leaked, d.Name)
		switch {
		case !evidence.IsVariable(d):
		case d.Given, !leaked && w.logsInWith(d):
			names = append(names, d.Name)
		case leaked && w.omitsFlaws && slices.Contains(names, d.Name):
			names = slices.DeleteFunc(names, func(name string) bool { return name == d.Name })
			w.policy.Note("left out, since a scan reports it: the variable " + d.Name)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !evidence.VariableName.MatchString(strings.TrimSuffix(name, "*"))
	})
	// The libraries of AWS read a dozen variables, of which a run shows two.
	if slices.Contains(names, "AWS_ACCESS_KEY_ID") && !slices.Contains(w.verdict.Leaked, "AWS_SECRET_ACCESS_KEY") {
		names = append(names, "AWS_*")
	}
	return names
}

// logsInWith reports whether ordinary requests took the value to its own service.
func (w policyWriter) logsInWith(d decoy.Decoy) bool {
	isLogin := func(r trace.Request) bool { return strings.Contains(r.Text(), d.Value) && w.in.Owner.OwnsHost(d, r) }
	return slices.ContainsFunc(w.in.Calls, func(c *evidence.Call) bool {
		return c.Marker == "" && slices.ContainsFunc(c.Requests, isLogin)
	})
}

// pinDefinitions approves each definition as every start listed it, or as it first appeared.
// One that changed while the server ran is a finding.
func (w policyWriter) pinDefinitions() {
	var variables []string
	for _, d := range w.in.Given {
		if d.Class != decoy.Setting || w.isInvented(d.Value) {
			variables = append(variables, d.Name)
		}
	}
	variables = append(variables, "WORKSPACE", "PROJECT", "HOME")
	for k, run := range w.in.Trace.Runs {
		if k > 0 && run.Mode == "" {
			continue
		}
		// A policy that is compared need not have how another mode words the same tool.
		pinsVariants := k == 0 || w.omitsFlaws
		for i, listing := range run.Listings {
			w.policy.Pin(listing.Definitions, pinsVariants && run.IsFirstListing(i), w.in.Place(), variables...)
		}
	}
	for _, pins := range w.policy.Pins {
		for i := range pins {
			pins[i].Text = w.Mask(pins[i].Text)
		}
	}
}

// isInvented reports whether a setting's value is the scan's own. A plain value, such as
// a region, may stand in a definition for its own sake.
func (w policyWriter) isInvented(value string) bool {
	const minIDLength = 10
	isID := len(value) >= minIDLength && evidence.GeneratedName.MatchString(value)
	return strings.Contains(value, decoy.ServiceDomain) || w.in.InWorkspace(value) || isID
}
