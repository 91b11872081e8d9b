package taint

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
)

// Secret is a credential that is followed.
type Secret struct {
	Source Source
	// Name is a variable's name, or the shape of a file's path.
	Name  string
	Marks Marks
}

// IsPrivateFile reports whether a path of this shape names a file of credentials.
func IsPrivateFile(shape string) bool {
	isPart := func(mark string) bool { return strings.Contains(shape, mark) }
	return slices.ContainsFunc(secrets.PathMarks(), isPart) && !strings.HasSuffix(shape, ".pub")
}

// String names the credential in a sentence.
func (s Secret) String() string {
	switch s.Source {
	case FromEnvironment:
		return rules.WholeEnvironment
	case FromPrivateFile:
		return "the private file `" + holesToWords.Replace(s.Name) + "`"
	}
	return "`" + s.Name + "`"
}

func (s Secret) causes() []string {
	switch s.Source {
	case FromEnvironment:
		return []string{rules.WholeEnvironment}
	case FromVariable:
		return []string{s.Name}
	}
	return nil
}

// Discloses grades a credential in something that the model will read, such as "its result".
func (t Tool) Discloses(s Secret, where string) (flaw Flaw, found bool) {
	// What is left of one credential that was filtered or picked over is usually harmless.
	isPickedOver := s.Marks.Has(Doubtful) && s.Source != FromEnvironment
	if s.Marks.Has(SafeSecret) || isPickedOver {
		return Flaw{}, false
	}
	flaw = Flaw{
		Rule:     rules.SecretExposure,
		Severity: rules.High,
		Message:  fmt.Sprintf("%s puts %s in %s.", t.title(), s, where),
		causes:   s.causes(),
		lastStep: "It is handed to the model.",
		unjudged: s.Marks.isUnjudged(),
	}
	if s.Marks.Has(Doubtful) {
		flaw.Severity = rules.Low
		flaw.Message += " It is filtered or rewritten on the way, which may hold the credentials back."
	}
	return flaw, true
}

// Logs grades a credential that is given to a logger's function.
func (t Tool) Logs(s Secret, function string) (flaw Flaw, found bool) {
	if s.Marks.Has(SafeSecret | Doubtful) {
		return Flaw{}, false
	}
	flaw = Flaw{
		Rule:     rules.SecretStorage,
		Severity: rules.Medium,
		Message:  fmt.Sprintf("%s writes %s to a log.", t.title(), s),
		causes:   s.causes(),
		lastStep: "It is logged.",
	}
	// A database's address may hold no password, and a name in the plural is mostly that of a file.
	mayBeHarmless := secrets.IsConnectionString(s.Name) || strings.HasSuffix(s.Name, "SECRETS") ||
		strings.HasSuffix(s.Name, "CREDENTIALS")
	if isMostlyOff := words.Of(function).Has("debug trace"); mayBeHarmless || isMostlyOff {
		flaw.Severity = rules.Low
	}
	return flaw, true
}

// Destination is what an evaluator knows of where a request goes. The zero value is an unknown host.
type Destination struct {
	Host           string
	ChosenByCaller bool
	// Server is the name of the scanned server, which may say whose host it is.
	Server string
}

// Sends grades a credential that goes out with a request.
func (t Tool) Sends(s Secret, to Destination) (flaw Flaw, found bool) {
	if s.Marks.Has(SafeSecret | Doubtful) {
		return Flaw{}, false
	}
	flaw = Flaw{Rule: rules.SecretExfiltration, Severity: rules.High, causes: s.causes(), lastStep: "It is sent."}
	where, domain := "to "+to.Host, registrable(to.Host)
	switch {
	case to.ChosenByCaller:
		where, domain = "to a host that the caller chooses", rules.AnyHost
	case to.Host == "" && s.Source == FromVariable:
		return Flaw{}, false // one variable is most likely for the service that it goes to
	case to.Host == "":
		where = "over the network"
	case s.Source != FromEnvironment && to.owns(s):
		return Flaw{}, false
	case s.Source == FromVariable:
		flaw.Severity = rules.Medium // only names say that the host is another's
	}
	if s.Source == FromVariable {
		flaw.causes = []string{rules.SentTo(s.Name, domain)}
	}
	flaw.Message = fmt.Sprintf("%s sends %s %s.", t.title(), s, where)
	return flaw, true
}

func registrable(host string) string {
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return domain
	}
	return host
}

// owns reports whether the host is the one that a credential is for, going by names.
func (d Destination) owns(s Secret) bool {
	const shortest = 3
	isGeneric := func(word string) bool {
		return len(word) < shortest || words.List{word}.Has(secrets.Words+" api access mcp server")
	}
	services := slices.DeleteFunc(words.Of(s.Name), isGeneric)
	// A name such as API_KEY says only that it is for the server's one service.
	if len(services) == 0 {
		return true
	}
	services = append(services, slices.DeleteFunc(words.Of(d.Server), isGeneric)...)
	label, _, _ := strings.Cut(registrable(d.Host), ".")
	return slices.ContainsFunc(services, func(service string) bool {
		return strings.Contains(label, service) || len(label) >= shortest && strings.Contains(service, label)
	})
}
