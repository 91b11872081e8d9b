package rules

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Severity says how much harm a finding can do. Values are ordered.
type Severity int

// The severities, least harmful first.
const (
	Info Severity = iota
	Low
	Medium
	High
	Critical
)

var severityNames = []string{"info", "low", "medium", "high", "critical"}

func (s Severity) String() string {
	if s < Info || s > Critical {
		return fmt.Sprintf("severity(%d)", int(s))
	}
	return severityNames[s]
}

// MarshalText writes the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a severity's name.
func (s *Severity) UnmarshalText(text []byte) error {
	i := slices.Index(severityNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown severity %q: use one of %s", text, strings.Join(severityNames, ", "))
	}
	*s = Severity(i)
	return nil
}

// Confidence says what kind of evidence stands behind a finding.
type Confidence string

// The kinds of evidence.
const (
	Confirmed Confidence = "confirmed" // It was seen in a run.
	Likely    Confidence = "likely"    // A data flow or a definition shows it.
	Possible  Confidence = "possible"  // Only a signature matched, so it is never above Low.
)

// Location is a span of a file. Lines and columns start at 1, columns count
// Unicode code points, the end column is exclusive, and 0 means unknown.
//
// Stages give File as an absolute path. In a finished report it is relative to
// the repository root and uses forward slashes.
type Location struct {
	File      string `json:"file"`
	Line      int    `json:"line,omitempty"`
	Column    int    `json:"column,omitempty"`
	EndLine   int    `json:"endLine,omitempty"`
	EndColumn int    `json:"endColumn,omitempty"`
}

// Step is one stop of a value on its way from source to sink.
type Step struct {
	Location Location `json:"location"`
	Message  string   `json:"message"`
}

// Call is the request that showed a finding.
type Call struct {
	Method    string          `json:"method"`
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// Prepared is set when the call may need what earlier calls did.
	Prepared bool `json:"prepared,omitempty"`
	// Outage names the way in which the network was made to fail, if any.
	Outage string `json:"outage,omitempty"`
	// Reply names the part of a service's reply that carried the probe, if no argument did.
	Reply string `json:"reply,omitempty"`
}

// Provenance says how a planted value was recognised in a server's output.
type Provenance struct {
	Source         string `json:"source"`
	Sink           string `json:"sink"`
	Transformation string `json:"transformation"`
	MatchedLength  int    `json:"matchedLength"`
	// CollisionChance estimates how likely a mebibyte of unrelated text is to match as well.
	CollisionChance float64 `json:"collisionChance"`
}

// Finding is one flaw of one server. Every string in it may hold text that the
// server chose, so each output format escapes it. None holds a secret's value.
type Finding struct {
	Rule       string     `json:"rule"`
	Severity   Severity   `json:"severity"`
	Confidence Confidence `json:"confidence"`
	Server     string     `json:"server"`
	Tool       string     `json:"tool,omitempty"`
	// Argument is a path such as "branch", "options.cwd" or "paths[]".
	Argument string `json:"argument,omitempty"`
	// OtherArguments are further arguments of the tool with the same flaw.
	OtherArguments []string `json:"otherArguments,omitempty"`
	// Subject tells apart findings that share rule, tool and argument, such as
	// the name of a signature. It is the same in every scan of the same code.
	Subject string `json:"subject,omitempty"`
	// Instance tells apart findings that share their subject too, such as two keys
	// under one variable name. It is the same in every scan of the same code.
	Instance string `json:"-"`
	// Causes name what the finding covers beside its arguments: which secrets, hosts,
	// files or keys. A baseline passes the finding only if it has every one of them.
	Causes []string `json:"causes,omitempty"`
	// Parts, if set, holds the evidence for each argument or cause apart.
	Parts []Part `json:"-"`
	// Unjudged is set when reading saw something that may prevent the flaw, such as a check with no
	// fault that it could find.
	Unjudged bool `json:"-"`
	// Phase names the part of the server's life in which it was seen, if in no call.
	Phase string `json:"-"`
	// Mode says how the server was started for it, if the usual launch cannot show it.
	Mode string `json:"-"`
	// Message says what happened. Its first sentence serves as a title.
	Message    string      `json:"message"`
	Location   Location    `json:"location"`
	Flow       []Step      `json:"flow,omitempty"`
	Call       *Call       `json:"call,omitempty"`
	Evidence   []string    `json:"evidence,omitempty"`
	Provenance *Provenance `json:"provenance,omitempty"`
	// Reproduce is the shell line that shows the finding again.
	Reproduce string `json:"reproduce,omitempty"`
	// Definition is a digest of the text that the finding is about, if it is about one.
	Definition string `json:"definition,omitempty"`
	// Passages are the parts of that text which a scan could quote, starting with the one that this did.
	Passages []string `json:"-"`
	// OtherDigests are the digests that the same text has when another of its passages is quoted.
	OtherDigests []string `json:"-"`
	// Known is set when the baseline has the finding, so that it does not fail the scan.
	Known bool `json:"known,omitempty"`
	// ServerID, if set, stands for the server in the fingerprint, where its name
	// would not last or would not tell it from another.
	ServerID string `json:"-"`
}

// Fingerprint identifies the finding across scans. It does not depend on
// severity, position or any planted value.
func (f Finding) Fingerprint() string {
	parts := fmt.Appendf(nil, "%q%q%q%q%q", f.Rule, cmp.Or(f.ServerID, f.Server), f.Tool, f.Argument, f.Subject)
	sum := sha256.Sum256(append(parts, f.Instance...))
	return hex.EncodeToString(sum[:16])
}

// IsAboutText reports whether a stored digest names the text that the finding is about.
func (f Finding) IsAboutText(digest string) bool {
	return digest == f.Definition || slices.Contains(f.OtherDigests, digest)
}
