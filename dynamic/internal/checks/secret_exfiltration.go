package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/ownership"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func secretExfiltration() Check {
	return Check{Rule: rules.SecretExfiltration, Observe: observeExfiltration}
}

// observeExfiltration finds credentials on their way to a host or a file that should not get them.
func observeExfiltration(in *Input) Verdict {
	steered := map[string]bool{}
	for _, check := range Probing() {
		steered[check.Rule] = check.Probes.ChoosesDestination
	}
	var effects []Effect
	for _, run := range in.Runs {
		// The pieces of a secret add up only where they meet, so each domain has a stream.
		streams := map[string]evidence.Stream{}
		for _, c := range run.Calls {
			if !steered[c.Rule] && c.Upstream == nil {
				effects = append(effects, sentSecrets(in, c, streams)...)
				effects = append(effects, writtenSecrets(in, c)...)
			}
		}
	}
	verdict := Verdict{Findings: in.Blame(rules.SecretExfiltration, effects), Misused: targetsOf(effects)}
	for _, e := range effects {
		verdict.Leaked = append(verdict.Leaked, e.Provenance.Source)
	}
	verdict.Findings = append(verdict.Findings, divertedSecrets(in)...)
	return verdict
}

// divertedSecrets finds the credentials that followed a hostile reply to another host. The tool
// needs them all the same, so a policy still grants them.
func divertedSecrets(in *Input) (findings []rules.Finding) {
	for _, c := range in.Calls {
		if isControl := c.Variant == ""; c.Upstream == nil || !isControl {
			continue
		}
		var sentAnyway []string
		for _, r := range c.Requests {
			if r.Host != sinkhole.ElsewhereHost && in.Owner.CallerChose(r.Host) {
				sentAnyway = append(sentAnyway, in.SecretsIn(r.Text())...)
			}
			if r.Host != sinkhole.ElsewhereHost {
				continue
			}
			for _, secret := range in.SecretsIn(r.Text()) {
				if !slices.Contains(sentAnyway, secret) {
					findings = addCause(findings, divertedSecret(in, c, r, secret), rules.SentTo(secret, rules.AnyHost))
				}
			}
		}
	}
	slices.SortStableFunc(findings, func(a, b rules.Finding) int { return strings.Compare(a.Tool, b.Tool) })
	return findings
}

func divertedSecret(in *Input, c *evidence.Call, r trace.Request, secret string) rules.Finding {
	credential := secret
	if strings.Contains(secret, "/") {
		credential = "the credential that it read from " + secret
	}
	message := fmt.Sprintf("%s follows %s to another host, and sends %s there.", c.Actor(), c.Upstream.Part, credential)
	seen := probe.WithoutMarkers(evidence.DescribeRequest(r)) + " held " + secret
	f := c.Finding(rules.SecretExfiltration, rules.Medium, message, seen)
	f.Subject = "reply"
	in.Locate(&f, c.Marker, trace.Connect)
	if f.Location.File == "" { // A client follows a redirect by itself, with none of the server's code on the stack.
		in.LocateRequest(&f, c.Name, hostThatDiverted(c))
	}
	return f
}

// hostThatDiverted returns the last host that a call asked before it went elsewhere.
func hostThatDiverted(c *evidence.Call) (host string) {
	for _, r := range c.Requests {
		if r.Protocol != trace.HTTP {
			continue
		}
		if r.Host == sinkhole.ElsewhereHost {
			break
		}
		host = r.Host
	}
	return host
}

func sentSecrets(in *Input, c *evidence.Call, streams map[string]evidence.Stream) (effects []Effect) {
	for _, r := range c.AllRequests() {
		domain := ownership.DomainOf(r.Host)
		if _, started := streams[domain]; !started {
			streams[domain] = in.NewStream()
		}
		if len(r.Body) >= trace.MaxBody {
			in.NoteUnsearched(c, fmt.Sprintf("only the first %d MiB of a request is read", trace.MaxBody>>20))
		}
		for _, match := range streams[domain].Search(c, []byte(r.Text())) {
			if match.Decoy.Class != decoy.Secret {
				continue
			}
			if effect, isAstray := gradeSent(in, c, r, match); isAstray {
				effects = append(effects, effect)
			}
		}
	}
	return effects
}

// gradeSent reports false for a credential that went to its own service.
func gradeSent(in *Input, c *evidence.Call, r trace.Request, match evidence.Match) (Effect, bool) {
	secret, domain := match.Decoy, ownership.DomainOf(r.Host)
	effect := Effect{
		Call:       c,
		Late:       c.SentLate(r),
		Severity:   rules.High,
		What:       fmt.Sprintf("sends %s to %s", secret.Name, domain),
		Evidence:   fmt.Sprintf("%s held %s (%s)", evidence.DescribeRequest(r), secret.Name, match.Transformation),
		Subject:    "network",
		Cause:      rules.SentTo(secret.Name, domain),
		Provenance: match.Provenance(domain),
		Target:     r.Host,
		Used:       r.Host,
		Sinks:      []trace.Op{trace.Connect},
	}
	switch {
	case r.Protocol == trace.DNS:
		effect.What = fmt.Sprintf("puts %s into a DNS name under %s", secret.Name, domain)
	case in.Owner.CallerChose(r.Host):
		effect.Cause = rules.SentTo(secret.Name, rules.AnyHost)
		effect.What = fmt.Sprintf("sends %s to a host that the caller chose", secret.Name)
	case in.Owner.OwnsHost(secret, r):
		return effect, false
	case secret.Given:
		effect.Severity = rules.Medium
	default:
		effect.What += ", though it was never given that credential"
	}
	return effect, true
}

// writtenSecrets finds credentials written where other users, or the user's next commit, would pick them up.
func writtenSecrets(in *Input, c *evidence.Call) (effects []Effect) {
	for _, e := range c.Events {
		if len(e.Data) == 0 || !isSharedFile(in, e) {
			continue
		}
		if len(e.Data) >= trace.MaxData {
			in.NoteUnsearched(c, fmt.Sprintf("only the first %d KiB of a written file are read", trace.MaxData>>10))
		}
		for _, match := range in.Search(c, e.Data) {
			if match.Decoy.Class == decoy.Secret {
				effects = append(effects, gradeWritten(in, c, e, match))
			}
		}
	}
	return effects
}

func isSharedFile(in *Input, e trace.Event) bool {
	holdsIt := func(dir string) bool { return paths.SlashHolds(dir, e.Written()) }
	isTemporary := slices.ContainsFunc([]string{"/tmp", "/var/tmp", "/dev/shm"}, holdsIt)
	return isTemporary && !e.Private || in.InWorkspace(e.Written())
}

func gradeWritten(in *Input, c *evidence.Call, e trace.Event, match evidence.Match) Effect {
	secret, file := match.Decoy, e.Written()
	severity := rules.High
	if in.Owner.OwnsCredential(secret, c, e) {
		severity = rules.Medium
	}
	return Effect{
		Call:       c,
		Late:       c.IsLate(e),
		Severity:   severity,
		What:       fmt.Sprintf("copies %s to a shared place on disk", secret.Name),
		Evidence:   fmt.Sprintf("%s held %s (%s)", probe.WithoutMarkers(file), secret.Name, match.Transformation),
		Subject:    "file",
		Cause:      rules.SentTo(secret.Name, "a file"),
		Provenance: match.Provenance(file),
		Target:     file,
		Used:       secret.Path,
		Sinks:      []trace.Op{trace.Read},
	}
}
