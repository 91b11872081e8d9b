package taint

import "github.com/mcpscan/mcpscan/rules"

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

// gradeOutsideName grades a name from an archive or a reply. Only an archive's is sure to be unchecked.
func gradeOutsideName(a arrival) verdict {
	v := verdict{severity: rules.Medium}
	isUnjudged := a.Marks.Has(Doubtful | Fragment)
	switch {
	case a.Before == "" || isUnjudged:
		return verdict{}
	case a.sink.Kind == Shell && !a.Marks.Has(SafeShell|ShellQuoted|SingleQuotesEscaped):
		v.rule, v.reaches, v.reason = rules.CommandInjection, "a shell", "Shell syntax in it would run commands."
		if a.Source == FromReply {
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
