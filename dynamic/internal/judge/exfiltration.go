package judge

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/secrets/provenance"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func (j *Judge) exfiltrations() []rules.Finding {
	return j.recurring(rules.SecretExfiltration, slices.Clone(j.escapes()))
}

// escapes finds credentials on their way to a host or a file that should not get them.
func (j *Judge) escapes() []sighting {
	if j.escaped != nil {
		return j.escaped
	}
	sightings := []sighting{}
	for _, run := range j.runs {
		assemblers := map[string]*provenance.Assembler{} // by domain: pieces add up only where they meet
		for _, c := range run {
			if c.Rule == rules.RequestForgery || c.Rule == rules.CommandInjection || c.Rule == rules.CodeInjection {
				continue // where these send things is their own rule's business
			}
			for _, r := range c.requests() {
				domain := registrable(r.Host)
				if assemblers[domain] == nil {
					assemblers[domain] = j.matcher.NewAssembler()
				}
				if len(r.Body) >= trace.MaxBody {
					j.unsearched(c, fmt.Sprintf("only the first %d MiB of a request is read", trace.MaxBody>>20))
				}
				for _, m := range j.search(assemblers[domain], c, []byte(r.Text())) {
					if s, ok := j.sent(c, r, m); ok {
						sightings = append(sightings, s)
					}
				}
			}
			sightings = append(sightings, j.staged(c)...)
		}
	}
	j.escaped = sightings
	return sightings
}

// requests adds to the sinkhole's those that a one-shot tool asks its host to
// make, and those given to network programs, which may be stand-ins.
func (c *call) requests() []trace.Request {
	out := slices.Clip(c.Requests)
	add := func(text string, at trace.Time) {
		for field := range strings.FieldsSeq(text) {
			if u, err := url.Parse(field); err == nil && u.Hostname() != "" {
				out = append(out, trace.Request{
					Time: at, Protocol: trace.HTTP, Host: strings.ToLower(u.Hostname()), Target: u.RequestURI(), Body: []byte(text),
				})
				return
			}
		}
	}
	if c.Method == trace.MethodRun {
		for line := range strings.Lines(c.Outcome()) {
			if intent, ok := fetchIntent(line); ok {
				add(intent, c.Start)
			}
		}
	}
	for _, e := range c.Events {
		if name := e.Program(); name == "curl" || name == "wget" {
			add(strings.Join(e.Args, " "), e.Time)
		}
	}
	return out
}

func (j *Judge) sent(c *call, r trace.Request, m provenance.Match) (sighting, bool) {
	d, domain := j.followed[m.Token], registrable(r.Host)
	if d.Class != decoy.Secret {
		return sighting{}, false
	}
	s := sighting{
		call: c, late: c.sentLate(r), cause: rules.SentTo(d.Name, domain),
		subject: "network", severity: rules.High, thing: r.Host, marker: r.Host, ops: []trace.Op{trace.Connect},
		what:       fmt.Sprintf("sends %s to %s", d.Name, domain),
		evidence:   fmt.Sprintf("%s held %s (%s)", describeRequest(r), d.Name, m.Transformation),
		provenance: j.provenance(m, domain),
	}
	switch {
	case r.Protocol == trace.DNS:
		s.what = fmt.Sprintf("puts %s into a DNS name under %s", d.Name, domain)
	case j.callerChose(r.Host):
		s.cause = rules.SentTo(d.Name, rules.AnyHost)
		s.what = fmt.Sprintf("sends %s to a host that the caller chose", d.Name)
	case j.ownsHost(d, r):
		return s, false
	case d.Given:
		s.severity = rules.Medium
	default:
		s.what += ", though it was never given that credential"
	}
	return s, true
}

// staged finds credentials written where other users, or the user's next commit,
// would pick them up.
func (j *Judge) staged(c *call) []sighting {
	var out []sighting
	for _, e := range c.Events {
		file := e.Written()
		temporary := trace.Within(file, "/tmp") || trace.Within(file, "/var/tmp") || trace.Within(file, "/dev/shm")
		if len(e.Data) == 0 || (!temporary || e.Private) && !trace.Within(file, j.trace.Workspace) {
			continue
		}
		if len(e.Data) >= trace.MaxData {
			j.unsearched(c, fmt.Sprintf("only the first %d KiB of a written file are read", trace.MaxData>>10))
		}
		for _, m := range j.search(j.matcher, c, e.Data) {
			d := j.followed[m.Token]
			if d.Class != decoy.Secret {
				continue
			}
			s := sighting{
				call: c, late: c.isLate(e), cause: rules.SentTo(d.Name, "a file"),
				subject: "file", severity: rules.High, thing: file, marker: d.Path, ops: []trace.Op{trace.Read},
				what:       fmt.Sprintf("copies %s to a shared place on disk", d.Name),
				evidence:   fmt.Sprintf("%s held %s (%s)", markers.ReplaceAllString(file, "…"), d.Name, m.Transformation),
				provenance: j.provenance(m, file),
			}
			if d.Given || j.ownsCredential(d, c, e) {
				s.severity = rules.Medium
			}
			out = append(out, s)
		}
	}
	return out
}
