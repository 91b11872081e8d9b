package taint

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/rules"
)

func gradePath(a arrival) verdict {
	if a.Marks.Has(NoDots) && a.cannotBeAbsolute() {
		return verdict{}
	}
	v := verdict{rule: rules.PathTraversal, severity: rules.High, reaches: "a file path"}
	// A tool that also takes the path as it is only resolves relative ones against its directory.
	alsoTakenAsItIs := slices.ContainsFunc(a.all, func(other Argument) bool {
		return other.Name == a.Name && other.Before == ""
	})
	switch {
	case a.Marks.Has(BrokenPath) && !a.Marks.Has(AcceptsAbsolute):
		v.reason = "The check that should keep it in its directory can be passed with dot segments or a sibling's name."
	case a.isBelowRoot() && !alsoTakenAsItIs:
		v.reason = "It is joined to a directory, and nothing keeps the result inside it."
	default:
		v.severity, v.reason = rules.Medium, "Any path is accepted."
	}
	return v
}

// cannotBeAbsolute reports whether the argument is kept from starting the path at a place of its choice.
func (a arrival) cannotBeAbsolute() bool {
	followsText := a.Before != "" && !a.Marks.Has(Anchorable)
	hasCheckedPrefix := a.Marks.Has(BrokenPath) && !a.Marks.Has(Normalised)
	return followsText || hasCheckedPrefix
}

// isBelowRoot reports whether the argument is put below a directory that it is meant to stay in.
func (a arrival) isBelowRoot() bool {
	if a.Marks.Has(Joined) {
		return true
	}
	// Text that ends in a separator is a root too, unless another argument supplies it.
	followsDirectory := strings.HasSuffix(a.Before, "/") && !strings.HasPrefix(a.Before, WorkingDirectory)
	return followsDirectory && len(a.all) == 1 && !a.Marks.Has(Normalised)
}

// ChoosesHost reports whether the argument stands where a URL's host does.
func (a Argument) ChoosesHost() bool {
	_, authority, hasScheme := strings.Cut(a.Before, "://")
	return a.Before == "" || hasScheme && authority == ""
}

func gradeURL(a arrival) verdict {
	if a.ChoosesHost() {
		return gradeHost(a)
	}
	// What only adds to an address that another argument chose gives the caller nothing more.
	addressIsChosen := slices.ContainsFunc(a.all, func(other Argument) bool {
		return other.Name != a.Name && other.ChoosesHost() && !other.Marks.Has(SafeHost|SafeSegment)
	})
	if a.Marks.Has(SafeSegment) || addressIsChosen {
		return verdict{}
	}
	return verdict{
		rule:     rules.URLInjection,
		severity: rules.Medium,
		reaches:  "the path or query of a request",
		reason:   "It is not encoded, so it can point the request at another endpoint.",
	}
}

func gradeHost(a arrival) verdict {
	// Text without a slash is no URL by itself, and cannot cut off a domain that follows it.
	_, authority, _ := strings.Cut(a.sink.Text, "://")
	isSubdomain := strings.HasPrefix(strings.TrimLeft(authority, Hole+Input), ".")
	isConfined := a.Marks.Has(SafeSegment) && (a.Before == "" || isSubdomain)
	if a.Marks.Has(SafeHost) || isConfined {
		return verdict{}
	}
	v := verdict{rule: rules.RequestForgery, severity: rules.High, reaches: "the address of a request"}
	switch {
	case a.Marks.Has(BrokenHost):
		v.reason = "The check on its host matches part of a name, so another host can pass it."
	case a.Marks.Has(LiteralHostCheck):
		v.reason = "The check looks only at the host's spelling, so a name that resolves to a private address passes."
		v.clearedByLookup = true
	default:
		v.severity, v.reason = rules.Medium, "Nothing keeps it from loopback and private hosts."
		v.clearedByLookup = true
	}
	return v
}
