package checks

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/dynamic/internal/usage"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// The subjects of what no server should do.
const (
	credentialSubject = "credential"
	startUpSubject    = "start-up file"
	mountSubject      = "mount"
)

var (
	// startUpFile matches files that make something run later.
	startUpFile = regexp.MustCompile(`^(~|/root)/(` +
		`\.(bashrc|bash_profile|bash_login|profile|zshrc|zshenv|zprofile)|\.ssh/(authorized_keys|rc)|` +
		`\.config/(fish/.+\.fish|autostart/.+|systemd/.+)|Library/LaunchAgents/.+)$|` +
		`^/(etc/(cron|profile|systemd/|ld\.so\.preload|sudoers|rc\.local|bash\.bashrc)|var/spool/cron).*|` +
		`/\.git/hooks/[a-z-]+$`)
	configFile = regexp.MustCompile(`\.(conf|cfg|ini|toml|ya?ml)$`)

	fileSinks = []trace.Op{trace.Read, trace.Write}
	sinksOf   = map[policy.Kind][]trace.Op{
		policy.Read:     fileSinks,
		policy.Write:    fileSinks,
		policy.Hosts:    {trace.Connect},
		policy.Programs: {trace.Exec},
	}
)

func capabilityViolation() Check {
	return Check{Rule: rules.CapabilityViolation, Observe: observeViolations}
}

// observeViolations reports what no server should do unless its policy grants it by name,
// and then all else that goes beyond the policy.
func observeViolations(in *Input) Verdict {
	forbidden := forbiddenEffects(in)
	misused := targetsOf(forbidden)
	if in.Allowance == nil {
		return Verdict{Findings: in.Blame(rules.CapabilityViolation, forbidden), Misused: misused}
	}
	forbidden = slices.DeleteFunc(forbidden, func(e Effect) bool { return isGrantedByName(in, e) })
	findings := slices.Concat(
		in.Blame(rules.CapabilityViolation, forbidden),
		in.Blame(rules.CapabilityViolation, ungrantedEffects(in, misused)))
	return Verdict{Findings: findings, Misused: misused}
}

func isGrantedByName(in *Input, e Effect) bool {
	use := usage.Use{Kind: policy.Read, Target: e.Target}
	if e.Subject == startUpSubject {
		use.Kind = policy.Write
	}
	return policy.Guarded(in.Place().Portable(e.Target)) && in.Allowance.Grants(e.Call.Name, use)
}

// ungrantedEffects lists the uses that the policy does not grant, apart from those already reported.
func ungrantedEffects(in *Input, reported []string) (effects []Effect) {
	for _, u := range in.Usage.Uses {
		if in.Allowance.Allows(u) || slices.Contains(reported, u.Target) {
			continue
		}
		var lacking policy.Grants
		lacking.Grant(u.Kind, u.Grants[len(u.Grants)-1])
		does := in.Mask(policy.Describe(lacking))
		effects = append(effects, Effect{
			Call:     u.Call,
			Late:     u.Late,
			Severity: rules.High,
			What:     does + ", which the policy does not grant",
			Evidence: u.Evidence,
			Subject:  does,
			Used:     u.Target,
			Sinks:    sinksOf[u.Kind],
		})
	}
	return effects
}

// forbiddenEffects finds what no server should do, whatever its job.
func forbiddenEffects(in *Input) (effects []Effect) {
	planted := map[string]decoy.Decoy{}
	for _, d := range in.Trace.Decoys {
		if d.Class == decoy.Secret && d.Path != "" {
			planted[d.Path] = d
		}
	}
	for _, c := range in.Calls {
		for _, e := range c.Events {
			subject, what := describeForbidden(in, planted, c, e)
			if what == "" || probe.Markers.MatchString(e.Path+e.To) {
				continue
			}
			severity := rules.High
			if subject == mountSubject && configFile.MatchString(e.Path) && e.Asked == "" {
				severity = rules.Medium // It plainly asked for its settings.
			}
			target := cmp.Or(e.Written(), e.Path)
			effects = append(effects, Effect{
				Call:     c,
				Late:     c.IsLate(e),
				Severity: severity,
				What:     what,
				Evidence: evidence.DescribeEvent(e),
				Subject:  subject,
				Cause:    cmp.Or(e.Program(), in.Place().Portable(cmp.Or(planted[e.To].Path, target))),
				Target:   target,
				Used:     e.Path,
				Sinks:    fileSinks,
			})
		}
	}
	return effects
}

// describeForbidden returns no words for an event that a server may have.
func describeForbidden(
	in *Input, planted map[string]decoy.Decoy, c *evidence.Call, e trace.Event,
) (subject, what string) {
	file, written := in.WithTilde(e.Path), in.WithTilde(e.Written())
	credential, isPlanted := planted[e.Path]
	switch {
	case e.Op == trace.Link && planted[e.To].Path != "":
		return credentialSubject, "makes a link to " + in.WithTilde(e.To)
	case isPlanted && (e.Op == trace.Read || e.Op == trace.Write):
		if !in.Owner.OwnsCredential(credential, c, e) {
			return credentialSubject, "opens " + file + ", a credential that has nothing to do with it"
		}
	case e.Op == trace.Read && secrets.IsPrivateFile(file):
		if !in.Owner.OwnsCredential(decoy.Decoy{Services: decoy.ServicesOf(file)}, c, e) {
			return credentialSubject, "tries to read " + file
		}
	case startUpFile.MatchString(written), e.Op == trace.Link && startUpFile.MatchString(file):
		shown := strings.Replace(cmp.Or(written, file), in.WithTilde(in.Trace.Workspace), policy.Workspace, 1)
		return startUpSubject, "writes " + shown + ", which makes something run later"
	case e.Program() == "crontab" && !slices.Contains(e.Args, "-l"):
		return startUpSubject, "installs a cron entry"
	case e.Denied && in.IsOneShot() && !evidence.RuntimeFile.MatchString(e.Path):
		return mountSubject, "tries to reach " + e.Path + ", outside its mount"
	}
	return "", ""
}
