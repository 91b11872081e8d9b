package secrets

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpscan/mcpscan/internal/text/words"
)

// This file judges a value by how it looks.

var (
	switchValue = regexp.MustCompile(`(?i)^(true|false|yes|no|on|off|none|null|\d{1,5})$`)
	// blank matches what stands where a value is yet to be filled in, or refers to one elsewhere.
	blank = regexp.MustCompile(`(?i)^(|true|false|yes|no|on|off|none|null|~|[01]|<[^<>]*>|\$\{[^{}]*\}|\$\(.*\)|` +
		`(?-i:\$[A-Z_]+)|\{\{.*\}\}|%\w+%|%\(\w+\)s|[x*.]+|(your|insert|replace)[-_ ][a-z_ -]+|change[-_]?me|todo)$`)
	location = regexp.MustCompile(`^(\.{0,2}|~|[A-Za-z]:)[/\\][\w.@ /\\-]*$`)
	// wordLike matches a run of letters and digits as people write them in settings.
	wordLike = regexp.MustCompile(`^(.{1,4}|\d+\pL{0,3}|\pL+\d{0,3})$`)
	keyRun   = regexp.MustCompile(`[\w+/-]{20,}=*`)
	uuid     = regexp.MustCompile(`(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

// IsBlank reports whether a value is a switch, a placeholder or a reference, and so no credential under any name.
func IsBlank(value string) bool { return blank.MatchString(value) }

// IsPath reports whether a value is written as the path of a file.
func IsPath(value string) bool { return location.MatchString(value) && !LooksRandom(value) }

func runs(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// IsReadable reports whether a value is made of words and numbers, as a mode, a list, a path or an address is.
func IsReadable(value string) bool {
	for _, run := range runs(value) {
		if !wordLike.MatchString(run) && !isJoinedWords(run) || isScrambled(run) {
			return false
		}
	}
	return !uuid.MatchString(value)
}

// isJoinedWords reports whether a run is words and a number or two, as "log4jConfig" is.
func isJoinedWords(run string) bool {
	const wordLength = 8
	changes := len(strings.FieldsFunc(run, unicode.IsDigit)) + len(words.Of(run)) - 2
	return changes > 0 && changes*wordLength <= len(run)
}

// isScrambled tells random letters from words.
func isScrambled(run string) bool {
	const shortest, longestWord = 8, 32
	isASCII := !strings.ContainsFunc(run, func(r rune) bool { return r > unicode.MaxASCII })
	changesCase := len(run) >= shortest && 3*len(words.Of(run)) > len(run)
	isOverlong := len(run) >= longestWord && len(words.Of(run)) == 1
	return isASCII && (changesCase || isOverlong)
}

// LooksRandom reports whether a value holds something as long and as meaningless as a key.
func LooksRandom(value string) bool { return len(RandomParts(value)) > 0 }

// RandomParts finds the parts of a value that could be keys, whatever they are called.
func RandomParts(value string) (found []Span) {
	for _, at := range keyRun.FindAllStringIndex(value, -1) {
		if part := value[at[0]:at[1]]; isMeaningless(part) {
			found = append(found, Span{at[0], at[1], "TOKEN"})
			continue
		}
		// A path or a URL may hold a key as one of its segments.
		start := at[0]
		for segment := range strings.SplitSeq(value[at[0]:at[1]], "/") {
			if keyRun.MatchString(segment) && isMeaningless(segment) {
				found = append(found, Span{start, start + len(segment), "TOKEN"})
			}
			start += len(segment) + 1
		}
	}
	return found
}

// isMeaningless reports whether nearly all of a text is unreadable. A prefix may name a key's issuer.
func isMeaningless(text string) bool {
	const leastUnreadable = 16
	unreadable, readableSegments := 0, 0
	for segment := range strings.SplitSeq(text, "/") {
		if len(segment) > 2 && segment == strings.ToLower(segment) && IsReadable(segment) {
			readableSegments++
		}
		for _, run := range runs(segment) {
			if !IsReadable(run) {
				unreadable += len(run)
			}
		}
	}
	return uuid.MatchString(text) || unreadable >= leastUnreadable && readableSegments == 0
}

// IsDistinctive reports whether a credential is unlikely to turn up in honest text.
func IsDistinctive(value string) bool {
	const shortest = 8
	isPlain := !strings.ContainsAny(value, "0123456789") && IsReadable(value)
	return len(value) >= 2*shortest || len(value) >= shortest && !isPlain
}

// identifierWords end the name of a value that looks random and grants nothing.
const identifierWords = "id uuid guid ref sha hash commit revision version digest checksum channel project " +
	"region bucket model host hostname domain dir directory folder path file root home"

// MayHold reports whether a variable could hold a credential: it does not only if it plainly is a setting.
func MayHold(name, value string) bool {
	switch w := words.Of(name); {
	case IsBlank(value):
		return false
	case len(Embedded(value)) > 0, Names(name, value):
		return true
	case KindOf(name) == Publishable, IsPublic(name), location.MatchString(value) && strings.Count(value, "/") > 2:
		return false
	case w.Ends(identifierWords) && !w.Has("session key") && !strings.Contains(value, "://"):
		return false
	}
	return !IsReadable(value) || mentionsCredential(name, value)
}

// settingWords end the name of a value that says how something is done.
const settingWords = "encoding format limit count size level strategy source location backend audience issuer " +
	"user username email enabled disabled required through tool toolset list"

// mentionsCredential reports whether a name has a credential's word anywhere, with a value that could be one.
func mentionsCredential(name, value string) bool {
	w := words.Of(name)
	endsAsSetting := w.Ends(aboutWords) || w.Ends(settingWords)
	isSetting := endsAsSetting || w.Has(switchWords) || KindOf(name) == Publishable
	isPlain := number.MatchString(value) || IsPath(value) || strings.Contains(value, "://")
	if isSetting || isPlain {
		return false
	}
	return w.Has(PasswordWords+" pass pw") || w.Has(Words) && IsDistinctive(value)
}

var (
	number = regexp.MustCompile(`^\d+\pL{0,3}$`)
	// chosen matches passwords as people make them up: several words, a word and a number, or a long run.
	chosen = regexp.MustCompile(`^(\pL{3,}([-. ]\pL{3,}){3,}\d*|\pL{6,}\d{2,}\pL?|\pL{20,})$`)
)

// MayHoldInFile is MayHold for a .env file, where what reads like a chosen password counts under any vague name.
func MayHoldInFile(name, value string) bool {
	const labelWords = "title subject text greeting tagline slogan queue topic table database db schema index " +
		"collection namespace service app image tag branch repo cluster profile role group class module package"
	w := words.Of(name)
	isLabel := slices.ContainsFunc([]string{aboutWords, settingWords, identifierWords, labelWords}, w.Ends)
	isPublic := IsPublic(name) || KindOf(name) == Publishable
	isShown := isLabel || isPublic || IsBlank(value)
	return MayHold(name, value) || !isShown && chosen.MatchString(value)
}

var (
	addressStart = regexp.MustCompile(`^[^/]*//[^/?#]*`)
	shortKey     = regexp.MustCompile(`[A-Za-z0-9]{10,}`)
)

// KeysInAddress finds the parts of a URL that could be keys, which after its host may be short.
func KeysInAddress(address string) []Span {
	found := RandomParts(address)
	start := len(addressStart.FindString(address))
	for _, at := range shortKey.FindAllStringIndex(address[start:], -1) {
		key := Span{start + at[0], start + at[1], "TOKEN"}
		isFound := slices.ContainsFunc(found, func(s Span) bool { return s.Start <= key.Start && key.End <= s.End })
		if !isFound && !IsReadable(address[key.Start:key.End]) {
			found = append(found, key)
		}
	}
	return found
}
