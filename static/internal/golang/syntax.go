package golang

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// standardError is the shape of os.Stderr.
const standardError = taint.Hole + "stderr"

// interpret models the functions that hand a value to a remote shell, a parser or a log.
func (c libraryCall) interpret(role functionRole) []value {
	x := c.operand(0)
	switch role {
	case roleRemoteShell:
		c.reach(taint.Sink{Kind: taint.Shell, Text: x.text}, x)
	case roleGraphQL:
		c.graphQL(c.args...)
	case roleEncodeJSON:
		c.graphQL(x)
		return one(c.passedThrough("encoding/json", one(x)).marked(taint.SafeCode))
	case roleMongo:
		c.mongoFilter(x, 0)
	case roleMail:
		c.header(c.textOf(x), false)
	case rolePattern:
		c.pattern(x)
		return one(x)
	case roleQuotePattern:
		return one(c.passedThrough("regexp", one(x)).marked(taint.PatternEscaped))
	case roleRewrite:
		return one(c.passedThrough("strings", c.args[:2]).marked(taint.Rewritten))
	case roleArchive:
		c.unpacks = c.unpacks || c.hasOutsideContent || len(c.argumentsIn(c.flatten(x))) > 0
		if c.unpacks && c.tool != nil {
			c.tool.AddSink(taint.Archive.OfLine(), c.span())
		}
	case roleLog:
		c.logged(c.args...)
	case roleWriteTo:
		text := c.flatten(c.operand(1))
		if strings.HasPrefix(c.callee, "Fprint") {
			text = c.join(c.operand(1), literal(""))
		}
		c.writeText(x, text)
		c.writtenTo(x, text)
	default:
		return nil
	}
	return one(unknown)
}

// within keeps the parts of a value that follow such a text.
func within(v value, isInside func(before string) bool) value {
	v.taints = slices.DeleteFunc(slices.Clone(v.taints), func(t tainted) bool { return !isInside(t.before) })
	return v
}

func (f *frame) graphQL(sent ...value) {
	for _, v := range sent {
		if f.tool != nil {
			f.reach(taint.Sink{Kind: taint.GraphQL}, within(f.flatten(v), taint.IsInGraphQL))
		}
	}
}

func (f *frame) header(message value, isPresumed bool) {
	f.reach(taint.Sink{Kind: taint.Header, Presumed: isPresumed}, within(message, taint.IsInHeader))
}

func (f *frame) pattern(source value) {
	f.reach(taint.Sink{Kind: taint.Pattern, CannotStall: true}, source)
}

// writtenTo looks at text that goes to a writer which is not one of the tool's buffers.
func (c libraryCall) writtenTo(writer, text value) {
	for _, command := range writer.cells {
		c.feed(command, text)
	}
	switch {
	case writer.text == standardError:
		c.logged(text)
	case len(writer.cells) == 0 && taint.IsWireFormat(text.text):
		c.header(text, true)
	}
}

func (c libraryCall) logged(values ...value) {
	for _, v := range values {
		for _, t := range c.secretsIn(v) {
			if flaw, found := c.tool.subject().Logs(t.secret(), c.callee); found {
				c.report(flaw, t.trail)
			}
		}
	}
}

// mongoFilter reads a bson.M, or a bson.D with its Key and Value.
func (f *frame) mongoFilter(filter value, depth int) {
	const deepest = 6
	if depth > deepest {
		return
	}
	for _, item := range filter.items {
		f.mongoFilter(item, depth+1)
	}
	for _, c := range filter.cells {
		for _, copied := range f.contents(c, 0) {
			f.mongoFilter(copied, depth+1)
		}
		held := func(name string) value { return either(f.contents(c.children[name], 0)...) }
		if c.children["Key"] != nil && c.children["Value"] != nil {
			f.mongoEntry(keyOf(held("Key")).name, held("Value"), depth)
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(c.children)) {
			f.mongoEntry(key, held(key), depth)
		}
	}
}

func (f *frame) mongoEntry(key string, v value, depth int) {
	f.mongoFilter(v, depth+1)
	if kind := taint.MongoSink(key); kind != taint.Inert {
		// A string is given its type as it goes into the filter. What has none was `any` all along.
		isTyped := kind == taint.MongoValue && len(v.dynamic) > 0
		f.reach(taint.Sink{Kind: kind, IsGuarded: isTyped}, v)
	}
}

// mind notes the constants or patterns that a value is tested for.
func (f *frame) mind(v value, mentioned ...string) {
	for _, t := range v.taints {
		for _, text := range mentioned {
			f.minded[t.origin] |= taint.Mentioning(text)
		}
	}
}
