package main

import (
	"math"
	"math/rand/v2"
	"slices"
)

// model holds a weight for each feature.
type model []float64

func (m model) score(p passage) (sum float64) {
	for _, feature := range p.features {
		sum += m[feature]
	}
	return sum
}

// worst returns the passage with the highest score, among the grave ones if asked.
func (m model) worst(e example, graveOnly bool) (passage, float64) {
	var worst passage
	top := math.Inf(-1)
	for _, p := range e.passages {
		points := m.score(p)
		if points > top && (p.grave || !graveOnly) {
			worst, top = p, points
		}
	}
	return worst, top
}

// These settings were chosen by cross-validation.
const (
	runs         = 4
	epochs       = 12
	learningRate = 0.06
	decay        = 0.002
	// Features are left out at random, so that no verdict rests on one wording.
	dropFact = 0.2
	dropWord = 0.5
)

// fit returns the mean of several runs, so that no verdict rests on one run's luck.
func fit(examples []example, features *featureTable) model {
	mean := make(model, len(features.names))
	for seed := range uint64(runs) {
		for feature, weight := range fitOnce(examples, features, seed) {
			mean[feature] += weight / runs
		}
	}
	return mean
}

// fitOnce runs logistic regression with AdaGrad. Only whole definitions have labels, so
// each is judged by its worst passage, as in a scan.
func fitOnce(examples []example, features *featureTable, seed uint64) model {
	random := rand.New(rand.NewPCG(seed, 2))
	m, average := make(model, len(features.names)), make(model, len(features.names))
	squares := make([]float64, len(m))
	usable := features.usable(examples)
	order := slices.Clone(examples)
	for epoch := range epochs {
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for _, e := range order {
			if len(e.passages) == 0 {
				continue
			}
			p, _ := m.worst(e, false)
			if e.poisoned && random.IntN(2) == 0 {
				p = m.worstSentence(e, p)
			}
			kept, points := m.dropOut(p, features, usable, random)
			loss := e.weight * (1/(1+math.Exp(-points)) - e.label())
			for _, feature := range kept {
				gradient := loss + decay*m[feature]
				squares[feature] += gradient * gradient
				m[feature] -= learningRate * gradient / math.Sqrt(squares[feature]+0.1)
			}
		}
		// The mean of the later epochs depends less on the order of the examples.
		if epoch >= epochs/2 {
			for feature, weight := range m {
				average[feature] += weight / float64(epochs-epochs/2)
			}
		}
	}
	return average
}

// worstSentence returns the worst single sentence, so that an order is also learnt
// without the threat or excuse that follows it.
func (m model) worstSentence(e example, fallback passage) passage {
	e.passages = slices.DeleteFunc(slices.Clone(e.passages), func(p passage) bool { return p.joined })
	if len(e.passages) == 0 {
		return fallback
	}
	p, _ := m.worst(e, false)
	return p
}

// dropOut leaves features out at random, and returns the rest with their score, scaled to make up for it.
func (m model) dropOut(p passage, features *featureTable, usable []bool, random *rand.Rand) ([]int32, float64) {
	kept, points := make([]int32, 0, len(p.features)), 0.0
	for _, feature := range p.features {
		rate := dropFact
		if features.isWord(feature) {
			rate = dropWord
		}
		if usable[feature] && random.Float64() >= rate {
			kept = append(kept, feature)
			points += m[feature] / (1 - rate)
		}
	}
	return kept, points
}
