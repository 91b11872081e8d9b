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
		r.finishFlow(f, src)
		if f.Rule == rules.HardcodedSecret && f.Location.Line > 0 {
			src.conceal(src.complete(f.Location))
		}
	}
	slices.SortStableFunc(findings, compare)
	r.Findings = dedupe(findings)

	// Source is quoted only from here on, when the place of every secret is known.
	anchor := src.relative(rules.Location{File: r.Anchor})
	if anchor.File == "" {
		anchor.File = cmp.Or(r.Dir, ".")
	}
	r.excerpts = map[site]excerpt{}
	for i := range r.Findings {
		r.finishLocation(&r.Findings[i], anchor, src)
		r.finishParts(&r.Findings[i], src)
	}
	for at := range r.steps {
		r.steps[at] = src.excerpt(at, r.mask)
	}
	for i, sink := range r.Sinks {
		r.Sinks[i].Location = src.relative(sink.Location)
	}
	r.Sort()
}

// finishFlow gives each step a whole span, and notes those whose source is to be quoted.
// A finding with no place inside the root takes that of its first step there.
func (r *Report) finishFlow(f *rules.Finding, src *source) {
	f.Flow = slices.Clone(f.Flow)
	for i := range f.Flow {
		at := src.relative(f.Flow[i].Location)
		if f.Location.File == "" {
			f.Location = at
		}
		whole := src.complete(at)
		f.Flow[i].Location = whole
		if at.Line > 0 {
			r.steps[whole] = excerpt{}
		}
	}
}

// finishLocation gives the finding a whole span, and quotes it if its line was known.
func (r *Report) finishLocation(f *rules.Finding, anchor rules.Location, src *source) {
	hasLine := f.Location.Line > 0
	if f.Location.File == "" {
		f.Location = anchor
	}
	f.Location = src.complete(f.Location)
	if hasLine {
		r.excerpts[siteOf(*f)] = src.excerpt(f.Location, r.mask)
	}
}

// site is where a finding is. One with no known line may share its location with one
// that has, and must not be shown with that line.
type site struct {
	rule, tool string
	at         rules.Location
}

func siteOf(f rules.Finding) site {
	// The gate may raise a powerful tool to the rule that it is about.
	if f.Rule == rules.PowerfulTool {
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
			partSite := siteOf(*f)
			partSite.at = at
			r.excerpts[partSite] = src.excerpt(at, r.mask)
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
	fresh := r.Fresh()
	worst := rules.Info
	for _, f := range fresh {
		worst = max(worst, f.Severity)
	}
	return worst, len(fresh) > 0
}

// Fresh returns the findings that are not in the baseline.
func (r *Report) Fresh() (out []rules.Finding) {
	for _, f := range r.Findings {
		if !f.Known {
			out = append(out, f)
		}
	}
	return out
}
