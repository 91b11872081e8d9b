package flow

import (
	"slices"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// outside is content that the server did not write: a file, a reply, an archive or a decoded argument.
// It is not followed as an argument is. It counts only at a reader, and by the names that are taken from it.
type outside struct {
	source taint.Source
	// chosenBy are the arguments that hold it, or say where it is.
	chosenBy []tainted
	isTar    bool
	// isInspected is set once the code has looked at an archive's entries.
	isInspected bool
}

// outsideValue gives unknown for content that no caller chose, unless it is a reply.
func (e *engine) outsideValue(source taint.Source, from *value) *value {
	chosenBy := e.reaching(from)
	if e.run.tool == nil || len(chosenBy) == 0 && source != taint.FromReply {
		return unknown
	}
	return &value{outside: &outside{source: source, chosenBy: chosenBy}}
}

// outsideMember reads a field of outside content.
func (e *engine) outsideMember(v *value, key string, n *ir.Node) *value {
	inReply, isFollowed := taint.InReply(key)
	switch source := v.outside.source; {
	case source == taint.FromArchive && has(entryNames, key):
		return e.outsideName(source, key, n)
	case source == taint.FromArchive && has(entryLinks, key):
		return e.outsideName(taint.FromArchiveLink, key, n)
	case source == taint.FromReply && isFollowed:
		return e.outsideName(inReply, key, n)
	}
	return &value{outside: v.outside}
}

// outsideName starts to follow a name. A check on one holds for all of its kind in the tool.
func (e *engine) outsideName(source taint.Source, key string, n *ir.Node) *value {
	if e.run.outsideNames[source] == nil {
		e.run.outsideNames[source] = &origin{kind: source, name: key, run: e.run}
	}
	trail := firstStep(e.at(n), "The name comes from outside")
	return &value{taints: []tainted{{origin: e.run.outsideNames[source], trail: trail}}}
}

// asKnownTo drops the names from outside in a value that an argument is compared with. The
// caller did not choose them, so they count as a list of allowed values.
func asKnownTo(v, other *value) *value {
	isArgument := func(t tainted) bool { return t.origin.kind == taint.FromArgument }
	isName := func(t tainted) bool { return t.origin.kind.IsOutsideName() }
	if !slices.ContainsFunc(v.taints, isName) || !slices.ContainsFunc(other.taints, isArgument) {
		return v
	}
	out := *v
	out.taints = slices.DeleteFunc(slices.Clone(v.taints), isName)
	return &out
}

// outsideMethod gives nil for a method that does not return part of the content.
func (e *engine) outsideMethod(v *value, c *call) *value {
	if v.outside == nil || len(v.taints) > 0 {
		return nil
	}
	isArchive := v.outside.source == taint.FromArchive
	switch key, isConstant := c.arg(0).constant(); {
	case c.name == "get" && isConstant:
		return e.outsideMember(v, key, c.node)
	case isArchive && has(entryLinks, c.name):
		return e.outsideName(taint.FromArchiveLink, c.name, c.node)
	case isArchive && has("namelist getnames", c.name):
		v.outside.isInspected = true
		return e.openList(e.outsideName(taint.FromArchive, "name", c.node))
	case isArchive && has("infolist getmembers getEntries", c.name):
		v.outside.isInspected = true
		return v
	case isArchive && c.name == "extractall":
		hasFilter := c.arg(1, "filter", "members") != unknown && c.option("filter").text != "fully_trusted"
		if v.outside.isTar && !hasFilter && !v.outside.isInspected {
			e.reachContent(taint.Sink{Kind: taint.Archive}, v, c)
		}
		return unknown
	case !isArchive && has(contentMethods, c.name):
		return v
	}
	return nil
}

// reachContent records what is wrong with the content that a reader is given, as a value or from outside.
func (e *engine) reachContent(sink taint.Sink, v *value, c *call) {
	reaching := e.reaching(v)
	if v.outside != nil {
		for _, t := range v.outside.chosenBy {
			t.stands = v.outside.source
			reaching = append(reaching, t)
		}
	}
	e.run.record(e.grade(sink, reaching, c)...)
}

// asNamedFile is for a reader that takes a path as well as an open file.
func (e *engine) asNamedFile(v *value) *value {
	if v.outside != nil {
		return v
	}
	return e.outsideValue(taint.FromNamedFile, v)
}

// callReader models the libraries that decode, load, parse or unpack content. It gives nil for any other.
func (e *engine) callReader(name string, c *call) *value {
	if name == "lxml.etree.XMLParser" && c.option("resolve_entities").text == "true" {
		return e.library(resolvingParser, c.node)
	}
	if lastName(name) == "setFeature" && lastName(c.arg(0).text) == "feature_external_ges" {
		e.resolvesEntities = c.arg(1).text == "true"
	}
	if has("hmac.compare_digest secrets.compare_digest crypto.timingSafeEqual", name) {
		e.run.checksSignature = true
	}
	first := c.arg(0, "file", "name", "f", "stream")
	switch kind := readers[name]; kind {
	case readerDecodes:
		if first.outside != nil {
			return first
		}
		return e.outsideValue(taint.FromArgument, first)
	case readerUnzips, readerUntars:
		return e.openArchive(kind, merge(first, c.arg(-1, "fileobj")), c)
	case readerLoads:
		e.reachContent(e.objectSink(name, c), first, c)
	case readerLoadsFile:
		e.reachContent(e.objectSink(name, c), e.asNamedFile(first), c)
	case readerParses:
		e.reachContent(e.xmlSink(name, c), first, c)
	case readerParsesFile:
		e.reachContent(e.xmlSink(name, c), e.asNamedFile(first), c)
	default:
		return nil
	}
	return unknown
}

func (e *engine) openArchive(kind readerKind, from *value, c *call) *value {
	content := e.asNamedFile(from)
	mode := c.arg(1, "mode").text
	isWritten := mode != "" && slices.Contains([]byte("wax"), mode[0])
	if content.outside == nil || isWritten {
		return unknown
	}
	e.reachContent(taint.Sink{Kind: taint.Archive, IsGuarded: true}, content, c)
	archive := outside{source: taint.FromArchive, chosenBy: content.outside.chosenBy, isTar: kind == readerUntars}
	return &value{outside: &archive}
}

// objectSink says how safe a call of a reader of objects is.
func (e *engine) objectSink(name string, c *call) taint.Sink {
	sink := taint.Sink{Kind: taint.Objects}
	switch name {
	case "yaml.load", "yaml.load_all":
		sink.IsGuarded = !has("Loader CLoader UnsafeLoader CUnsafeLoader", lastName(c.arg(1, "Loader").text))
	case "numpy.load":
		sink.IsGuarded = c.option("allow_pickle").text != "true"
	case "torch.load": // Its default has been safe since version 2.6.
		onlyWeights := c.option("weights_only")
		sink.IsGuarded, sink.Presumed = onlyWeights.text == "true", onlyWeights.text != "false"
	case "marshal.load", "marshal.loads": // What they build runs only if it is called.
		sink.Presumed = true
	case "js-yaml.load", "yaml.full_load":
		sink.IsGuarded = true
	}
	sink.IsGuarded = sink.IsGuarded || e.run.checksSignature
	return sink
}

func (e *engine) xmlSink(name string, c *call) taint.Sink {
	isTurnedOn := c.option("noent", "resolve_entities").text == "true"
	hasResolvingParser := c.arg(1, "parser").text == resolvingParser
	isResolvingSAX := e.resolvesEntities && has("xml.sax.make_parser().parse xml.sax.make_parser().feed", name)
	return taint.Sink{Kind: taint.XML, IsGuarded: !isTurnedOn && !hasResolvingParser && !isResolvingSAX}
}
