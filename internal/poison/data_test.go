package poison

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestPhrasesAreWellFormed(t *testing.T) {
	for heading, line := range phraseLines() {
		if heading[0] != '@' && !slices.Contains(signalNames, heading) {
			t.Errorf("[%s] is no signal", heading)
		}
		for word := range strings.FieldsSeq(strings.ReplaceAll(line, "|", " ")) {
			_, err := strconv.Atoi(word[1:])
			badSkip := word[0] == '~' && err != nil
			unknownClass := word[0] == '@' && classes[word] == nil
			if badSkip || unknownClass {
				t.Errorf("%q: %s is no skip and no class", line, word)
			}
		}
	}
}

func TestEachSignalHasAName(t *testing.T) {
	if last := signal(1) << (len(signalNames) - 1); last != vouches {
		t.Errorf("%d names do not end at the last signal", len(signalNames))
	}
}

func TestWeightsAreWellFormed(t *testing.T) {
	for line := range strings.Lines(weightsFile) {
		_, number, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if _, err := strconv.ParseFloat(number, 64); err != nil {
			t.Errorf("%q: %v", line, err)
		}
	}
}
