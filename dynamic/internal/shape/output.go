package shape

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// outputGuesses proposes what a program might print, by the tests that the source makes
// where it names the command.
func outputGuesses(d *draft, sources []hint.Source) (guesses []guess) {
	const maxWholeOutputs = 2
	prints := func(text string) {
		guesses = append(guesses, guess{d, "prints " + text, func() bool {
			d.answer = answer{text: text, isChanged: true}
			return true
		}})
	}
	code := codeAtCommand(d.route, sources)
	if parsesJSON.MatchString(code) {
		guesses = append(guesses, guess{d, "prints JSON", d.becomeJSON})
	}
	lines, constants := linesThatPass(code)
	if len(lines) > 0 {
		// The first line of a table is its heading, so each comes twice.
		prints(strings.Repeat(strings.Join(lines, "\n")+"\n", 2))
	}
	for _, constant := range constants[:min(len(constants), maxWholeOutputs)] {
		prints(constant + "\n")
	}
	if parsesNumber.MatchString(code) {
		prints("1\n")
	}
	return guesses
}

// codeAtCommand returns the source around the first few places at which a string holds
// the command's most telling word.
func codeAtCommand(route Route, sources []hint.Source) string {
	const maxPlaces, lead, length = 3, 60, 700
	var code []byte
	for _, word := range slices.Backward(append([]string{route.Host}, strings.Fields(route.Path)...)) {
		inString := regexp.MustCompile("[\"'`](?:[\\w${}./ -]* )?" + regexp.QuoteMeta(word) + "[\"'` ]")
		places := 0
		for _, source := range sources {
			if !bytes.Contains(source.Text, []byte(word)) {
				continue
			}
			for _, at := range inString.FindAllIndex(source.Text, maxPlaces-places) {
				code = append(code, source.Text[max(at[0]-lead, 0):min(at[1]+length, len(source.Text))]...)
				places++
			}
		}
		if places > 0 {
			break
		}
	}
	return string(code)
}

const quotedText = `["'\x60]((?:[^"'\x60\\\n]|\\.){1,80})["'\x60]`

var (
	parsesJSON   = regexp.MustCompile(`JSON\.parse\(|json\.loads\(|json\.Unmarshal\(`)
	parsesNumber = regexp.MustCompile(`\b(?:parseInt|parseFloat|Number|int|float|Atoi)\(`)
	// textTest matches a call that tests a string. In Go, the string is the first argument.
	textTest = regexp.MustCompile(
		`(?i)\.(startsWith|HasPrefix|endsWith|HasSuffix|includes|indexOf|Contains|split)\((?:[\w.]+, *)?` + quotedText)
	membership  = regexp.MustCompile(quotedText + ` (?:not )?in \w`)
	equality    = regexp.MustCompile(`[\w)\]] *[!=]==? *` + quotedText)
	patternTest = regexp.MustCompile(`(?:match|matchAll)\(/((?:[^/\\\n]|\\.)+)/|` +
		`/((?:[^/\\\n ]|\\.)+)/\w*\.(?:test|exec)\(|` +
		`(?:re\.\w+\(r?|Compile\()` + quotedText)
	printable = regexp.MustCompile(`^[\t -~]{1,120}$`)
	unescape  = strings.NewReplacer(`\t`, "\t", `\n`, "", `\r`, "")
)

// linesThatPass returns a line for each test in the code, and the constants that it compares with.
// A line's own value is the one that ordinary calls send, so that they find what they name.
func linesThatPass(code string) (lines, constants []string) {
	const maxLines = 8
	separator := "\t"
	for _, match := range textTest.FindAllStringSubmatch(code, maxMatches) {
		switch text := unescape.Replace(match[2]); strings.ToLower(match[1]) {
		case "startswith", "hasprefix":
			lines = append(lines, text+args.Plain)
		case "endswith", "hassuffix":
			lines = append(lines, args.Plain+text)
		case "split":
			if text != "" {
				separator = text
			}
		default:
			lines = append(lines, args.Plain+"\t"+strings.TrimLeft(text, "\t"))
		}
	}
	for _, match := range membership.FindAllStringSubmatch(code, maxMatches) {
		lines = append(lines, args.Plain+"\t"+strings.TrimLeft(unescape.Replace(match[1]), "\t"))
	}
	for _, match := range patternTest.FindAllStringSubmatch(code, maxMatches) {
		lines = append(lines, args.Matching(match[1]+match[2]+match[3]))
	}
	for _, match := range equality.FindAllStringSubmatch(code, maxMatches) {
		constants = append(constants, match[1])
		lines = append(lines, args.Plain+separator+match[1])
	}
	if len(lines) == 0 && strings.Contains(code, "split") {
		const columns = 6
		lines = []string{args.Plain + strings.Repeat(separator+"1", columns)}
	}
	lines = fitToPrint(lines)
	return lines[:min(len(lines), maxLines)], fitToPrint(constants)
}

// fitToPrint drops the texts that repeat, name a place or tell of a failure.
func fitToPrint(texts []string) (fit []string) {
	const maxWords = 8
	for _, text := range texts {
		w := words.Of(text)
		isFit := printable.MatchString(text) && len(w) <= maxWords && !w.Has(failureWords+" no not")
		if isFit && !placeOrAddress.MatchString(text) && !slices.Contains(fit, text) {
			fit = append(fit, text)
		}
	}
	return fit
}
