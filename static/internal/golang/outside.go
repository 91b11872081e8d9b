package golang

import (
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// outside is content that the server did not write: a reply, or a file that the caller names. It is not
// followed as an argument is. It counts only at a reader, and by the names that are taken from it.
type outside struct {
	source taint.Source
	// chosenBy are the arguments that say where it is.
	chosenBy []tainted
}

// readOutside models the functions that fetch, take apart or parse such content.
func (c libraryCall) readOutside(role functionRole) []value {
	x := c.operand(0)
	switch role {
	case roleSend:
		return one(c.send(x))
	case rolePartOfReply:
		part := value{text: taint.Hole, outside: x.outside}
		return []value{part, part}
	case roleEntryContent:
		return one(c.fromArchive(taint.FromArchiveLink))
	case roleXMLParser:
		return one(value{text: taint.Hole, items: c.elements(x)})
	case roleXML:
		c.parseXML(x)
	case roleXMLFile:
		c.file(x)
		c.parseXML(c.namedFile(x))
	default:
		return nil
	}
	return one(unknown)
}

// send returns the reply to a request that was built before.
func (f *frame) send(request value) value {
	for _, built := range request.cells {
		if built.address != nil {
			return f.reply(*built.address, built.credentials)
		}
	}
	return f.reply(unknown, nil)
}

// reply notes a request, and returns its reply.
func (f *frame) reply(address value, credentials []string) value {
	if f.tool == nil {
		return unknown
	}
	f.tool.AddRequests(hint.Request{At: f.span(), Credentials: credentials})
	return value{text: taint.Hole, outside: &outside{taint.FromReply, f.argumentsIn(address)}}
}

// namedFile returns the content of a file, which is outside content if the caller chose it.
func (f *frame) namedFile(name value) value {
	chosenBy := f.argumentsIn(name)
	if len(chosenBy) == 0 {
		return unknown
	}
	return value{text: taint.Hole, outside: &outside{taint.FromNamedFile, chosenBy}}
}

// outsidePart returns a field, an entry or an element of outside content.
func (f *frame) outsidePart(whole *outside, key selector) value {
	name, mayBeText := key.name, true
	if key.owner != nil {
		field := key.owner.Field(key.index).Type()
		if pointer, ok := field.Underlying().(*types.Pointer); ok {
			field = pointer.Elem()
		}
		name, mayBeText = jsonName(key.owner, key.index), isString(field)
	}
	if source, isFollowed := taint.InReply(name); whole.source == taint.FromReply && isFollowed && mayBeText {
		return f.outsideName(source)
	}
	return value{text: taint.Hole, outside: whole}
}

// outsideName starts to follow a name. A check on one holds for all of its kind in the tool.
func (f *frame) outsideName(source taint.Source) value {
	name := tainted{origin: origin{kind: source}, trail: &step{f.pos, "The name comes from outside.", nil}}
	return value{text: taint.Input, taints: []tainted{name}}
}

// fromArchive is outsideName, if the tool unpacks an archive that is not its own.
func (f *frame) fromArchive(source taint.Source) value {
	if !f.unpacks {
		return unknown
	}
	return f.outsideName(source)
}

// entryField reports whether a field is the name or the target of an entry of an archive that the tool unpacks.
func (f *frame) entryField(key selector) (_ value, isFollowed bool) {
	source, isFollowed := entryFields[key.name]
	if !f.unpacks || !isFollowed || key.of == nil {
		return value{}, false
	}
	holder := strings.TrimPrefix(types.TypeString(key.of, nil), "*")
	return f.outsideName(source), listed("archive/tar.Header archive/zip.FileHeader", holder)
}

var entryFields = map[string]taint.Source{"Name": taint.FromArchive, "Linkname": taint.FromArchiveLink}

// asKnownTo drops the names from outside in a value that an argument is compared with. The
// caller did not choose them, so they count as a list of allowed values.
func asKnownTo(v, other value) value {
	if slices.ContainsFunc(other.taints, func(t tainted) bool { return t.kind == taint.FromArgument }) {
		v.taints = slices.DeleteFunc(slices.Clone(v.taints), func(t tainted) bool { return t.kind.IsOutsideName() })
	}
	return v
}

// parseXML looks at a document that goes to libxml2. The options are in another operand, or in the parser.
func (c libraryCall) parseXML(document value) {
	sink := taint.Sink{Kind: taint.XML, IsGuarded: !slices.ContainsFunc(c.args, substitutesEntities)}
	document = c.flatten(document)
	reaching := c.argumentsIn(document)
	if document.outside != nil {
		for _, t := range document.outside.chosenBy {
			t.stands = document.outside.source
			reaching = append(reaching, t)
		}
	}
	c.grade(sink, reaching)
}

// substitutesEntities reports whether a value holds libxml2's options with XML_PARSE_NOENT among them.
func substitutesEntities(options value) bool {
	const noEnt = 1 << 1
	hasIt := func(constant string) bool {
		bits, err := strconv.Atoi(constant)
		return err == nil && bits&noEnt != 0
	}
	return slices.ContainsFunc(options.options, hasIt) || slices.ContainsFunc(options.items, substitutesEntities)
}
