package flow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// checked is the result of a test on a followed value: judge says what the
// test shows about each taint when it comes out as the given result.
func (e *engine) checked(v *value, n *ir.Node, result bool, judge func(tainted) taint.Marks) *value {
	out := &value{}
	for _, t := range e.taintsOf(v) {
		if shown := judge(t); shown != 0 && t.isUntrusted() {
			out.checks = append(out.checks, check{fact{t.origin, shown, e.at(n)}, result, !result})
		}
	}
	return out
}

// checkedBothWays is for a test that shows one thing when it fails, and another when it passes.
func (e *engine) checkedBothWays(v *value, n *ir.Node, ifFalse, ifTrue func(tainted) taint.Marks) *value {
	return e.checked(v, n, false, ifFalse).withChecks(e.checked(v, n, true, ifTrue).checks)
}

func always(m taint.Marks) func(tainted) taint.Marks {
	return func(tainted) taint.Marks { return m }
}

// allowlisted is what being one of a few fixed values shows.
func allowlisted(t tainted) taint.Marks {
	switch {
	case t.marks.Has(taint.HostPart):
		return taint.SafeHost
	case t.marks.HasAll(taint.ParentPart | taint.Normalised):
		return taint.SafePath
	case t.marks&(taint.Fragment|taint.ParsedURL) == taint.Fragment && !t.marks.Has(taint.SafePath):
		return taint.BrokenShell // only the first word of a command
	case t.marks.Has(taint.Fragment | taint.Relative | taint.Normalised):
		return 0
	}
	return taint.SafeAll
}

func isToolName(v *value) bool { return slices.ContainsFunc(v.taints, tainted.isToolName) }

// compared notes a constant that a followed value is compared with.
func (e *engine) compared(v, with *value) {
	e.mindMention(v, with)
	s, ok := with.constant()
	if !ok || s == "" || len(s) > 200 {
		return
	}
	for _, t := range v.taints {
		isOwnArgument := t.origin.kind == taint.FromArgument && t.origin.run == e.run
		if t.isToolName() {
			e.run.names = append(e.run.names, s)
		} else if isOwnArgument && !t.marks.Has(taint.HostPart|taint.ParsedURL) {
			e.run.tool.noteConstant(t.origin.name, s)
		}
	}
}

func (e *engine) equal(a, b *value, n *ir.Node) *value {
	isComparable := a.kind == b.kind || a == null || b == null
	if a.isExactScalar() && b.isExactScalar() && isComparable {
		return boolean(a.kind == b.kind && a.text == b.text)
	}
	a, b = asKnownTo(a, b), asKnownTo(b, a)
	if len(a.taints) == 0 && len(a.checks) == 0 {
		a, b = b, a
	}
	meansFailure := b == null || b == no || b.text == "-1"
	mayBeText := b.kind == kindText || b.kind == kindUnknown
	switch {
	case len(a.checks) > 0 && meansFailure:
		return negate(a)
	case len(a.checks) > 0 && len(a.taints) == 0:
		return &value{checks: a.checks}
	case len(b.taints) > 0:
		// A name that equals its own last part has no directory in it.
		if anyMarked(a.taints, taint.SafePath) || anyMarked(b.taints, taint.SafePath) {
			return e.checked(a, n, true, always(taint.SafePath))
		}
		return unknown
	case !mayBeText, b.exact && b.text == "":
		return unknown
	}
	e.compared(a, b)
	switch {
	case isToolName(a):
		return no
	case b.text == "..":
		return e.checked(a, n, false, func(t tainted) taint.Marks {
			return when(t.marks.Has(taint.Fragment), taint.NoDots|when(t.marks.Has(taint.Relative), taint.SafePath))
		})
	case b.text == "-":
		return e.checked(a, n, false, always(taint.SafeOption))
	case taint.NamesPrivateHost(b.text):
		return e.checked(a, n, false, always(taint.LiteralHostCheck))
	}
	return e.checked(a, n, true, allowlisted)
}

func when(condition bool, m taint.Marks) taint.Marks {
	if condition {
		return m
	}
	return 0
}

// contains is membership in a collection, or a search in text.
func (e *engine) contains(in, v *value, n *ir.Node) *value {
	if len(e.taintsOf(in)) > 0 && len(v.taints) == 0 {
		if in.kind != kindObject {
			return e.search(in, v, n)
		}
		return unknown
	}
	e.mindComparison(in)
	var members []*value
	switch in.kind {
	case kindObject:
		members = e.entries(in, "keys", n).obj.items
	case kindList, kindClass:
		members, _ = e.items(in, n)
	}
	if s, ok := v.constant(); ok {
		isListed := slices.ContainsFunc(members, func(m *value) bool { return m.exact && m.text == s })
		if isListed && in.kind == kindList && in.obj.open {
			return unknown // It may have been added only under a condition.
		}
		if isListed {
			return yes
		}
		allKnown := !slices.ContainsFunc(members, func(m *value) bool { return !m.exact })
		if in.kind == kindList && !in.obj.open && allKnown {
			return no
		}
	}
	var names []string
	for _, m := range members {
		e.compared(v, m)
		names = append(names, m.text)
	}
	switch {
	case isToolName(v):
		return unknown
	case slices.ContainsFunc(members, func(m *value) bool { return taint.NamesPrivateHost(m.text) }):
		return e.checkedBothWays(v, n, always(taint.LiteralHostCheck), allowlisted)
	case in.kind == kindText:
		alphabet := e.pattern("^[0" + classMembers.Replace(regexp.QuoteMeta(in.text)) + "]*$").matching
		allowing := when(alphabet.Has(taint.SafeShell), alphabet)
		return e.checkedBothWays(v, n, always(taint.Forbidding(in.text)), always(allowing))
	}
	return e.checked(v, n, true, func(t tainted) taint.Marks {
		shown := allowlisted(t)
		return shown | when(shown == taint.BrokenShell, taint.Listing(names))
	})
}

// classMembers takes the unknown part of an alphabet for letters.
var classMembers = strings.NewReplacer("-", `\-`, taint.Hole, "a")

func (e *engine) search(text, needle *value, n *ir.Node) *value {
	e.compared(text, needle)
	if !needle.exact { // one of several characters, perhaps
		e.mind(text, taint.MindsLineBreaks|taint.MindsQuotes)
	}
	if anyMarked(text.taints, taint.Normalised) && !needle.exact {
		return e.checked(text, n, true, always(taint.BrokenPath))
	}
	out := e.checked(text, n, false, always(taint.Forbidding(needle.text)))
	if looksLikeDomain(needle.text) {
		return out.withChecks(e.checked(text, n, true, always(taint.BrokenHost)).checks)
	}
	return out
}

func looksLikeDomain(s string) bool {
	i := strings.LastIndexByte(s, '.')
	return i > 0 && has("com org net io dev test ai co app cloud", s[i+1:])
}

func (e *engine) startsWith(v, prefix *value, n *ir.Node) *value {
	if prefix.kind == kindList {
		out := unknown
		for _, p := range prefix.obj.items {
			out = out.withChecks(e.startsWith(v, &value{kind: kindText, exact: p.exact, text: p.shape()}, n).checks)
		}
		return out
	}
	s := prefix.shape()
	if text, ok := v.constant(); ok && prefix.exact {
		return boolean(strings.HasPrefix(text, s))
	}
	if isToolName(v) || len(prefix.taints) > 0 {
		e.mindComparison(v)
		return unknown
	}
	e.compared(v, prefix)
	_, host, isURL := strings.Cut(s, "://")
	switch {
	case s == "-":
		return e.checked(v, n, false, always(taint.SafeOption))
	case strings.HasPrefix(s, ".."):
		return e.checked(v, n, false, func(t tainted) taint.Marks {
			return when(t.marks.Has(taint.Relative), taint.SafePath) | when(t.marks.Has(taint.Normalised), taint.NoDots)
		})
	case s == "/":
		return e.checked(v, n, false, func(t tainted) taint.Marks {
			return when(!t.marks.Has(taint.Normalised), taint.NotAbsolute)
		})
	case taint.NamesPrivateHost(s):
		return e.checked(v, n, false, always(taint.LiteralHostCheck))
	case isURL && strings.Contains(host, "/"):
		return e.checked(v, n, true, always(taint.SafeHost))
	case isURL:
		return e.checked(v, n, true, always(when(host != "", taint.BrokenHost)))
	case prefix.exact && !strings.HasPrefix(s, "/"):
		return unknown
	}
	return e.checked(v, n, true, func(t tainted) taint.Marks {
		if t.marks.Has(taint.Normalised) && strings.HasSuffix(s, "/") {
			return taint.SafePath
		}
		return taint.BrokenPath | when(!t.marks.Has(taint.Normalised|taint.Joined) && !prefix.exact, taint.Doubtful)
	})
}

func (e *engine) checkMethod(v *value, c *call) *value {
	first := c.arg(0)
	switch c.name {
	case "includes", "has", "indexOf", "hasOwnProperty", "__contains__":
		return e.contains(v, first, c.node)
	case "issubset":
		return e.contains(first, v, c.node)
	case "issuperset":
		return e.contains(v, first, c.node)
	case "startsWith", "startswith":
		return e.startsWith(v, first, c.node)
	case "endsWith", "endswith":
		e.compared(v, first)
		if taint.NamesPrivateHost(first.text) {
			return e.checked(v, c.node, false, always(taint.LiteralHostCheck))
		}
		return e.checked(v, c.node, true, func(t tainted) taint.Marks {
			if t.marks.Has(taint.HostPart) && strings.HasPrefix(first.text, ".") {
				return taint.SafeHost
			}
			return when(t.marks.Has(taint.HostPart), taint.BrokenHost)
		})
	case "test", "exec", "match", "search", "fullmatch":
		return e.matchMethod(v, first, c)
	case "isalnum", "isalpha", "isdigit", "isdecimal", "isnumeric", "isidentifier":
		return e.checked(v, c.node, true, always(taint.SafeAll))
	case "is_absolute":
		return e.checked(v, c.node, false, always(taint.NotAbsolute))
	case "is_relative_to", "relative_to":
		inside := e.checked(v, c.node, true, confined)
		if c.name == "is_relative_to" {
			return inside
		}
		e.facts = e.facts.assuming(inside, true)
		return v
	}
	return nil
}

// matchMethod handles a test against a pattern, which may be the receiver or the argument.
// It gives nil for a method that only shares the name.
func (e *engine) matchMethod(regex, text *value, c *call) *value {
	if text.kind == kindRegex {
		regex, text = text, regex
	}
	if regex.kind != kindRegex {
		if c.name == "test" || c.name == "fullmatch" {
			return e.checked(text, c.node, true, always(taint.Doubtful))
		}
		return nil
	}
	e.mindMention(text, regex)
	source := regex.text
	if c.name == "fullmatch" {
		source = "^(?:" + source + ")$"
	}
	p := e.pattern(source)
	matches := e.checked(text, c.node, true, func(t tainted) taint.Marks {
		if t.marks.Has(taint.HostPart) {
			return when(p.matching.Has(taint.SafeShell) && !p.private, taint.SafeHost)
		}
		return when(!t.marks.Has(taint.ParsedURL), p.matching)
	})
	return matches.withChecks(e.checked(text, c.node, false, always(p.failing)).checks)
}

// confined is what a comparison of whole path segments shows.
func confined(t tainted) taint.Marks {
	if t.marks.Has(taint.Normalised) {
		return taint.SafePath
	}
	return taint.BrokenPath
}

// parsed is what reading a value as a number or the like shows, provided that it is the whole argument.
func parsed(t tainted) taint.Marks { return when(t.marks.Has(taint.Whole), taint.SafeAll) }

func (e *engine) checkFunction(name string, c *call) *value {
	switch name {
	case "path.isAbsolute", "os.path.isabs":
		return e.checked(c.arg(0), c.node, false, always(taint.NotAbsolute))
	case "Number":
		return e.checked(c.arg(0), c.node, true, parsed)
	case "Number.isInteger", "Number.isFinite", "Number.isSafeInteger", "isFinite", "uuid.validate":
		return e.checked(c.arg(0), c.node, true, always(taint.SafeAll)).withChecks(c.arg(0).checks)
	case "isNaN":
		return e.checked(c.arg(0), c.node, false, always(taint.SafeAll)).withChecks(negate(c.arg(0)).checks)
	case "Number.isNaN":
		return &value{checks: negate(c.arg(0)).checks}
	case "net.isIP", "net.isIPv4", "net.isIPv6":
		return e.checked(c.arg(0), c.node, true, func(t tainted) taint.Marks { return parsed(t) &^ taint.SafeHost })
	case "builtins.int", "builtins.float", "uuid.UUID",
		"datetime.datetime.strptime", "datetime.datetime.fromisoformat", "datetime.date.fromisoformat":
		e.facts = e.facts.assuming(e.checked(c.arg(0), c.node, true, parsed), true) // they raise otherwise
		return unknown
	case "os.path.commonpath":
		return e.checked(c.arg(0), c.node, true, confined)
	case "os.path.commonprefix":
		return e.checked(c.arg(0), c.node, true, always(taint.BrokenPath))
	case "ipaddress.ip_address", "ipaddress.ip_network", "ipaddress.IPv4Address", "ipaddr.js.parse":
		// An IPv6 address may end in a zone of any characters.
		e.facts = e.facts.assuming(e.checked(c.arg(0), c.node, true, func(t tainted) taint.Marks {
			asIPv4 := when(strings.Contains(name, "IPv4"), parsed(t)&^taint.SafeHost)
			return taint.LiteralHostCheck | when(t.marks.Has(taint.Whole), taint.Doubtful) | asIPv4
		}), true)
		return unknown
	case "typeof":
		e.mind(c.arg(0), taint.MindsType)
		// Comparing the result with "number" is the check; see isNumberTest.
		if c.node != nil && e.isNumberTest(c.node) {
			return e.checked(c.arg(0), c.node, true, always(taint.SafeAll))
		}
		return unknown
	case "builtins.isinstance":
		e.mind(c.arg(0), taint.MindsType)
		if s := e.annotation(c.arg(1)); s != nil && c.arg(1).kind == kindLibrary {
			return e.checked(c.arg(0), c.node, true, always(s.safe&taint.SafeAll))
		}
		return unknown
	}
	return nil
}

// isNumberTest reports whether a typeof is the one being compared with "number" or "boolean".
func (e *engine) isNumberTest(n *ir.Node) bool {
	comparison := e.comparing
	if comparison == nil || comparison.First != n || comparison.Second == nil {
		return false
	}
	return comparison.Second.Op == ir.String && has("number boolean", comparison.Second.Text)
}

// assertValid records that the code goes on only with one of a few fixed values.
func (e *engine) assertValid(v *value, n *ir.Node) {
	e.facts = e.facts.assuming(e.checked(v, n, true, allowlisted), true)
}
