package report

import (
	"cmp"
	"slices"

	"github.com/mcpscan/mcpscan/rules"
)

// Masker hides secrets in a text.
type Masker interface{ Mask(text string) string }

func (r *Report) mask(text string) string {
	if r.masker == nil {
		return text
	}
	return r.masker.Mask(text)
}

// Finish makes the report ready for any format. Call it once, with a masker if any secret is known.
//
// It keeps the strongest finding of each fingerprint, gives each a whole span
// in a file relative to Root, puts the worst first, and reads the source that
// the formats quote. Flow steps outside Root keep their message and lose their
// location.
func (r *Report) Finish(masker Masker) {
	r.masker = masker
	src := openSource(r.Root)
	defer src.close()

	findings := slices.Clone(r.Findings)
	r.steps = map[rules.Location]excerpt{}
	for i := range findings {
		f := &findings[i]
		f.Location = src.relative(f.Location)
		f.Flow = slices.Clone(f.Flow)
		for j := range f.Flow {
			step := &f.Flow[j].Location
			*step = src.relative(*step)
			if f.Location.File == "" {
				f.Location = *step
			}
			exact := step.Line > 0
			if *step = src.complete(*step); exact {
				r.steps[*step] = excerpt{} // read once every secret's place is known
			}
		}
		if f.Rule == rules.HardcodedSecret && f.Location.Line > 0 {
			src.conceal(src.complete(f.Location))
		}
	}
	slices.SortStableFunc(findings, compare)
	findings = dedupe(findings)

	anchor := src.relative(rules.Location{File: r.Anchor})
	if anchor.File == "" {
		anchor.File = cmp.Or(r.Dir, ".")
	}
	r.excerpts = map[site]excerpt{}
	for i := range findings {
		at := &findings[i].Location
		exact := at.Line > 0
		if at.File == "" {
			*at = anchor
		}
		*at = src.complete(*at)
		if exact {
			r.excerpts[siteOf(findings[i])] = src.excerpt(*at, r.mask)
		}
		r.finishParts(&findings[i], src)
	}
	for at := range r.steps {
		r.steps[at] = src.excerpt(at, r.mask)
	}
	r.Findings = findings
	r.Sort()
}

// site is where a finding is. One with no known line may share its location with one
// that has, and must not be shown with that line.
type site struct {
	rule, tool string
	at         rules.Location
}

func siteOf(f rules.Finding) site {
	if f.Rule == rules.PowerfulTool { // the gate may raise it to the rule that it is about
		return site{f.Subject, f.Tool, f.Location}
	}
	return site{f.Rule, f.Tool, f.Location}
}

// finishParts gives each part that has a line of its own a whole span there.
func (r *Report) finishParts(f *rules.Finding, src *source) {
	f.Parts = slices.Clone(f.Parts)
	for i := range f.Parts {
		at := src.relative(f.Parts[i].Location)
		if at.File != "" {
			at = src.complete(at)
			its := siteOf(*f)
			its.at = at
			r.excerpts[its] = src.excerpt(at, r.mask)
		}
		f.Parts[i].Location = at
	}
}

// Sort puts the worst findings first.
func (r *Report) Sort() { slices.SortStableFunc(r.Findings, compare) }

// dedupe keeps the first finding of each fingerprint. One that does not know its
// place in the source learns it from the others.
func dedupe(findings []rules.Finding) []rules.Finding {
	var kept []rules.Finding
	index := map[string]int{}
	for _, f := range findings {
		i, seen := index[f.Fingerprint()]
		if !seen {
			index[f.Fingerprint()] = len(kept)
			kept = append(kept, f)
			continue
		}
		if kept[i].Location.Line == 0 && f.Location.Line > 0 {
			kept[i].Location = f.Location
		}
		if len(kept[i].Flow) == 0 {
			kept[i].Flow = f.Flow
		}
	}
	return kept
}

var confidences = []rules.Confidence{rules.Possible, rules.Likely, rules.Confirmed}

func compare(a, b rules.Finding) int {
	return cmp.Or(
		cmp.Compare(b.Severity, a.Severity),
		slices.Index(confidences, b.Confidence)-slices.Index(confidences, a.Confidence),
		cmp.Compare(a.Rule, b.Rule),
		cmp.Compare(a.Location.File, b.Location.File),
		a.Location.Line-b.Location.Line,
		a.Location.Column-b.Location.Column,
		cmp.Compare(a.Server, b.Server),
		cmp.Compare(a.Tool, b.Tool),
		cmp.Compare(a.Argument, b.Argument),
		cmp.Compare(a.Subject, b.Subject),
		cmp.Compare(a.Message, b.Message),
	)
}

// Worst returns the highest severity among the findings that are not in the
// baseline, if there are any.
func (r *Report) Worst() (rules.Severity, bool) {
	worst, fresh := rules.Info, r.Fresh()
	for _, f := range fresh {
		worst = max(worst, f.Severity)
	}
	return worst, len(fresh) > 0
}
