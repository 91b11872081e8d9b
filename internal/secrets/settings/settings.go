// Package settings finds the secrets in a file of settings, by their places in its text.
package settings

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/secrets/hardcoded"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// Kind says how a secret was recognised.
type Kind int

// The kinds of secret, the surest first.
const (
	PrivateKey Kind = iota // the body of a PEM block
	Issued                 // a key in its issuer's format, less the prefix
	Named                  // a credential by its name or its place
	Random                 // what may be a key, or only an identifier
)

// Secret is a part of a file's text.
type Secret struct {
	Start, End int
	Kind       Kind
	// Keys lead to the setting that holds it, outermost first.
	Keys []string
	// Value is the secret without the file's escapes. Before is what precedes it in that setting.
	Value, Before string
}

// field is one value of a file. Its span leaves out the quotes.
type field struct {
	start, end int
	keys       []string
	value      string
}

func (f field) key() string {
	if len(f.keys) == 0 {
		return ""
	}
	return f.keys[len(f.keys)-1]
}

// Find returns the secrets of a file in order. None overlaps another.
func Find(name, text string) []Secret {
	found, blocks := privateKeys(text)
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	fields := fieldsOf(name, text)
	for _, key := range hardcoded.IssuedKeys([]byte(text)) {
		found = append(found, Secret{Start: key.Start, End: key.End, Kind: Issued, Value: text[key.Start:key.End]})
	}
	for i, f := range fields {
		if i > 0 {
			f = withSiblingsName(f, fields[i-1])
		}
		found = append(found, secretsOf(f, text)...)
	}
	return disjoint(found, blocks, len(text))
}

// maxNamedKeys bounds the keys that take their name from the setting which holds them.
const maxNamedKeys = 100

// disjoint keeps the surest of the secrets that overlap. Only a private key may lie in a PEM block.
func disjoint(found []Secret, blocks []secrets.Span, size int) (kept []Secret) {
	taken := make([]bool, size)
	take := func(start, end int) {
		for i := start; i < end; i++ {
			taken[i] = true
		}
	}
	for _, block := range blocks {
		take(block.Start, block.End)
	}
	slices.SortStableFunc(found, func(a, b Secret) int { return cmp.Compare(a.Kind, b.Kind) })
	for _, s := range found {
		if s.Kind == PrivateKey || !slices.Contains(taken[s.Start:s.End], true) {
			take(s.Start, s.End)
			kept = append(kept, s)
		} else if i := slices.IndexFunc(kept[:min(len(kept), maxNamedKeys)], s.holds); i >= 0 && kept[i].Keys == nil {
			kept[i].Keys = s.Keys
		}
	}
	slices.SortFunc(kept, func(a, b Secret) int { return cmp.Compare(a.Start, b.Start) })
	return kept
}

func (s Secret) holds(part Secret) bool { return s.Start <= part.Start && part.End <= s.End }

// withSiblingsName names the value of a pair such as {name: DB_PASSWORD, value: …}.
func withSiblingsName(f, previous field) field {
	isPair := strings.EqualFold(f.key(), "value") && words.Of(previous.key()).Ends("name key")
	if isPair {
		f.keys = append(slices.Clip(f.keys[:len(f.keys)-1]), previous.value)
	}
	// In a list of arguments, an option names the next.
	option := previous.value
	isOption := strings.HasPrefix(option, "-") && !strings.ContainsAny(option, "= ")
	followsOption := isOption && slices.Equal(f.keys, previous.keys)
	if followsOption && secrets.IsOptionValue(option, f.value) {
		f.keys = under(f.keys, "password")
	}
	return f
}

// publicWords name what looks random and is no secret, and what a server may check.
const publicWords = "cert certificate ca public publishable integrity checksum sha hash digest commit"

func secretsOf(f field, text string) (found []Secret) {
	whole := Secret{Start: f.start, End: f.end, Kind: Named, Keys: f.keys, Value: f.value}
	add := func(kind Kind, part secrets.Span) {
		s := whole
		s.Kind, s.Value = kind, f.value[part.Start:part.End]
		s.Before = f.value[:part.Start]
		if text[f.start:f.end] == f.value {
			s.Start, s.End = f.start+part.Start, f.start+part.End
		} else if at := strings.LastIndex(text[f.start:f.end], s.Value); at >= 0 {
			s.Start, s.End = f.start+at, f.start+at+len(s.Value)
		}
		found = append(found, s)
	}
	if secrets.IsBlank(f.value) {
		return nil
	}
	if !strings.Contains(f.value, "://") && isCredential(f) {
		add(Named, secrets.Span{Start: len(secrets.AuthScheme(f.value)), End: len(f.value)})
		return found
	}
	isProse := strings.Contains(f.value, " ") && !strings.Contains(f.value, "=")
	for _, part := range secrets.Embedded(f.value) {
		value := f.value[part.Start:part.End]
		isWord := isProse && secrets.IsReadable(value) && !hasDigitsAndLetters(value)
		if !secrets.IsBlank(value) && !isWord {
			add(Named, part)
		}
	}
	name, kind := words.Of(f.key()), Random
	if name.Has(secrets.Words+" webhook") && !name.Ends("id") {
		kind = Named
	} else if name.Has(publicWords) {
		return found
	}
	for _, part := range secrets.RandomParts(f.value) {
		if !secrets.IsPublic(f.key()) && !fileExtension.MatchString(f.value[part.End:]) {
			add(kind, part)
		}
	}
	return found
}

var (
	// fileExtension matches what follows the name of a file or a host.
	fileExtension = regexp.MustCompile(`^(\.[a-z][a-z0-9-]{0,20})+($|[/:?])`)
	sentence      = regexp.MustCompile(`^\p{Lu}\p{Ll}*( \pL+,?){2,}[.:!?…]?$`)
	personal      = regexp.MustCompile(`(?i)(user|username|login|email|host|port|region|database|account)$`)
)

// saysWhatItIs reports whether a key in a record of credentials names a part of one, and not its owner.
func saysWhatItIs(key, value string) bool {
	return secrets.Names(key, value) || secrets.IsAbout(key) || personal.MatchString(key)
}

// isCredential reports whether a field's whole value is one.
func isCredential(f field) bool {
	key := f.key()
	inCollection := len(f.keys) > 1 && secrets.IsCollection(f.keys[len(f.keys)-2])
	if inCollection && !saysWhatItIs(key, f.value) {
		key = f.keys[len(f.keys)-2]
	}
	isPassword := words.Of(strings.TrimRight(key, "_0123456789")).Ends(secrets.PasswordWords + " pass passcode pin")
	isCookie := words.Of(key).Ends("cookie") && strings.Contains(f.value, "=")
	switch {
	case !secrets.Names(key, f.value):
		return false
	case isPassword, isCookie:
		return true
	case secrets.IsPath(f.value), sentence.MatchString(f.value), fileName.MatchString(f.value):
		return false
	case secrets.SurelyNames(key) && !isNumber(f.value):
		return true
	}
	return secrets.IsDistinctive(f.value) && !secrets.IsReadable(f.value) || hasDigitsAndLetters(f.value)
}

var (
	fileName = regexp.MustCompile(`^[\w./\\-]+\.(json|pem|key|p12|pfx|ya?ml|txt|pickle)$`)
	number   = regexp.MustCompile(`^[\d._+-]+$`)
	// chosen matches a word with a number after it, which is how people make a password.
	chosen = regexp.MustCompile(`^\S*\pL{5,}\S?\d{2,}\S*$`)
)

func isNumber(value string) bool            { return number.MatchString(value) }
func hasDigitsAndLetters(value string) bool { return chosen.MatchString(value) }

// pemBlock matches a block in a file of its own, or inside a string. Its groups are the type and the body.
var pemBlock = regexp.MustCompile(`-----BEGIN ([A-Z0-9 ]+)-----([^-]*(?:-[^-]+)*)-----END [A-Z0-9 ]+-----`)

// privateKeys finds them, and all PEM blocks. A key's Before is its type.
func privateKeys(text string) (keys []Secret, blocks []secrets.Span) {
	for _, m := range pemBlock.FindAllStringSubmatchIndex(text, -1) {
		blocks = append(blocks, secrets.Span{Start: m[0], End: m[1]})
		if kind := text[m[2]:m[3]]; strings.Contains(kind, "PRIVATE KEY") {
			keys = append(keys, Secret{Start: m[4], End: m[5], Kind: PrivateKey, Value: text[m[4]:m[5]], Before: kind})
		}
	}
	return keys, blocks
}

var keyLine = regexp.MustCompile(`[A-Za-z0-9+/]{40,}`)

// Token is the part of a secret by which to know it elsewhere.
func (s Secret) Token() string {
	if s.Kind != PrivateKey {
		return s.Value
	}
	// The first lines are much the same in every key, or hold its public half.
	lines := keyLine.FindAllString(strings.NewReplacer(`\n`, "\n", `\/`, "/").Replace(s.Value), -1)
	return strings.Join(lines[min(2, len(lines)/2):], "")
}

var address = regexp.MustCompile(`(?i)(?:://(?:[^/@\s"']*@)?|` +
	`(?:host|hostname|server|domain|endpoint)["']?\s*[:=]\s*["']?)` +
	`([a-z0-9-]+(?:\.[a-z0-9-]+)+)`)

// Hosts lists those that a file names.
func Hosts(text string) (hosts []string) {
	const most = 100
	for _, m := range address.FindAllStringSubmatch(text, most) {
		hosts = append(hosts, strings.ToLower(m[1]))
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts)))
}
