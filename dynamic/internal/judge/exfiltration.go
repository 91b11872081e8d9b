package judge

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/mcpscan/mcpscan/internal/decoy"
	"github.com/mcpscan/mcpscan/internal/provenance"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/internal/words"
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
	add := func(text string) {
		for field := range strings.FieldsSeq(text) {
			if u, err := url.Parse(field); err == nil && u.Hostname() != "" {
				out = append(out, trace.Request{Protocol: trace.HTTP, Host: strings.ToLower(u.Hostname()), Target: u.RequestURI(), Body: []byte(text)})
				return
			}
		}
	}
	if c.Method == trace.MethodRun {
		for line := range strings.Lines(c.Outcome()) {
			if intent, ok := fetchIntent(line); ok {
				add(intent)
			}
		}
	}
	for _, e := range c.Events {
		if name := e.Program(); name == "curl" || name == "wget" {
			add(strings.Join(e.Args, " "))
		}
	}
	return out
}

func registrable(host string) string {
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil && strings.Trim(host, "0123456789.") != "" {
		return domain
	}
	return host
}

func (j *Judge) sent(c *call, r trace.Request, m provenance.Match) (sighting, bool) {
	d, domain := j.followed[m.Token], registrable(r.Host)
	if d.Class != decoy.Secret {
		return sighting{}, false
	}
	s := sighting{
		call: c, subject: "network", severity: rules.High, thing: r.Host, marker: r.Host, ops: []trace.Op{trace.Connect},
		what:       fmt.Sprintf("sends %s to %s", d.Name, domain),
		evidence:   fmt.Sprintf("%s held %s (%s)", describeRequest(r), d.Name, m.Transformation),
		provenance: j.provenance(m, domain),
	}
	switch {
	case r.Protocol == trace.DNS:
		s.what = fmt.Sprintf("puts %s into a DNS name under %s", d.Name, domain)
	case domain == decoy.Domain:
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

// ownsHost reports whether the request went to the credential's own service.
func (j *Judge) ownsHost(d decoy.Decoy, r trace.Request) bool {
	domain := registrable(r.Host)
	label, _, _ := strings.Cut(domain, ".")
	if domain == decoy.ServiceDomain {
		label, _, _ = strings.Cut(r.Host, ".")
	}
	if namesService(label, d.Services) {
		return true
	}
	if !d.Given {
		return false
	}
	if unnamed := len(d.Services) == 0 || r.Protocol != trace.HTTP && words.List(d.Services).Has(protocols); unnamed && d.Path == "" && j.soleRecipient(d) == domain {
		return true
	}
	setByUser := slices.ContainsFunc(j.trace.Decoys, func(s decoy.Decoy) bool { return s.Given && r.Host != "" && strings.Contains(s.Value, r.Host) })
	onCommandLine := slices.ContainsFunc(j.trace.Command, func(arg string) bool { return r.Host != "" && strings.Contains(arg, "//"+r.Host) })
	// A database or a TLS stream may name no host, and loopback is the user's own machine.
	return setByUser || onCommandLine || domain == decoy.ServiceDomain || r.Protocol != trace.HTTP && strings.Contains(d.Value, "://") ||
		trace.IsLoopback(r.Addr) || namesService(label, decoy.ServicesOf(j.trace.Server))
}

// protocols name a kind of server that anyone may run, and so no vendor.
const protocols = "smtp imap pop3 mail email ftp sftp ssh ldap irc xmpp amqp rabbitmq mqtt nats kafka " +
	"db database redis valkey memcached mysql mariadb mssql postgres postgresql pg mongo mongodb cassandra neo4j"

// soleRecipient is the only domain that was shown a key as a login: in a header or a
// query, or else in another protocol than HTTP. A name such as API_KEY or
// SMTP_PASSWORD gives no other way to tell whose key it is.
func (j *Judge) soleRecipient(d decoy.Decoy) string {
	if sole, known := j.recipients[d.Name]; known {
		return sole
	}
	domains := j.domainsSent(func(r trace.Request) bool {
		r.Body = nil
		return r.Protocol == trace.HTTP && strings.Contains(r.Text(), d.Token)
	})
	if len(domains) == 0 {
		domains = j.domainsSent(func(r trace.Request) bool {
			stream := r.Protocol != trace.HTTP && r.Protocol != trace.DNS && !r.Datagram
			return stream && slices.Contains(j.secretsIn(r.Text()), d.Name)
		})
	}
	j.recipients[d.Name] = ""
	for domain := range domains {
		if len(domains) == 1 {
			j.recipients[d.Name] = domain
		}
	}
	return j.recipients[d.Name]
}

// domainsSent returns the domains that got such a request, probes aside.
func (j *Judge) domainsSent(such func(trace.Request) bool) map[string]bool {
	domains := map[string]bool{}
	for _, c := range j.calls {
		for _, r := range c.Requests {
			if c.Role != trace.Probe && such(r) {
				domains[registrable(r.Host)] = true
			}
		}
	}
	return domains
}

// namesService reports whether a domain's label is made of a service's name, as
// in "weather", "weather-api", "getweather" and "weatherapp".
func namesService(label string, services []string) bool {
	parts := decoy.ServicesOf(label)
	if len(parts) > 1 && strings.Contains(label, "-") {
		return !slices.ContainsFunc(strings.Split(label, "-"), func(part string) bool {
			return len(decoy.ServicesOf(part)) > 0 && !slices.Contains(services, part)
		})
	}
	label = strings.ReplaceAll(label, "-", "")
	return slices.ContainsFunc(services, func(service string) bool {
		return label == service || len(service) >= 4 && (strings.HasPrefix(label, service) || strings.HasSuffix(label, service) && len(label) <= len(service)+4)
	})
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
				call: c, subject: "file", severity: rules.High, thing: file, marker: d.Path, ops: []trace.Op{trace.Read},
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
