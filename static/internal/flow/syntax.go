package flow

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// This file finds the sinks that are known by a method's name and by the shape of what it is
// given, since a client or a connection is seldom traced to its library.

// noticeSyntax looks at a call of code that is not read.
func (e *engine) noticeSyntax(name string, c *call) {
	if e.run.tool == nil {
		return
	}
	if has(graphQLSenders, name) {
		e.graphQLSink(c)
	}
	if has(messageSenders, name) {
		e.headerSink(name, c)
	}
	if name == "exec_command" {
		e.reach(taint.Sink{Kind: taint.Shell, Text: c.arg(0, "command").shape()}, c.arg(0, "command"), c)
	}
	if e.traits.UsesMongo && taint.IsMongoMethod(name) {
		e.mongoSink(c.arg(0, "filter"), c, 0)
	}
}

// given lists a call's positional and keyword arguments.
func (c *call) given() []*value { return append(slices.Clip(c.args), orUnknown(c.keywords)) }

func (e *engine) graphQLSink(c *call) {
	for _, v := range c.given() {
		spliced := slices.DeleteFunc(e.reaching(v), func(t tainted) bool { return !taint.IsInGraphQL(t.before) })
		e.run.record(e.grade(taint.Sink{Kind: taint.GraphQL}, spliced, c)...)
	}
}

func (e *engine) headerSink(method string, c *call) {
	if method == "sendmail" {
		e.reachHeaders(taint.Sink{Kind: taint.Header}, c.arg(2, "msg"), c)
	} else if taint.IsWireFormat(c.arg(0).shape()) {
		e.reachHeaders(taint.Sink{Kind: taint.Header, Presumed: true}, c.arg(0), c)
	}
}

func (e *engine) reachHeaders(sink taint.Sink, message *value, c *call) {
	inHeaders := slices.DeleteFunc(e.reaching(message), func(t tainted) bool { return !taint.IsInHeader(t.before) })
	e.run.record(e.grade(sink, inHeaders, c)...)
}

func (e *engine) mongoSink(filter *value, c *call, depth int) {
	const deepest = 4
	if filter.obj == nil || depth > deepest {
		return
	}
	for _, alternative := range filter.obj.items {
		e.mongoSink(alternative, c, depth+1)
	}
	for _, key := range filter.obj.keys {
		v, sink := filter.obj.fields[key], taint.Sink{Kind: taint.MongoSink(key)}
		if v.obj != nil {
			e.mongoSink(v, c, depth+1)
		} else if sink.Kind != taint.Inert {
			sink.IsGuarded = sink.Kind == taint.MongoValue && !e.mayBeObject(v)
			e.reach(sink, v, c)
		}
	}
}

// mayBeObject reports whether the value is an argument that nothing holds to a type.
func (e *engine) mayBeObject(v *value) bool {
	return v.kind == kindUnknown && slices.ContainsFunc(v.taints, func(t tainted) bool {
		declared, enforced := t.origin.schemas()
		if enforced == nil && e.language().enforcesJSONSchema {
			enforced = declared
		}
		isText := enforced != nil && enforced.isText
		return t.isWholeArgument() && !isText && !e.run.minded[t.origin].Has(taint.MindsType)
	})
}

func (e *engine) patternSink(pattern *value, c *call) {
	e.reach(taint.Sink{Kind: taint.Pattern}, pattern, c)
}

// mind notes what the code has in mind about the followed parts of a value.
func (e *engine) mind(v *value, marks taint.Marks) {
	for _, t := range v.taints {
		if t.origin.run == e.run {
			e.run.minded[t.origin] |= marks
		}
	}
}

// mindMention notes a constant or a pattern that a value is tested for.
func (e *engine) mindMention(v, mentioned *value) {
	if len(v.taints) > 0 && mentioned.exact {
		e.mind(v, taint.Mentioning(mentioned.text))
	}
}

// mindEscapeTable notes a value that is looked up in a table which has a quote among its keys.
func (e *engine) mindEscapeTable(table, key *value) {
	if table.kind == kindObject && slices.ContainsFunc(table.obj.keys, taint.IsQuote) {
		e.mind(key, taint.Rewritten)
	}
}

// mindComparison is for a name from outside that is compared with another followed value, such as its folder.
func (e *engine) mindComparison(v *value) {
	for _, t := range e.taintsOf(v) {
		if t.origin.kind.IsOutsideName() {
			e.run.minded[t.origin] |= taint.Doubtful
		}
	}
}

// logSink reports the credentials in a call of a logger, or in what is written to standard error.
func (e *engine) logSink(name string, c *call) {
	logger, method := strings.TrimSuffix(name, "."+lastName(name)), lastName(name)
	isLogged := has(loggers, logger) && has(logMethods, method)
	isPrinted := name == "builtins.print" && c.option("file").text == "sys.stderr"
	if !isLogged && !isPrinted {
		return
	}
	for _, v := range c.args {
		for _, t := range e.secretsIn(v) {
			if flaw, found := e.run.tool.subject().Logs(t.origin.secret(t.marks), method); found {
				e.run.record(hit{flaw, e.at(c.node), t.trail})
			}
		}
	}
}
