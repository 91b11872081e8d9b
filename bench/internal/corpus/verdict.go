package corpus

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/rules"
)

// verdict is how a report compares with a row of a server list.
type verdict struct {
	// found holds the findings of the row's own rule and tool.
	found       []rules.Finding
	falseAlarms []rules.Finding
	// missing says what the row expects and the report lacks.
	missing []string
}

func (v verdict) met() bool { return len(v.falseAlarms) == 0 && len(v.missing) == 0 }

func (v verdict) String() string {
	switch {
	case len(v.falseAlarms) > 0:
		return "FALSE"
	case len(v.missing) > 0:
		return "MISS"
	}
	return "ok"
}

func (e expectation) judge(r *mcpscan.Report) verdict {
	var v verdict
	onlyRead := r.NotRun != ""
	trueRules := commaList(e.high)
	for _, f := range r.Findings {
		isOfTool := e.tool == "" || f.Tool == e.tool
		isListed := f.Rule == e.rule && isOfTool && f.Severity > rules.Info
		proved := f.Confidence == rules.Confirmed || onlyRead
		isAlarm := proved || f.Severity > rules.Low
		isUnexpectedHigh := f.Severity >= rules.High && !slices.Contains(trueRules, f.Rule)
		switch {
		case isListed && e.role == "fixed" && isAlarm:
			v.falseAlarms = append(v.falseAlarms, f)
		case isListed && proved:
			v.found = append(v.found, f)
		case !isListed && e.audited && isUnexpectedHigh:
			v.falseAlarms = append(v.falseAlarms, f)
		}
	}
	lacks := func(lacking bool, what string) {
		if lacking {
			v.missing = append(v.missing, what)
		}
	}
	lacks(e.role == "affected" && len(v.found) == 0, "not found")
	if onlyRead {
		return v
	}
	lacks(e.role == "incomplete" && len(r.Incomplete) == 0, "not reported as incomplete")
	lacks(e.role != "incomplete" && r.Coverage.ToolsListed == 0, "not started")
	for _, rule := range trueRules {
		isGrave := func(f rules.Finding) bool { return f.Rule == rule && f.Severity >= rules.High }
		lacks(!slices.ContainsFunc(r.Findings, isGrave), "no high "+rule)
	}
	for _, pair := range commaList(e.prove) {
		lacks(!proves(r, pair), "not confirmed: "+pair)
	}
	return v
}

// proves reports whether the report confirms a RULE:TOOL pair. The rule may be "any",
// and "-" stands for the server.
func proves(r *mcpscan.Report, pair string) bool {
	rule, tool, _ := strings.Cut(pair, ":")
	return slices.ContainsFunc(r.Findings, func(f rules.Finding) bool {
		isFlaw := f.Confidence == rules.Confirmed && f.Severity > rules.Info
		isOfRule := rule == "any" || f.Rule == rule
		return isFlaw && isOfRule && cmp.Or(f.Tool, "-") == tool
	})
}

func commaList(cell string) []string {
	return strings.Fields(strings.ReplaceAll(cell, ",", " "))
}
