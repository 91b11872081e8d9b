// Package secrets is the product's one vocabulary of credentials: the names that
// they go by, what they look like, and where they sit in a longer text.
package secrets

import (
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/words"
)

// Words of identifiers.
const (
	// PasswordWords name a credential that a person chose.
	PasswordWords = "password passwd pwd passphrase"
	// PlainWords name a credential wherever they stand, also in source code.
	PlainWords = PasswordWords + " secret token apikey credential authorization bearer"
	// Words name a credential at the end of a variable's name.
	Words = PlainWords + " key pass pat auth cookie jwt"
	// KeyKinds make a "key" a credential, where most keys index a map.
	KeyKinds = "api access secret private auth signing encryption master license service app admin client account " +
		"subscription write"
	// RecordWords end the name of a record whose keys say whose credentials it holds.
	RecordWords = "key token secret password cookie"
	// looseWords often name a credential, and often something else.
	looseWords = "tokens pw pass passcode pin sig signature cred auth session sessionid salt pepper mnemonic"
	// aboutWords end the name of something that only has to do with a credential.
	aboutWords = "file path dir url uri name id type mode method provider header env arn store manager " +
		"endpoint scope expiry expiration ttl timeout lifetime length algorithm policy regex pattern label " +
		"hint prompt placeholder message description field prefix version"
	// whichWords end a name by saying which of several it is.
	whichWords = "prod production live dev development staging stage test qa local sandbox old new previous next " +
		"backup primary secondary main alt work personal admin base64 b64 hex value"
	switchWords = "max min use enable disable skip allow require no remote is has sort cache"
)

// Kind is what a name says of its value.
type Kind int

// The kinds of name.
const (
	Setting Kind = iota
	Credential
	Publishable // a key that is meant to be seen
)

// KindOf judges a variable's name.
func KindOf(name string) Kind {
	w := words.Of(name)
	isSwitchOrLimit := w.Has(switchWords) || w.Ends("auth") && len(w) > 2
	isIdentifier := w.Has("project issue space") && w.Ends("key") && !w.Has("api")
	switch {
	case !w.Ends(Words) && !strings.HasSuffix(name, "PASSWORD"), isSwitchOrLimit:
		return Setting
	case w[len(w)-1] == "tokens", name == "PWD", name == "GOOGLE_APPLICATION_CREDENTIALS":
		return Setting
	case w.Has("secret private"):
		return Credential
	case w.Has("public publishable anon") && w.Ends("key token"), isIdentifier:
		return Publishable
	}
	return Credential
}

// IsPublic reports whether a variable's name says that its value may be shown.
func IsPublic(name string) bool {
	w := words.Of(name)
	return w.Has("public publishable") && !w.Has("secret private password")
}

// IsConnectionString reports whether a variable is named like the address of a
// database or broker, which holds its password.
func IsConnectionString(name string) bool {
	const stores = "database db postgres postgresql pg sql mysql mariadb mssql redis mongo mongodb amqp rabbitmq"
	w := words.Of(name)
	switch {
	case w.Has("sqlite firebase rest api http public docs"):
		// These name a file, or a web address with a key of its own.
		return false
	case w.Ends("string str"):
		return w.Has("connection conn")
	}
	isBareDSN := len(w) == 1 && w.Ends("dsn")
	return isBareDSN || w.Ends("url uri dsn") && w.Has(stores)
}

// IsHeldBy reports whether code that reads the variable reads a credential.
func IsHeldBy(variable string) bool {
	return IsConnectionString(variable) || KindOf(variable) == Credential && !IsPublic(variable)
}

// runTogether matches the names in which no change of case shows the last word.
var runTogether = regexp.MustCompile(`(?i)(password|passwd|pwd|requirepass|secret|token|apikey|` +
	`accesskey|accountkey)\d*$`)

// Names reports whether a label says that the value beside it is a credential.
// It errs towards yes, where KindOf must also be right about settings.
func Names(label, value string) bool {
	if kind := KindOf(variableFor(label)); kind != Setting {
		return kind == Credential
	}
	w := words.Of(label)
	switch {
	case label == "PWD" && IsPath(value), label == "OLDPWD": // These are the shell's directories.
		return false
	case switchValue.MatchString(value):
		return w.Ends("pw pwd")
	case runTogether.MatchString(label), w.Ends(looseWords):
		return true
	case KindOf(withoutWhich(w)) == Credential && !IsPublic(label):
		return true
	}
	isAccessKey := w.Has("api access") && w.Has("key token")
	return !w.Ends(aboutWords) && (isAccessKey || w.Has("password passwd secret apikey"))
}

var ordinal = regexp.MustCompile(`^v?\d+$`)

// withoutWhich gives DB_PASS for DB_PASS_PROD_2.
func withoutWhich(w words.List) string {
	for len(w) > 0 && (w.Ends(whichWords) || ordinal.MatchString(w[len(w)-1])) {
		w = w[:len(w)-1]
	}
	return strings.ToUpper(strings.Join(w, "_"))
}

// SurelyNames is Names for a label that leaves no doubt, even among data, where a "key" may index a table.
func SurelyNames(label string) bool {
	w := words.Of(label)
	isKey := w.Ends("key") && w.Has(KeyKinds)
	isSure := isKey || w.Ends(PlainWords+" pass pw mnemonic") || runTogether.MatchString(label)
	return isSure && Names(label, "")
}

var collection = regexp.MustCompile(`(?i)(` + strings.ReplaceAll(RecordWords, " ", "|") + `|credential)s$`)

// IsCollection reports whether a label names several credentials, as "apiKeys" does.
func IsCollection(label string) bool { return collection.MatchString(label) }

// IsAbout reports whether a label names something that only has to do with a credential, such as its type.
func IsAbout(label string) bool { return words.Of(label).Ends(aboutWords) }

func variableFor(label string) string { return strings.ToUpper(strings.Join(words.Of(label), "_")) }

// credentialName gives the name under which a label's value is replaced by a secret decoy.
func credentialName(label string) string {
	if name := variableFor(label); KindOf(name) == Credential {
		return name
	}
	return "PASSWORD"
}
