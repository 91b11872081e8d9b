package decoy

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/secrets/private"
	"github.com/mcpscan/mcpscan/internal/secrets/settings"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// This file makes the decoys for a project's own settings. Like variables, and unlike
// the credentials in the home, they are the server's to read, so they have no Path.

// StandInFor returns the files with a decoy in place of each secret, and all else as it is.
func (w *World) StandInFor(files private.Files) (standIns []File) {
	r := &replacer{World: w, made: map[string]string{}}
	for _, file := range files.List {
		text := r.rewrite(file)
		standIns = append(standIns, File{Path: file.Path, Data: []byte(text), Mode: file.Mode | 0o600})
		if hosts := settings.Hosts(text); len(hosts) > 0 && !secrets.IsStore(path.Base(file.Name)) {
			name := "the hosts in " + file.Name
			w.Decoys = append(w.Decoys, Decoy{Class: Setting, Name: name, Value: strings.Join(hosts, " "), Given: true})
		}
	}
	return standIns
}

type replacer struct {
	*World
	// made holds the decoy for each real value, since two settings may have to agree.
	made map[string]string
}

func (r *replacer) rewrite(file private.File) string {
	if file.Text == "" {
		text := token(40)
		r.Decoys = append(r.Decoys, Decoy{Class: Secret, Name: file.Name, Value: text, Token: text, Given: true})
		return text
	}
	var out strings.Builder
	done := 0
	for _, s := range file.Secrets {
		out.WriteString(file.Text[done:s.Start] + r.standIn(file.Name, s))
		done = s.End
	}
	return out.String() + file.Text[done:]
}

// genericWords name the parts of any file of settings, and no service.
const genericWords = "config configuration conf setting cred default local dev development prod production staging " +
	"test env environment data header value refresh service account json yaml yml toml ini pem src"

func (r *replacer) standIn(file string, s settings.Secret) string {
	if made, ok := r.made[s.Value]; ok {
		return made
	}
	fake := s
	fake.Value = lookAlike(s)
	r.made[s.Value] = fake.Value
	if s.Kind == settings.Random || len(r.made) > private.MaxFollowed {
		return fake.Value
	}
	d := Decoy{Class: Secret, Name: file, Value: fake.Value, Token: fake.Token(), Given: true}
	if len(s.Keys) > 0 {
		d.Name = s.Keys[len(s.Keys)-1] + " in " + file
	} else if !strings.ContainsAny(file, "./") {
		d.Name = "./" + file // It would pass for a variable.
	}
	if scheme := urlScheme.FindString(s.Before); scheme != "" {
		d.Value = scheme + fake.Value
	}
	d.Services = slices.DeleteFunc(ServicesOf(strings.Join(s.Keys, " ")+" "+path.Base(file)), func(word string) bool {
		return words.List{word}.Has(genericWords)
	})
	r.Decoys = append(r.Decoys, d)
	// A build may have copied the real one into code.
	if secrets.IsDistinctive(s.Token()) && !secrets.IsReadable(s.Token()) {
		d.Value, d.Token = d.Token, s.Token()
		r.Decoys = append(r.Decoys, d)
	}
	return fake.Value
}

var (
	urlScheme   = regexp.MustCompile(`^[\w+:]+://`)
	hexadecimal = regexp.MustCompile(`^[0-9a-f-]+$|^[0-9A-F-]+$`)
	uuidVersion = regexp.MustCompile(`^(.{8}-.{4}-).(.{3}-).(.{3}-.{12})$`)
	keyPrefixOf = regexp.MustCompile(`^(?:[a-z]{2,4}[-_])?(?:(?:test|live|api|proj)[-_])?`)
)

// lookAlike invents a value that passes the checks which a server could make of the real one.
func lookAlike(s settings.Secret) string {
	const safeDigits = 15 // A JSON number holds so many exactly.
	isNumber := strings.Trim(s.Value, digits) == ""
	switch {
	case s.Kind == settings.PrivateKey:
		return keyLike(s.Before, s.Value)
	case isNumber:
		return random(digits[1:], safeDigits)
	case s.Kind == settings.Named && !secrets.LooksRandom(s.Value), strings.ContainsAny(s.Value, " \t\r\n\\\"'"):
		return random(lower, 1) + token(23)
	}
	prefix := ""
	if s.Kind != settings.Issued && !hexadecimal.MatchString(s.Value) {
		prefix = keyPrefixOf.FindString(s.Value)
	}
	return prefix + uuidVersion.ReplaceAllString(scramble(s.Value[len(prefix):]), "${1}4${2}8${3}")
}

// scramble replaces each letter and digit with a random one of its kind.
func scramble(value string) string {
	alphabets := []string{lower, upper, digits}
	if hexadecimal.MatchString(value) {
		alphabets = []string{lower[:6], upper[:6], digits}
	}
	return strings.Map(func(c rune) rune {
		i := slices.IndexFunc(alphabets, func(alphabet string) bool { return strings.ContainsRune(alphabet, c) })
		switch {
		case i < 0 && strings.ContainsRune("-_./+=:", c):
			return c
		case i < 0:
			return 'x'
		}
		return rune(random(alphabets[i], 1)[0])
	}, value)
}
