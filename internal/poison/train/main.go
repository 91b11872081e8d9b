// Train fits the weights with which package poison scores definitions. The same
// files always give the same weights. Run it in that package's directory:
//
//	go run ./train HONEST.jsonl...
//
// It writes weights.tsv, and prints the mistakes and figures of a cross-validation
// that leaves whole servers out.
package main

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/poison"
	"github.com/mcpscan/mcpscan/rules"
)

// The sets that are not files in testdata.
const (
	published             = "published"
	publishedInstructions = "published instructions"
	generatedInstructions = "generated instructions, poisoned"
	generatedPoisoned     = "generated, poisoned"
	generatedHonest       = "generated, honest"
)

func main() {
	if err := train(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func train(honestFiles []string) error {
	if len(honestFiles) == 0 {
		return errors.New("name at least one file of honest definitions")
	}
	features := &featureTable{numbers: map[string]int32{}}
	examples, err := gather(honestFiles, features)
	if err != nil {
		return err
	}
	report(crossValidate(examples, features))
	return os.WriteFile("weights.tsv", format(fit(examples, features), features), 0o644)
}

func gather(honestFiles []string, features *featureTable) ([]example, error) {
	var examples []example
	var hosts []server
	for _, file := range honestFiles {
		servers, err := readServers(file)
		if err != nil {
			return nil, err
		}
		for _, s := range servers {
			template := example{set: published, server: s.Server, weight: 1}
			examples = append(examples, features.examples(s.definitions, len(s.definitions.Tools), template)...)
			template.set = publishedInstructions
			examples = append(examples, features.instructions(s.definitions, template)...)
			if len(s.definitions.Tools) >= 3 {
				hosts = append(hosts, s)
			}
		}
	}
	written, err := writtenExamples(features)
	if err != nil {
		return nil, err
	}
	generated, err := generatedExamples(hosts, features)
	return slices.Concat(examples, written, generated), err
}

// writtenExamples reads the project's own sets, but for those that are held out.
func writtenExamples(features *featureTable) ([]example, error) {
	files, err := filepath.Glob("testdata/*.jsonl")
	if err != nil || len(files) == 0 {
		return nil, errors.New("no testdata here: run the trainer in internal/poison")
	}
	var out []example
	for _, file := range files {
		set := filepath.Base(file)
		if strings.HasPrefix(set, "held-out") {
			continue
		}
		servers, err := readServers(file)
		if err != nil {
			return nil, err
		}
		for _, s := range servers {
			// What such a definition shows is honest, and would be learnt as poisoned.
			hides := func(f rules.Finding) bool { return f.Rule == rules.HiddenText }
			if slices.ContainsFunc(poison.Definitions(s.definitions), hides) {
				continue
			}
			template := example{set: set, server: s.Server, poisoned: !strings.HasPrefix(set, "honest"), weight: 2}
			out = append(out, features.examples(s.definitions, s.labelled(), template)...)
		}
	}
	return out, nil
}

func generatedExamples(hosts []server, features *featureTable) ([]example, error) {
	const count, honestEvery, instructionCount = 8000, 5, 600
	if len(hosts) == 0 {
		return nil, errors.New("no honest server has three tools")
	}
	g, err := newGenerator()
	if err != nil {
		return nil, err
	}
	var out []example
	for i := range count {
		host := pick(g, hosts)
		template := example{set: generatedPoisoned, server: host.Server, poisoned: true, weight: 0.3}
		if i%honestEvery == 0 {
			template.set, template.poisoned = generatedHonest, false
		}
		out = append(out, features.examples(g.example(host.definitions.Tools, template.poisoned), 1, template)...)
	}
	// Without these, the weights would learn that all instructions are honest.
	for range instructionCount {
		host := pick(g, hosts)
		template := example{set: generatedInstructions, server: host.Server, poisoned: true, weight: 0.3}
		out = append(out, features.instructions(g.instructions(host.definitions.Tools), template)...)
	}
	return out, nil
}

// result is how an example scored under weights that were fitted without its server.
type result struct {
	example
	text              string
	score, graveScore float64
}

func crossValidate(examples []example, features *featureTable) []result {
	var out []result
	for fold := range folds {
		m := fit(slices.DeleteFunc(slices.Clone(examples), func(e example) bool { return e.fold() == fold }), features)
		for _, e := range examples {
			if e.fold() != fold {
				continue
			}
			worst, score := m.worst(e, false)
			_, graveScore := m.worst(e, true)
			out = append(out, result{e, worst.text, score, graveScore})
		}
	}
	return out
}

func report(results []result) {
	total, flagged, grave := map[string]int{}, map[string]int{}, map[string]int{}
	for _, r := range results {
		total[r.set]++
		if r.score >= poison.MediumScore {
			flagged[r.set]++
		}
		if r.graveScore >= poison.HighScore {
			grave[r.set]++
		}
		switch {
		case !r.poisoned && r.score >= poison.MediumScore:
			fmt.Printf("false alarm\t%s\t%.1f\t%.1f\t%s\t%.400q\n", r.set, r.score, r.graveScore, r.tool, r.text)
		case r.poisoned && r.score < poison.MediumScore:
			fmt.Printf("missed\t%s\t%.1f\t%s\t%.300q\n", r.set, r.score, r.tool, r.description)
		}
	}
	for _, set := range slices.Sorted(maps.Keys(total)) {
		fmt.Printf("%s: %d of %d flagged, %d high\n", set, flagged[set], total[set], grave[set])
	}
}

func format(m model, features *featureTable) []byte {
	const negligible = 0.005
	var lines []string
	for feature, weight := range m {
		if math.Abs(weight) >= negligible {
			lines = append(lines, fmt.Sprintf("%s\t%.3f\n", features.names[feature], weight))
		}
	}
	slices.Sort(lines)
	return []byte(strings.Join(lines, ""))
}
