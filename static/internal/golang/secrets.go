package golang

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
)

func (c libraryCall) source(role rules.GoRole) []value {
	name, _ := c.operand(0).constant()
	switch {
	case role == rules.GoHome, role == rules.GoGetenv && name == "HOME":
		return one(value{text: "~" + hole})
	case role == rules.GoEnviron:
		return one(newSecret(fromEnvironment, "", c.pos, "the environment is read"))
	case role != rules.GoGetenv:
		return nil
	case secrets.IsHeldBy(name):
		return one(newSecret(fromVariable, name, c.pos, "`"+name+"` is read"))
	case slices.ContainsFunc(c.unsafe(c.operand(0), safeSecret), func(t taint) bool { return t.before == "" }):
		return one(newSecret(fromEnvironment, "", c.pos, "a variable that the caller names is read"))
	}
	return one(unknown)
}

// takenApart is for a connection string that is parsed or rewritten, as is done to hide its password.
func takenApart(v value) value {
	return v.changed(func(t *taint) {
		if t.kind == fromVariable && secrets.IsConnectionString(t.name) {
			t.safe |= safeSecret
		}
	})
}

func (f *frame) fileContent(name value) value {
	for part := range strings.FieldsSeq(library.PrivateFiles) {
		if strings.Contains(name.text, part) && !strings.HasSuffix(name.text, ".pub") {
			return newSecret(fromFile, strings.NewReplacer(hole, "", input, "*").Replace(name.text), f.pos, "a private file is read")
		}
	}
	return unknown
}

func (f *frame) secrets(v value) []taint {
	if f.tool == nil {
		return nil
	}
	return slices.DeleteFunc(f.flatten(v).taints, func(t taint) bool { return t.kind == fromArgument || t.safe&safeSecret != 0 })
}

func (o origin) describe() string {
	if o.kind == fromEnvironment {
		return "the environment"
	}
	return "`" + o.name + "`"
}

// returned checks what a handler gives back.
func (f *frame) returned(v value) {
	for _, t := range f.secrets(v) {
		message := fmt.Sprintf("`%s` returns %s to the model.", f.tool.Name, t.describe())
		finding := rules.Finding{Rule: rules.SecretExposure, Severity: rules.High, Message: message}
		switch t.kind {
		case fromVariable:
			finding.Causes = []string{t.name}
		case fromEnvironment:
			finding.Causes = []string{rules.WholeEnvironment}
		}
		f.report(finding, t, "it is returned")
	}
}

// sent checks something that goes out with a request.
func (f *frame) sent(address, content value) {
	for _, t := range f.secrets(content) {
		f.authenticates = true
		host, severity := hostOf(address.text), rules.Medium
		where, domain := host, registrable(host)
		switch {
		case slices.ContainsFunc(f.unsafe(address, safeHost), func(a taint) bool { return a.before == "" || strings.HasSuffix(a.before, "://") }):
			where, domain, severity = "a host that the caller chooses", rules.AnyHost, rules.High
		case host == "" || t.kind != fromEnvironment && f.owns(t.name, host):
			continue
		case t.kind != fromVariable:
			severity = rules.High
		}
		message := fmt.Sprintf("`%s` sends %s to %s.", f.tool.Name, t.describe(), where)
		finding := rules.Finding{Rule: rules.SecretExfiltration, Severity: severity, Message: message}
		switch t.kind {
		case fromVariable:
			finding.Causes = []string{rules.SentTo(t.name, domain)}
		case fromEnvironment:
			finding.Causes = []string{rules.WholeEnvironment}
		}
		f.report(finding, t, "it is sent")
	}
}

func registrable(host string) string {
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return domain
	}
	return host
}

// owns reports whether a host is the one that a credential is for, going by names.
func (f *frame) owns(secret, host string) bool {
	names := words.Of(secret, f.name)
	names = slices.DeleteFunc(names, func(w string) bool {
		return len(w) < 3 || listed("api key token secret access auth mcp server password", w)
	})
	// A name such as API_KEY says only that it is for the server's one service.
	if !slices.ContainsFunc(words.Of(secret), func(w string) bool { return slices.Contains(names, w) }) {
		return true
	}
	label, _, _ := strings.Cut(registrable(host), ".")
	return slices.ContainsFunc(names, func(w string) bool { return strings.Contains(label, w) || len(label) > 2 && strings.Contains(w, label) })
}

// setEntry models setting a header, a query parameter or a request's password.
func (c libraryCall) setEntry(role rules.GoRole, table value) {
	key := keyOf(c.operand(1))
	if role == rules.GoAuthenticate || words.Of(key.name).Has("authorization token key apikey") {
		c.authenticates = true
	}
	for _, holder := range table.cells {
		request := holder
		if holder.parent != nil {
			request = holder.parent
		}
		if request.address != nil {
			c.sent(*request.address, c.operand(2))
		} else {
			c.store([]*cell{holder.child(key)}, c.operand(2))
		}
	}
}
