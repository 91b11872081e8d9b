package taint

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/rules"
)

// This file grades what a document, an archive or a reply can do.

// content words what is loaded, for an argument that holds it or says where it is.
func (a arrival) content() string {
	switch a.Source {
	case FromNamedFile:
		return "the file that it names"
	case FromReply:
		return "the download that it names"
	}
	return "it"
}

// gradeContent is high where the caller has a free choice of the content, and the reader is known to be unsafe.
func (a arrival) gradeContent(v verdict) verdict {
	isFromServersStore := a.Source == FromNamedFile && a.Before != ""
	isFromFixedHost := a.Source == FromReply && !a.ChoosesHost()
	if isFromServersStore || isFromFixedHost || a.sink.Presumed {
		v.severity = rules.Medium
	}
	return v
}

func gradeObjects(a arrival) verdict {
	v := verdict{
		rule:     rules.UnsafeDeserialization,
		severity: rules.High,
		reaches:  "a reader that builds any object",
		reason:   "Whoever wrote " + a.content() + " can run code.",
	}
	if a.Source == FromArgument {
		v.severity = rules.Critical
	}
	return a.gradeContent(v)
}

func gradeXML(a arrival) verdict {
	return a.gradeContent(verdict{
		rule:     rules.XMLExternalEntity,
		severity: rules.High,
		reaches:  "an XML parser with external entities turned on",
		reason:   "Whoever wrote " + a.content() + " can have the server read files.",
	})
}

func gradeArchive(a arrival) verdict {
	return verdict{
		rule:     rules.PathTraversal,
		severity: rules.Medium,
		reaches:  "a tar archive that is unpacked with no filter",
		reason:   "Before Python 3.14, an entry with dot segments or a link is written outside the folder.",
	}
}

// These fields of a reply hold what someone other than the upstream may have chosen.
var (
	replyNames     = strings.Fields("name filename path filepath")
	replyAddresses = strings.Fields("url href next nexturl nextlink downloadurl")
)

// InReply says what a field of an upstream's reply holds, if that is to be followed.
func InReply(field string) (_ Source, isFollowed bool) {
	field = strings.ToLower(strings.ReplaceAll(field, "_", ""))
	if slices.Contains(replyAddresses, field) {
		return FromReplyAddress, true
	}
	return FromReply, slices.Contains(replyNames, field)
}

func gradeOutside(a arrival) verdict {
	switch {
	case a.Source == FromArchiveLink:
		return gradeArchiveLink(a)
	case a.Source == FromReplyAddress && a.sink.Kind != Shell:
		return gradeReplyAddress(a)
	}
	return gradeOutsideName(a)
}

// gradeArchiveLink is unsure, since the code may resolve the folder of each later entry instead.
func gradeArchiveLink(a arrival) verdict {
	if a.sink.Kind != LinkTarget || a.Marks.Has(Doubtful|Fragment) {
		return verdict{}
	}
	return verdict{
		rule:     rules.PathTraversal,
		severity: rules.Medium,
		reaches:  "the target of a new symlink",
		reason:   "It may lead out of the folder, and a later entry is then written through it.",
		isUnsure: true,
	}
}

// gradeReplyAddress is low, since most such addresses are the upstream's own.
func gradeReplyAddress(a arrival) verdict {
	isChecked := a.Marks.Has(SafeHost | Broken | Doubtful | Fragment)
	if a.sink.Kind != URL || a.Before != "" || isChecked {
		return verdict{}
	}
	return verdict{
		rule:            rules.RequestForgery,
		severity:        rules.Low,
		reaches:         "the address of a request",
		reason:          "Nothing keeps it to the upstream's own hosts.",
		clearedByLookup: true,
	}
}

// gradeOutsideName grades a name from an archive or a reply. Only an archive's is sure to be unchecked.
func gradeOutsideName(a arrival) verdict {
	v := verdict{severity: rules.Medium}
	isUnjudged := a.Marks.Has(Doubtful | Fragment)
	switch {
	case a.Before == "" || isUnjudged:
		return verdict{}
	case a.sink.Kind == Shell && !a.Marks.Has(SafeShell|ShellQuoted|SingleQuotesEscaped):
		v.rule, v.reaches, v.reason = rules.CommandInjection, "a shell", "Shell syntax in it would run commands."
		if a.Source != FromArchive {
			v.severity = rules.Low // Most such names are of things that the upstream itself holds to a format.
		}
	case a.sink.Kind == Path && !a.Marks.Has(NoDots):
		v.rule, v.reaches = rules.PathTraversal, "a file path"
		v.reason = "It is joined to a directory, and nothing keeps the result inside it."
	}
	if a.Source == FromArchive && !a.Marks.Has(BrokenPath) {
		v.severity = rules.High
	}
	return v
}
