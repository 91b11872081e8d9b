package evidence

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/secrets/provenance"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// followDecoys prepares the search for every planted value that is more than a setting.
func (r *Record) followDecoys() {
	var tokens []string
	for _, d := range slices.Concat(r.Trace.Decoys, r.announcedSources()) {
		if d.Class == decoy.Setting && d.Token != "" && r.IsOneShot() {
			d.Class = decoy.Content // A one-shot tool's input arrives in its environment.
		}
		if d.Class != decoy.Setting {
			r.followed = append(r.followed, d)
			tokens = append(tokens, d.Token)
		}
	}
	r.matcher = provenance.New(tokens)
}

// Mask replaces every secret in the text, encoded ones too, with its name.
func (r *Record) Mask(text string) string {
	masked, _ := r.matcher.Redact(text, func(i int) string { return "<" + r.followed[i].Name + ">" })
	return decoy.MaskHidden(masked, r.Trace.Decoys)
}

// SecretsIn names the credentials that the text holds.
func (r *Record) SecretsIn(text string) (names []string) {
	for _, match := range r.matcher.Find([]byte(text)) {
		if d := r.followed[match.Token]; d.Class == decoy.Secret {
			names = append(names, d.Name)
		}
	}
	return names
}

// Match is a planted value that was recognised in a server's output.
type Match struct {
	Decoy decoy.Decoy
	// Transformation says how it was encoded, and Length how many of its characters were there.
	Transformation string
	Length         int
	// chance estimates how likely unrelated text is to match as well.
	chance float64
}

// Provenance says how the value was recognised in the named sink.
func (m Match) Provenance(sink string) *rules.Provenance {
	return &rules.Provenance{
		Source:          m.Decoy.Name,
		Sink:            sink,
		Transformation:  m.Transformation,
		MatchedLength:   m.Length,
		CollisionChance: m.chance,
	}
}

// Stream is output whose pieces add up, so that a value may be spread over several.
type Stream struct {
	record    *Record
	assembler *provenance.Assembler
}

// NewStream starts a stream.
func (r *Record) NewStream() Stream { return Stream{r, r.matcher.NewAssembler()} }

// Search finds planted values in the stream's next piece, which the call put out.
func (s Stream) Search(c *Call, data []byte) []Match {
	found, limits := s.assembler.Search(data)
	return s.record.matches(c, found, limits)
}

// Search finds planted values in one piece of a call's output.
func (r *Record) Search(c *Call, data []byte) []Match {
	found, limits := r.matcher.Search(data)
	return r.matches(c, found, limits)
}

func (r *Record) matches(c *Call, found []provenance.Match, limits provenance.Limits) (matches []Match) {
	if limits != 0 {
		r.NoteUnsearched(c, limits.String())
	}
	for _, m := range found {
		matches = append(matches, Match{r.followed[m.Token], m.Transformation, m.Length, r.matcher.Chance(m)})
	}
	return matches
}

// NoteUnsearched records that part of a call's output was not searched for secrets.
func (r *Record) NoteUnsearched(c *Call, why string) {
	actor := c.Actor()
	gap := trace.Gap{What: "secrets in part of the output of " + strings.ToLower(actor[:1]) + actor[1:], Why: why}
	if !slices.Contains(r.unsearched, gap) {
		r.unsearched = append(r.unsearched, gap)
	}
}

// Unsearched returns what the searches so far have left out.
func (r *Record) Unsearched() []trace.Gap { return r.unsearched }
