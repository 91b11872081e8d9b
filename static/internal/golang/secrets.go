package golang

import (
	"go/token"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// homeDirectory is the shape of the user's home.
const homeDirectory = "~" + taint.Hole

func (c libraryCall) source(role functionRole) []value {
	name, _ := c.operand(0).constant()
	switch {
	case role == roleHome, role == roleGetenv && name == "HOME":
		return one(value{text: homeDirectory})
	case role == roleWorkingDirectory:
		return one(value{text: taint.WorkingDirectory})
	case role == roleEnviron:
		return one(newSecret(taint.FromEnvironment, "", c.pos))
	case role != roleGetenv:
		return nil
	case secrets.IsHeldBy(name):
		return one(newSecret(taint.FromVariable, name, c.pos))
	case slices.ContainsFunc(c.argumentsIn(c.operand(0)), namesAnyVariable):
		return one(newSecret(taint.FromEnvironment, "", c.pos))
	}
	return one(unknown)
}

func namesAnyVariable(t tainted) bool { return t.before == "" && !t.marks.Has(taint.SafeSecret) }

func newSecret(kind taint.Source, name string, pos token.Pos) value {
	t := tainted{origin: origin{name, kind}}
	t.trail = &step{pos: pos, message: "The server reads " + t.secret().String() + "."}
	return value{text: taint.Hole, taints: []tainted{t}}
}

func (t tainted) secret() taint.Secret {
	return taint.Secret{Source: t.kind, Name: t.name, Marks: t.marks}
}

// takenApart is for a connection string that is parsed or rewritten, as is done to hide its password.
func takenApart(v value) value {
	return v.changed(func(t *tainted) {
		if t.kind == taint.FromVariable && secrets.IsConnectionString(t.name) {
			t.marks |= taint.SafeSecret
		}
	})
}

func (f *frame) fileContent(name value) value {
	if taint.IsPrivateFile(name.text) {
		return newSecret(taint.FromPrivateFile, strings.ReplaceAll(name.text, homeDirectory, "~"), f.pos)
	}
	return f.namedFile(name)
}

// secretsIn lists the credentials in a value that a tool handles.
func (f *frame) secretsIn(v value) []tainted {
	if f.tool == nil {
		return nil
	}
	return slices.DeleteFunc(f.flatten(v).taints, func(t tainted) bool {
		return !t.kind.IsSecret() || t.marks.Has(taint.SafeSecret)
	})
}

// returned checks what a handler gives back.
func (f *frame) returned(v value) {
	for _, t := range f.secretsIn(v) {
		if flaw, found := f.tool.subject().Discloses(t.secret(), "its result"); found {
			f.report(flaw, t.trail)
		}
	}
}

// sent checks something that goes out with a request.
func (f *frame) sent(request *cell, content value) {
	address := *request.address
	choosesHost := func(t tainted) bool { return !t.marks.Has(taint.SafeHost) && t.argument().ChoosesHost() }
	for _, t := range f.secretsIn(content) {
		f.authenticates = true
		request.credentials = append(request.credentials, t.name)
		to := taint.Destination{
			Host:           hostOf(address.text),
			ChosenByCaller: slices.ContainsFunc(f.argumentsIn(address), choosesHost),
			Server:         f.name,
		}
		if flaw, found := f.tool.subject().Sends(t.secret(), to); found {
			f.report(flaw, t.trail)
		}
	}
}

// setEntry models setting a header, a query parameter or a request's password.
func (c libraryCall) setEntry(role functionRole, table value) {
	key := keyOf(c.operand(1))
	if role == roleAuthenticate || words.Of(key.name).Has(secrets.Words) {
		c.authenticates = true
	}
	for _, holder := range table.cells {
		request := holder
		if holder.parent != nil {
			request = holder.parent
		}
		if request.address != nil {
			c.sent(request, c.operand(2))
		} else {
			c.store([]*cell{holder.child(key)}, c.operand(2))
		}
	}
}
