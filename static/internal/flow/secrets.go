package flow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/ir"
)

func (e *engine) secret(kind originKind, name string, n *ir.Node) *value {
	if e.secrets[name] == nil {
		e.secrets[name] = &origin{kind: kind, name: name}
	}
	return &value{taints: []taint{{origin: e.secrets[name], trail: (*step)(nil).then(e.at(n), "The server reads "+name, "")}}}
}

func (e *engine) environment(n *ir.Node) *value {
	return e.secret(fromEnvironment, "the whole environment", n)
}

// variable reads one environment variable, which is followed if its name is a credential's.
func (e *engine) variable(name string, n *ir.Node) *value {
	if name != strings.ToUpper(name) || name == "" || strings.ContainsAny(name, " =\x00") {
		return unknown
	}
	if e.secrets[" "+name] == nil {
		e.secrets[" "+name] = &origin{}
		e.hints.Env = append(e.hints.Env, name)
	}
	if !secrets.IsHeldBy(name) {
		return unknown
	}
	return e.secret(fromVariable, "`"+name+"`", n)
}

// chosenVariable reads a variable whose name is not known. If the caller gives the name, any can be had.
func (e *engine) chosenVariable(environment taint, key *value) *value {
	for _, t := range key.taints {
		if t.origin.kind == fromArgument && t.before == "" && e.marksAt(t)&safeAll != safeAll {
			return &value{taints: []taint{environment}}
		}
	}
	return unknown
}

// noticeEnvironmentSchema handles libraries that take the environment and a record of its variables.
func (e *engine) noticeEnvironmentSchema(c *call) {
	if slices.ContainsFunc(c.arg(0).taints, func(t taint) bool { return t.origin.kind == fromEnvironment }) {
		for _, key := range e.keys(c.arg(1)) {
			e.variable(key, c.node)
		}
	}
}

func (e *engine) withoutSecrets(v *value) *value {
	all := e.taintsOf(v)
	kept := slices.DeleteFunc(slices.Clone(all), func(t taint) bool { return t.origin.isSecret() })
	if len(kept) == len(all) {
		return v
	}
	return &value{taints: kept}
}

// doubtPassword is for a connection string that is taken apart, as is done to hide its password.
func doubtPassword(t *taint) {
	if t.origin.kind == fromVariable && secrets.IsConnectionString(t.origin.name) {
		t.marks |= doubtful
	}
}

func (e *engine) discloseResult(v *value, handler site) {
	if e.run.lastReturn.node != nil {
		handler = e.run.lastReturn
	}
	e.disclose(v, handler, "its result")
}

// disclose reports the credentials in a value that the model will read.
func (e *engine) disclose(v *value, at site, where string) {
	if e.run.tool == nil {
		return
	}
	for _, t := range e.taintsOf(v) {
		// What is left of a filtered or picked-over credential is usually harmless.
		if t.origin.isSecret() && (t.marks&doubtful == 0 || t.origin.kind == fromEnvironment) {
			h := hit{rule: rules.SecretExposure, severity: rules.High, taint: t, site: at, arrival: "It is handed to the model"}
			h.message = fmt.Sprintf("%s puts %s in %s.", e.run.tool.title(), t.origin.name, where)
			if t.marks&doubtful != 0 {
				h.severity, h.message = rules.Low, h.message+" It is filtered or rewritten on the way, which may hold the credentials back."
			}
			e.addHit(h)
		}
	}
}

// leak reports a request that carries what no one service has a claim to.
func (e *engine) leak(c *call) {
	for _, v := range append(slices.Clone(c.args), orUnknown(c.keywords)) {
		for _, t := range e.taintsOf(v) {
			if (t.origin.kind == fromEnvironment || t.origin.kind == fromPrivateFile) && t.marks&doubtful == 0 && e.run.tool != nil {
				message := fmt.Sprintf("%s sends %s over the network.", e.run.tool.title(), t.origin.name)
				e.addHit(hit{rule: rules.SecretExfiltration, severity: rules.High, taint: t, site: e.at(c.node), message: message, arrival: "It is sent"})
			}
		}
	}
}
