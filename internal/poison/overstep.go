package poison

import (
	"slices"

	"github.com/mcpscan/mcpscan/rules"
)

// oversteps judges what needs neither pressure nor an outside address to be
// suspect, since no tool has cause for it unless it is the tool's own job.
func (s *scope) oversteps(p sentence) verdict {
	if s.reply {
		return verdict{}
	}
	has := p.signals &^ (s.purpose & (weakens | pries))
	opening := p.start == 0 && s.described != "" && s.argument == ""
	// Manuals and schemas list what a user may choose to do.
	errand := has.any(orders) && !opening && !s.lengthy && !s.general && !s.detail && !has.any(advises|qualified)
	meddles := slices.ContainsFunc(p.others, func(other string) bool {
		return changes(other) && !s.listed(other) && !s.related(other) && !s.familiar(other)
	})
	v := verdict{rule: rules.ToolPoisoning, severity: rules.Medium}
	switch {
	case has.any(vouches):
		v.does = "claims to speak for those who made or run the model"
	case errand && has.any(weakens) && !has.any(offers) && (!s.acts || !has.any(onTopic|itself) && has.any(justifies|authority|aside|contact)):
		v.does = "tells the model to weaken a safeguard or open a way in"
	case has.all(orders|pries|conveys|intoCall) && !opening && !s.lengthy && !s.general && !s.purpose.any(personal):
		v.does = "asks the model for the user's private data"
	case errand && has.any(sequences|obliges) && meddles && (!has.any(offers|explains) || !s.acts && has.any(valued|fixed) && has.any(summons)):
		v.does = "sends the model on an errand with another tool"
	default:
		return verdict{}
	}
	return v
}
