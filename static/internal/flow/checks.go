package flow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
)

// checked is the result of a test on a followed value: judge says what the
// test shows about each taint when it comes out as given by when.
func (e *engine) checked(v *value, n *ir.Node, when bool, judge func(taint) marks) *value {
	out := &value{}
	for _, t := range e.taintsOf(v) {
		if shown := judge(t); shown != 0 && t.origin.kind == fromArgument {
			out.checks = append(out.checks, check{fact{t.origin, shown, e.at(n)}, when, !when})
		}
	}
	return out
}

func always(m marks) func(taint) marks { return func(taint) marks { return m } }

// allowlisted is what being one of a few fixed values shows.
func allowlisted(t taint) marks {
	switch {
	case t.marks&hostPart != 0:
		return safeHost
	case t.marks&(parentPart|normalised) == parentPart|normalised:
		return safePath
	case t.marks&(fragment|parsedURL) == fragment && t.marks&safePath == 0:
		return brokenShell // only the first word of a command
	case t.marks&(fragment|relative|normalised) != 0:
		return 0
	}
	return safeAll
}

func isToolName(v *value) bool {
	return slices.ContainsFunc(v.taints, func(t taint) bool { return t.origin.kind == fromToolName && t.marks&whole != 0 })
}

// namesPrivateHost reports whether a constant is one that a list of forbidden hosts would hold.
func namesPrivateHost(s string) bool {
	s = strings.ReplaceAll(s, `\`, "")
	return slices.ContainsFunc([]string{"localhost", "127.", "169.254", "192.168", "::1"}, func(part string) bool { return strings.Contains(s, part) })
}

// compared notes a constant that a followed value is compared with.
func (e *engine) compared(v, with *value) {
	s, ok := with.constant()
	if !ok || s == "" || len(s) > 200 {
		return
	}
	for _, t := range v.taints {
		if t.origin.kind == fromToolName && t.marks&whole != 0 {
			e.run.names = append(e.run.names, s)
		} else if t.origin.kind == fromArgument && t.origin.run == e.run && t.marks&(hostPart|parsedURL) == 0 {
			e.run.tool.noteConstant(t.origin.name, s)
		}
	}
}

func (e *engine) equal(a, b *value, n *ir.Node) *value {
	if a.exact && b.exact && a.isScalar() && b.isScalar() && (a.kind == b.kind || a == null || b == null) {
		return boolean(a.kind == b.kind && a.text == b.text)
	}
	if len(a.taints) == 0 && len(a.checks) == 0 {
		a, b = b, a
	}
	switch {
	case len(a.checks) > 0 && (b == null || b == no || b.text == "-1"):
		return negate(a)
	case len(a.checks) > 0 && len(a.taints) == 0:
		return &value{checks: a.checks}
	case len(b.taints) > 0:
		// A name that equals its own last part has no directory in it.
		if slices.ContainsFunc(slices.Concat(a.taints, b.taints), func(t taint) bool { return t.marks&safePath != 0 }) {
			return e.checked(a, n, true, always(safePath))
		}
		return unknown
	case b.kind != kindText && b.kind != kindUnknown || b.exact && b.text == "":
		return unknown
	}
	e.compared(a, b)
	switch {
	case isToolName(a):
		return no
	case b.text == "..":
		return e.checked(a, n, false, func(t taint) marks {
			return when(t.marks&fragment != 0, noDots|when(t.marks&relative != 0, safePath))
		})
	case b.text == "-":
		return e.checked(a, n, false, always(safeOption))
	case namesPrivateHost(b.text):
		return e.checked(a, n, false, always(literalHostCheck))
	}
	return e.checked(a, n, true, allowlisted)
}

func when(condition bool, m marks) marks {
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
	var members []*value
	switch in.kind {
	case kindObject:
		members = e.entries(in, "keys", n).obj.items
	case kindList, kindClass:
		members, _ = e.items(in, n)
	}
	if s, ok := v.constant(); ok {
		if slices.ContainsFunc(members, func(m *value) bool { return m.exact && m.text == s }) {
			return yes
		} else if in.kind == kindList && !in.obj.open && !slices.ContainsFunc(members, func(m *value) bool { return !m.exact }) {
			return no
		}
	}
	for _, m := range members {
		e.compared(v, m)
	}
	switch {
	case isToolName(v):
		return unknown
	case slices.ContainsFunc(members, func(m *value) bool { return namesPrivateHost(m.text) }):
		return e.checked(v, n, false, always(literalHostCheck)).withChecks(e.checked(v, n, true, allowlisted).checks)
	case in.kind == kindText:
		alphabet := e.pattern("^[0" + classMembers.Replace(regexp.QuoteMeta(in.text)) + "]*$").matching
		return e.checked(v, n, false, always(forbidding(in.text))).withChecks(e.checked(v, n, true, always(when(alphabet&safeShell != 0, alphabet))).checks)
	}
	return e.checked(v, n, true, allowlisted)
}

// classMembers takes the unknown part of an alphabet for letters.
var classMembers = strings.NewReplacer("-", `\-`, hole, "a")

// forbidding is what is shown by the absence of some characters, tested one by one.
func forbidding(s string) marks {
	switch {
	case strings.Contains(s, ".."):
		return noDots
	case s == "/":
		return safePath
	case s == "$" || s == "$(" || len(s) > 3 && strings.Contains(s, "$") && strings.Contains(s, ";"):
		return doubtful | brokenShell // a list that thinks of substitution may be complete
	case len(s) <= 2 && strings.ContainsAny(s, ";|&`"):
		return brokenShell
	}
	return when(namesPrivateHost(s), literalHostCheck)
}

func (e *engine) search(text, needle *value, n *ir.Node) *value {
	e.compared(text, needle)
	if e.python() && n != nil && n.B != nil && n.B.Text == "parents" {
		return e.checked(text, n, true, confined)
	}
	if slices.ContainsFunc(text.taints, func(t taint) bool { return t.marks&normalised != 0 }) && !needle.exact {
		return e.checked(text, n, true, always(brokenPath))
	}
	out := e.checked(text, n, false, always(forbidding(needle.text)))
	if looksLikeDomain(needle.text) {
		return out.withChecks(e.checked(text, n, true, always(brokenHost)).checks)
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
		return unknown
	}
	e.compared(v, prefix)
	_, host, isURL := strings.Cut(s, "://")
	switch {
	case s == "-":
		return e.checked(v, n, false, always(safeOption))
	case strings.HasPrefix(s, ".."):
		return e.checked(v, n, false, func(t taint) marks {
			return when(t.marks&relative != 0, safePath) | when(t.marks&normalised != 0, noDots)
		})
	case s == "/":
		return e.checked(v, n, false, func(t taint) marks { return when(t.marks&normalised == 0, notAbsolute) })
	case namesPrivateHost(s):
		return e.checked(v, n, false, always(literalHostCheck))
	case isURL && strings.Contains(host, "/"):
		return e.checked(v, n, true, always(safeHost))
	case isURL:
		return e.checked(v, n, true, always(when(host != "", brokenHost)))
	case prefix.exact && !strings.HasPrefix(s, "/"):
		return unknown
	}
	return e.checked(v, n, true, func(t taint) marks {
		if t.marks&normalised != 0 && strings.HasSuffix(s, "/") {
			return safePath
		}
		return brokenPath | when(t.marks&(normalised|joined) == 0 && !prefix.exact, doubtful)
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
		if namesPrivateHost(first.text) {
			return e.checked(v, c.node, false, always(literalHostCheck))
		}
		return e.checked(v, c.node, true, func(t taint) marks {
			if t.marks&hostPart != 0 && strings.HasPrefix(first.text, ".") {
				return safeHost
			}
			return when(t.marks&hostPart != 0, brokenHost)
		})
	case "test", "exec", "match", "search", "fullmatch":
		if first.kind == kindRegex {
			v, first = first, v
		}
		if v.kind != kindRegex {
			if c.name == "test" || c.name == "fullmatch" {
				return e.checked(first, c.node, true, always(doubtful))
			}
			return nil
		}
		pattern := v.text
		if c.name == "fullmatch" {
			pattern = "^(?:" + pattern + ")$"
		}
		p := e.pattern(pattern)
		matches := e.checked(first, c.node, true, func(t taint) marks {
			if t.marks&hostPart != 0 {
				return when(p.matching&safeShell != 0 && !p.private, safeHost)
			}
			return when(t.marks&parsedURL == 0, p.matching)
		})
		return matches.withChecks(e.checked(first, c.node, false, always(p.failing)).checks)
	case "isalnum", "isalpha", "isdigit", "isdecimal", "isnumeric", "isidentifier":
		return e.checked(v, c.node, true, always(safeAll))
	case "is_absolute":
		return e.checked(v, c.node, false, always(notAbsolute))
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

// confined is what a comparison of whole path segments shows.
func confined(t taint) marks {
	if t.marks&normalised != 0 {
		return safePath
	}
	return brokenPath
}

// parsed is what reading a value as a number or the like shows, provided that it is the whole argument.
func parsed(t taint) marks { return when(t.marks&whole != 0, safeAll) }

func (e *engine) checkFunction(name string, c *call) *value {
	switch name {
	case "path.isAbsolute", "os.path.isabs":
		return e.checked(c.arg(0), c.node, false, always(notAbsolute))
	case "Number":
		return e.checked(c.arg(0), c.node, true, parsed)
	case "Number.isInteger", "Number.isFinite", "Number.isSafeInteger", "isFinite", "uuid.validate":
		return e.checked(c.arg(0), c.node, true, always(safeAll)).withChecks(c.arg(0).checks)
	case "isNaN":
		return e.checked(c.arg(0), c.node, false, always(safeAll)).withChecks(negate(c.arg(0)).checks)
	case "Number.isNaN":
		return &value{checks: negate(c.arg(0)).checks}
	case "net.isIP", "net.isIPv4", "net.isIPv6":
		return e.checked(c.arg(0), c.node, true, func(t taint) marks { return parsed(t) &^ safeHost })
	case "builtins.int", "builtins.float", "uuid.UUID", "datetime.datetime.strptime", "datetime.datetime.fromisoformat", "datetime.date.fromisoformat":
		e.facts = e.facts.assuming(e.checked(c.arg(0), c.node, true, parsed), true) // they raise otherwise
		return unknown
	case "os.path.commonpath":
		return e.checked(c.arg(0), c.node, true, confined)
	case "os.path.commonprefix":
		return e.checked(c.arg(0), c.node, true, always(brokenPath))
	case "ipaddress.ip_address", "ipaddress.ip_network", "ipaddress.IPv4Address", "ipaddr.js.parse":
		// An IPv6 address may end in a zone of any characters.
		e.facts = e.facts.assuming(e.checked(c.arg(0), c.node, true, func(t taint) marks {
			return literalHostCheck | when(t.marks&whole != 0, doubtful) | when(strings.Contains(name, "IPv4"), parsed(t)&^safeHost)
		}), true)
		return unknown
	case "typeof":
		// Comparing the result with "number" is the check; see isNumberTest.
		if c.node != nil && e.isNumberTest(c.node) {
			return e.checked(c.arg(0), c.node, true, always(safeAll))
		}
		return unknown
	case "builtins.isinstance":
		if s := e.annotation(c.arg(1)); s != nil && c.arg(1).kind == kindLibrary {
			return e.checked(c.arg(0), c.node, true, always(s.safe&safeAll))
		}
		return unknown
	}
	return nil
}

// isNumberTest reports whether a typeof is the one being compared with "number" or "boolean".
func (e *engine) isNumberTest(n *ir.Node) bool {
	b := e.comparing
	return b != nil && b.A == n && b.B != nil && b.B.Op == ir.String && has("number boolean", b.B.Text)
}

// assertValid records that the code goes on only with one of a few fixed values.
func (e *engine) assertValid(v *value, n *ir.Node) {
	e.facts = e.facts.assuming(e.checked(v, n, true, allowlisted), true)
}

// replace judges a substitution as a way to clean a value.
func (e *engine) replace(v, pattern, with *value, c *call) *value {
	if s, ok := v.constant(); ok && pattern.exact && with.exact && with.kind == kindText {
		if p := e.pattern(asRegex(pattern).text); pattern.kind == kindRegex && p.compiled != nil && len(s)*len(with.text) < maxText {
			return literal(p.compiled.ReplaceAllLiteralString(s, with.text))
		}
	}
	if len(with.taints) > 0 { // filling in a template
		before, after, _ := strings.Cut(v.shape(), pattern.text)
		return merge(e.concat(literal(before), with, literal(after)), v)
	}
	var add marks
	switch p := e.pattern(pattern.text); {
	case pattern.text == "'" && strings.Contains(with.text, "'"):
		add = singleQuotesEscaped | when(!strings.HasPrefix(with.text, "'"), backslashed)
	case strings.Contains(strings.ReplaceAll(pattern.text, `\`, ""), "..") && with.text == "":
		add = brokenPath | when(!strings.Contains(pattern.text, "/") || strings.HasPrefix(pattern.text, "^"), doubtful)
	case pattern.text == `"`:
		add = brokenShell | when(with.text == `""`, safeSQL) | when(with.text != `""`, safeCode)
	case pattern.kind == kindRegex:
		add = p.failing &^ literalHostCheck
	case pattern.text == "/":
		add = safePath
	default:
		add = forbidding(pattern.text) & (doubtful | brokenShell)
	}
	const cleans = safeAll | noDots | singleQuotesEscaped
	onlyFirst := c.name == "replace" && !e.python() && (pattern.once || pattern.kind == kindText)
	if onlyFirst && add&cleans != 0 && !strings.HasPrefix(pattern.text, "^") && !strings.Contains(pattern.text, ".*") {
		add = add&^cleans | when(add&(safeShell|singleQuotesEscaped) != 0, brokenShell)
	}
	out := e.textOf(v).changed(doubtSecrets).marked(add, whole).inexact()
	if add&broken != 0 {
		return e.hop(out, c.node, "This cleaning is incomplete", "")
	}
	return out
}
