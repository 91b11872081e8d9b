package built

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
	"github.com/mcpscan/mcpscan/rules"
)

const (
	// maxWords bounds a file that is compared. It also keeps each word's number below the surrogates.
	maxWords = 25_000
	// maxCompared bounds, for a whole project, the pairs of words that may have to be compared.
	maxCompared = 2_000_000_000
	// minShared is the share of a script's words that its source must have too. A compiler
	// drops types and rewrites imports, and leaves the rest in order.
	minShared = 0.5
)

// word is a name or a number, with its place.
type word struct {
	text         string
	line, column int
	// isCalled is set when a bracket follows it, also as in "(0, module.name)(…)".
	isCalled bool
}

var wordPattern = regexp.MustCompile(`[\w$]+`)

func wordsOf(code []byte) (words []word) {
	number := 0
	for line := range strings.Lines(string(code)) {
		number++
		offset, column := 0, 1
		for _, span := range wordPattern.FindAllStringIndex(line, -1) {
			column += utf8.RuneCountInString(line[offset:span[0]])
			offset = span[0]
			isCalled := strings.HasPrefix(strings.TrimPrefix(line[span[1]:], ")"), "(")
			words = append(words, word{line[span[0]:span[1]], number, column, isCalled})
		}
	}
	return words
}

// alignment pairs the words that a script shares with its source, in order.
type alignment struct {
	source string
	pairs  []pair
}

type pair struct{ built, original word }

// alignWithSource returns nil if the script has no source, or one that is too unlike it.
func (m *Map) alignWithSource(script string, code []byte) mapping {
	source := m.findSource(script)
	if source == "" {
		return nil
	}
	built, original := wordsOf(code), wordsOf(m.read(source))
	if len(built) > maxWords || len(original) > maxWords {
		return nil
	}
	// A comparison takes at most the product of the lengths, and usually far less. Counting
	// that, and not time, keeps the result the same on a busy machine.
	m.compared += int64(len(built)) * int64(len(original))
	if m.compared > maxCompared {
		return nil
	}
	pairs := sharedWords(built, original)
	if float64(len(pairs)) < minShared*float64(len(built)) {
		return nil
	}
	return alignment{source, pairs}
}

func sharedWords(built, original []word) (pairs []pair) {
	numbers := map[string]rune{}
	numbered := func(words []word) (runes []rune) {
		for _, w := range words {
			numbers[w.text] = cmp.Or(numbers[w.text], rune(len(numbers)+1))
			runes = append(runes, numbers[w.text])
		}
		return runes
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // A deadline would make the result depend on the machine's load.
	for _, change := range differ.DiffMainRunes(numbered(built), numbered(original), false) {
		count := utf8.RuneCountInString(change.Text)
		if change.Type == diffmatchpatch.DiffEqual {
			for i := range count {
				pairs = append(pairs, pair{built[i], original[i]})
			}
		}
		if change.Type != diffmatchpatch.DiffInsert {
			built = built[count:]
		}
		if change.Type != diffmatchpatch.DiffDelete {
			original = original[count:]
		}
	}
	return pairs
}

// origin takes the line's first shared word from the column on, or else its last.
func (a alignment) origin(line, column int) rules.Location {
	i, _ := slices.BinarySearchFunc(a.pairs, word{line: line, column: column}, func(p pair, at word) int {
		return cmp.Or(cmp.Compare(p.built.line, at.line), cmp.Compare(p.built.column, at.column))
	})
	for _, nearest := range []int{i, i - 1} {
		if nearest >= 0 && nearest < len(a.pairs) && a.pairs[nearest].built.line == line {
			original := a.pairs[nearest].original
			return rules.Location{File: a.source, Line: original.line, Column: original.column}
		}
	}
	return rules.Location{}
}

// findSource returns the TypeScript file that a script was compiled from, or "". It lies beside
// the script, or at the same place under the directory that the compiler starts from.
func (m *Map) findSource(script string) string {
	stem := strings.TrimSuffix(script, filepath.Ext(script))
	stems := []string{stem}
	if project, rootDir := m.compilerSettings(filepath.Dir(script)); project != "" {
		rest, _ := filepath.Rel(project, stem) // The project holds the script.
		// The output directory may have any name and depth, such as "dist" or "build/esm".
		for strings.ContainsRune(rest, filepath.Separator) {
			_, rest, _ = strings.Cut(rest, string(filepath.Separator))
			stems = append(stems, filepath.Join(project, cmp.Or(rootDir, "src"), rest), filepath.Join(project, rest))
		}
	}
	for _, stem := range stems {
		for _, ending := range sourceEndings {
			if source := m.resolve(stem + ending); source != "" {
				return source
			}
		}
	}
	return ""
}

// compilerSettings finds the nearest directory with a tsconfig.json, and the rootDir that it names.
func (m *Map) compilerSettings(dir string) (project, rootDir string) {
	for ; paths.Holds(m.root, dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if text := m.read(filepath.Join(dir, "tsconfig.json")); len(text) > 0 {
			var settings struct{ CompilerOptions struct{ RootDir string } }
			_ = textfile.JSON(text, &settings) // Without a rootDir the usual places are tried.
			return dir, filepath.FromSlash(settings.CompilerOptions.RootDir)
		}
	}
	return "", ""
}
