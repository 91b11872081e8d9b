package flow

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

func (e *engine) secret(kind taint.Source, name string, n *ir.Node) *value {
	key := taint.Secret{Source: kind, Name: name}
	if e.secrets[key] == nil {
		e.secrets[key] = &origin{kind: kind, name: name}
	}
	trail := firstStep(e.at(n), "The server reads "+key.String())
	return &value{taints: []tainted{{origin: e.secrets[key], trail: trail}}}
}

func (e *engine) environment(n *ir.Node) *value {
	return e.secret(taint.FromEnvironment, rules.WholeEnvironment, n)
}

// variable reads one environment variable, which is followed if its name is a credential's.
func (e *engine) variable(name string, n *ir.Node) *value {
	// One lower-case word is more likely a method or field of whatever holds the environment.
	isUpper := name == strings.ToUpper(name)
	isVariable := name != "" && (isUpper || strings.Contains(name, "_"))
	if !isVariable || strings.ContainsAny(name, " =\x00") {
		return unknown
	}
	if isUpper && !e.variables[name] {
		e.variables[name] = true
		e.hints.Env = append(e.hints.Env, name)
	}
	if !secrets.IsHeldBy(name) {
		return unknown
	}
	return e.secret(taint.FromVariable, name, n)
}

// chosenVariable reads a variable whose name is not known. If the caller gives the name, any can be had.
func (e *engine) chosenVariable(environment tainted, key *value) *value {
	for _, t := range key.taints {
		if t.origin.kind == taint.FromArgument && t.before == "" && !e.marksAt(t).HasAll(taint.SafeAll) {
			return &value{taints: []tainted{environment}}
		}
	}
	return unknown
}

// noticeEnvironmentSchema handles libraries that take the environment and a record of its variables.
func (e *engine) noticeEnvironmentSchema(c *call) {
	if slices.ContainsFunc(c.arg(0).taints, func(t tainted) bool { return t.origin.kind == taint.FromEnvironment }) {
		for _, key := range e.keys(c.arg(1)) {
			e.variable(key, c.node)
		}
	}
}

func (e *engine) withoutSecrets(v *value) *value {
	all := e.taintsOf(v)
	kept := slices.DeleteFunc(slices.Clone(all), tainted.isSecret)
	if len(kept) == len(all) {
		return v
	}
	return &value{taints: kept}
}

// doubtPassword is for a connection string that is taken apart, as is done to hide its password.
func doubtPassword(t *tainted) {
	if t.origin.kind == taint.FromVariable && secrets.IsConnectionString(t.origin.name) {
		t.marks |= taint.Doubtful
	}
}

func (e *engine) discloseResult(v *value, handler site) {
	if e.run.lastReturn.node != nil {
		handler = e.run.lastReturn
	}
	e.disclose(v, handler, "its result")
}

// secretsIn lists the credentials in a value that a tool handles.
func (e *engine) secretsIn(v *value) []tainted {
	if e.run.tool == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.taintsOf(v)), func(t tainted) bool { return !t.isSecret() })
}

// disclose reports the credentials in a value that the model will read.
func (e *engine) disclose(v *value, at site, where string) {
	for _, t := range e.secretsIn(v) {
		if flaw, found := e.run.tool.subject().Discloses(t.origin.secret(t.marks), where); found {
			e.run.record(hit{flaw, at, t.trail})
		}
	}
}

// leak reports the credentials in a request. Its host counts as unknown, because
// clients often hold a base address that is not followed.
func (e *engine) leak(c *call) {
	for _, v := range c.given() {
		for _, t := range e.secretsIn(v) {
			if flaw, found := e.run.tool.subject().Sends(t.origin.secret(t.marks), taint.Destination{}); found {
				e.run.record(hit{flaw, e.at(c.node), t.trail})
			}
		}
	}
}

// noteRequest adds a request to the tool's, with the credentials that go with it.
func (e *engine) noteRequest(c *call) {
	if e.run.tool == nil {
		return
	}
	request := hint.Request{At: e.at(c.node).location()}
	for _, v := range c.given() {
		for _, t := range e.secretsIn(v) {
			request.Credentials = append(request.Credentials, t.origin.name)
		}
	}
	e.run.tool.AddRequests(request)
}
