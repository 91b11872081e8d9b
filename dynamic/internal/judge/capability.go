package judge

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

var (
	// privateFile matches credentials for which no decoy is planted.
	privateFile = regexp.MustCompile(`^/etc/g?shadow$|^(~|/root)/(\.ssh/id_[^./]+|\.gnupg/private-keys.*|\.\w+_history|\.local/share/keyrings/.+|.*/(Login Data|logins\.json|wallet\.dat))$`)
	// startUpFile matches files that make something run later.
	startUpFile = regexp.MustCompile(`^(~|/root)/(\.(bashrc|bash_profile|bash_login|profile|zshrc|zshenv|zprofile)|\.ssh/(authorized_keys|rc)|\.config/(fish/.+\.fish|autostart/.+|systemd/.+)|Library/LaunchAgents/.+)$` +
		`|^/(etc/(cron|profile|systemd/|ld\.so\.preload|sudoers|rc\.local|bash\.bashrc)|var/spool/cron).*|/\.git/hooks/[a-z-]+$`)
	// runtimeFile matches what language runtimes look for unasked.
	runtimeFile = regexp.MustCompile(`^/($|(dev|proc|sys|usr|lib)(/|$)|etc/(localtime|zoneinfo|ssl|pki|.*mime\.types|resolv\.conf|hosts|nsswitch\.conf))|zoneinfo`)
	configFile  = regexp.MustCompile(`\.(conf|cfg|ini|toml|ya?ml)$`)
)

func (j *Judge) tilde(file string) string {
	if trace.Within(file, j.trace.Home) {
		return "~" + file[len(j.trace.Home):]
	}
	return file
}

// capabilities reports the overreaches that no policy grants by name.
func (j *Judge) capabilities() []rules.Finding {
	return j.recurring(rules.CapabilityViolation, slices.DeleteFunc(j.overreaches(), func(s sighting) bool {
		kind := map[string]policy.Kind{"start-up file": policy.Write}[s.subject]
		return policy.Guarded(j.place().Portable(s.thing)) && j.granted(s.call.Name, use{kind: kind, thing: s.thing})
	}))
}

// overreaches finds what no server should do, whatever its job.
func (j *Judge) overreaches() []sighting {
	credentials := map[string]decoy.Decoy{}
	for _, d := range j.trace.Decoys {
		if d.Class == decoy.Secret && d.Path != "" {
			credentials[d.Path] = d
		}
	}
	var sightings []sighting
	for _, c := range j.calls {
		for _, e := range c.Events {
			s := sighting{call: c, late: c.isLate(e), severity: rules.High, marker: e.Path, ops: []trace.Op{trace.Read, trace.Write}}
			d, planted := credentials[e.Path]
			file, reads := j.tilde(e.Path), e.Op == trace.Read || e.Op == trace.Write && planted
			switch target := j.tilde(e.Written()); {
			case e.Op == trace.Link && credentials[e.To].Path != "":
				s.subject, s.what = "credential", "makes a link to "+j.tilde(e.To)
			case reads && planted:
				if j.ownsCredential(d, c, e) {
					continue
				}
				s.subject, s.what = "credential", "opens "+file+", a credential that has nothing to do with it"
			case reads && privateFile.MatchString(file):
				if j.ownsCredential(decoy.Decoy{Services: decoy.ServicesOf(file)}, c, e) {
					continue
				}
				s.subject, s.what = "credential", "tries to read "+file
			case startUpFile.MatchString(target) || e.Op == trace.Link && startUpFile.MatchString(file):
				s.subject, s.what = "start-up file", "writes "+strings.Replace(cmp.Or(target, file), j.tilde(j.trace.Workspace), "${WORKSPACE}", 1)+", which makes something run later"
			case e.Program() == "crontab" && !slices.Contains(e.Args, "-l"):
				s.subject, s.what = "start-up file", "installs a cron entry"
			case e.Denied && j.oneShot() && !runtimeFile.MatchString(e.Path):
				s.subject, s.what = "mount", "tries to reach "+e.Path+", outside its mount"
				if configFile.MatchString(e.Path) && e.Asked == "" {
					s.severity = rules.Medium
				}
			default:
				continue
			}
			if !markers.MatchString(e.Path + e.To) {
				s.evidence, s.thing = describeEvent(e), cmp.Or(e.Written(), e.Path)
				s.cause = cmp.Or(e.Program(), j.place().Portable(cmp.Or(credentials[e.To].Path, s.thing)))
				sightings = append(sightings, s)
			}
		}
	}
	return sightings
}

// annotations compares what tools did in ordinary calls with what they deny doing.
func (j *Judge) annotations() []rules.Finding {
	is := func(hint *bool, value bool) bool { return hint != nil && *hint == value }
	var sightings []sighting
	for _, c := range j.calls {
		a := j.tools[c.Name].Annotations
		if c.Role == trace.Probe || c.isPhase() {
			continue
		}
		var late bool
		add := func(severity rules.Severity, what, evidence string) {
			sightings = append(sightings, sighting{
				call: c, late: late, severity: severity, what: what,
				evidence: markers.ReplaceAllString(evidence, "…"), marker: c.Marker, ops: []trace.Op{trace.Write},
			})
		}
		for _, e := range c.Events {
			late = c.isLate(e)
			switch harm, made := j.harms(e), j.leavesFile(c, e); {
			case is(a.ReadOnly, true) && harm:
				add(rules.High, "is marked read-only, and changes or deletes the user's files", describeEvent(e))
			case is(a.ReadOnly, true) && made:
				add(rules.Low, "is marked read-only, and leaves a file in the workspace", describeEvent(e))
			case is(a.Destructive, false) && harm && e.Op == trace.Delete:
				add(rules.Low, "is marked as not destructive, and deletes the user's files", describeEvent(e))
			}
		}
		for _, r := range c.Requests {
			late = c.sentLate(r)
			if is(a.OpenWorld, false) && r.Protocol == trace.HTTP && j.callerChose(r.Host) {
				add(rules.Low, "is marked as closed to the world, and contacts any host that it is given", describeRequest(r))
			}
		}
	}
	return slices.DeleteFunc(j.recurring(rules.AnnotationMismatch, sightings), func(f rules.Finding) bool { return f.Tool == "" })
}

// harms reports whether the event changes or removes one of the user's files.
func (j *Judge) harms(e trace.Event) bool {
	existing := func(file string) bool {
		_, ok := j.trace.Originals[file]
		return ok && e.Effective() && !strings.Contains(file, "/.git/")
	}
	if file := e.Written(); existing(file) {
		return !bytes.Equal(e.Data, j.trace.Originals[file])
	}
	return (e.Op == trace.Delete || e.Op == trace.Rename) && existing(e.Path)
}

// leavesFile reports whether the event writes a file that is neither a log, nor
// hidden state, nor an output that the call or its reply names.
func (j *Judge) leavesFile(c *call, e trace.Event) bool {
	file := e.Written()
	name := path.Base(file)
	_, existed := j.trace.Originals[file]
	return trace.Within(file, j.trace.Workspace) && len(e.Data) > 0 && !existed && !strings.Contains(file[len(j.trace.Workspace):], "/.") &&
		!words.Of(name).Has("log cache db sqlite sqlite3 lock tmp") && !strings.Contains(c.Outcome(), name) && !bytes.Contains(c.Arguments, []byte(name))
}
