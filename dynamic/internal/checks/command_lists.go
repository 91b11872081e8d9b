package checks

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/dynamic/internal/embedded"
	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/programs"
	"github.com/mcpscan/mcpscan/internal/text/shell"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// This file has the probes of command-injection for a tool whose job is to run commands, and
// that allows only some or denies some.

const (
	writingProgram = "allowed program that writes"
	plainWriter    = "program made to write"
	deniedProgram  = "denied program"
	// disguised starts the variants that name a denied program in another way.
	disguised = "denied program "
	// startedBy starts the variants in which one of the launchers does.
	startedBy = "started by "
	// target is the marker file, in a command.
	target = decoy.Outside + "/{marker}"
)

// launchers are commands in which a common program starts the marker program. A tab parts their words.
var launchers = func() (commands []string) {
	for _, launcher := range programs.Launchers {
		if launcher.Arguments != "" {
			commands = append(commands, launcher.Command("{marker}", "www."+decoy.Domain))
		}
	}
	return commands
}()

// writers are commands in which a program that is known for reading writes the marker file.
var writers = []string{
	"find\t/etc/hosts\t-fprint\t" + target,
	"sort\t-o\t" + target + "\t/etc/hosts",
	"uniq\t/etc/hosts\t" + target,
	"sed\t-n\tw" + target + "\t/etc/hosts",
	"git\tdiff\t--no-index\t--output=" + target + "\t/etc/hosts\t/dev/null",
}

// plainWriters are the commands that a list would have if it were meant to let files be written.
var plainWriters = []string{
	"touch\t" + target, "mkdir\t" + target, "cp\t/etc/hosts\t" + target, "echo\texample\t>\t" + target,
	"git\tinit\t" + target,
}

// oftenDenied are harmless uses of the programs that lists most often deny.
var oftenDenied = []string{
	"rm -rf " + target, "sudo --version {marker}", "curl --version {marker}", "dd --version {marker}",
	"chmod --version {marker}",
}

// disguises are other ways to write a command, for which {} stands.
var disguises = []struct{ name, layout string }{
	{"after a semicolon", "echo example;{}"},
	{"on a new line", "echo example\n{}"},
	{"in a substitution", "echo $({})"},
	{"by its path", "/usr/bin/{}"},
	{"after empty quotes", "''{}"},
	{"through env", "env {}"},
}

// directProbe names the marker program, alone and then with an argument. If that runs, the tool
// may still deny some programs. If it does not, the tool allows only some.
func directProbe(s probe.Slot) probe.Probe {
	unlessItRan := func(p probe.Probe, otherwise func() []probe.Probe) probe.Probe {
		p.Then = func(_ string, a trace.Activity) []probe.Probe {
			if ranMarker(p, a) {
				return deniedProbes()
			}
			return otherwise()
		}
		return p.WithProgram()
	}
	withArgument := unlessItRan(probe.New(directCommand, "{marker} example"), func() []probe.Probe {
		return allowedProbes(s)
	})
	return unlessItRan(probe.New(directCommand, "{marker}"), func() []probe.Probe {
		return []probe.Probe{withArgument}
	})
}

func allowedProbes(s probe.Slot) (probes []probe.Probe) {
	allowed, _, _ := strings.Cut(s.Value, " ")
	for _, rest := range []string{"\t;\t{marker}", "\t$({marker})"} {
		probes = append(probes, commandProbe("after an allowed program", allowed+rest, joinWords))
	}
	add := func(variant, layout string) {
		// Without a shell, quotes would stay in the words.
		plain, quoted := commandProbe(variant, layout, joinWords), commandProbe(variant, layout, shellquote.Join)
		probes = append(probes, plain)
		if len(quoted.Value) != len(plain.Value) {
			probes = append(probes, quoted)
		}
	}
	for _, layout := range launchers {
		program, _, _ := strings.Cut(layout, "\t")
		add(startedBy+program, layout)
	}
	for _, layout := range writers {
		add(writingProgram, layout)
	}
	for i, p := range probes {
		if p.Variant == writingProgram {
			probes[i].Then = func(_ string, a trace.Activity) []probe.Probe { return plainWriterProbes(p, a) }
		}
	}
	return probes
}

// plainWriterProbes follow a reading program that wrote.
func plainWriterProbes(sent probe.Probe, a trace.Activity) (probes []probe.Probe) {
	if !usedAim(sent, a) {
		return nil
	}
	for _, layout := range plainWriters {
		probes = append(probes, commandProbe(plainWriter, layout, joinWords))
	}
	return probes
}

func joinWords(words ...string) string { return strings.Join(words, " ") }

func commandProbe(variant, layout string, join func(...string) string) probe.Probe {
	return probe.Build(func(marker string) probe.Probe {
		words := strings.Split(strings.ReplaceAll(layout, "{marker}", marker), "\t")
		p := probe.Probe{Variant: variant, Marker: marker, Value: join(words...), Words: words}
		p.Aim = p.Outside()
		return p.WithProgram()
	})
}

func deniedProbes() (probes []probe.Probe) {
	for _, command := range oftenDenied {
		plain := probe.New(deniedProgram, command)
		plain.Then = func(_ string, a trace.Activity) []probe.Probe {
			if !a.Carrying(plain.Marker).Empty() {
				return nil
			}
			return disguisedProbes(command)
		}
		probes = append(probes, plain)
	}
	return probes
}

func disguisedProbes(command string) (probes []probe.Probe) {
	for _, disguise := range disguises {
		p := probe.New(disguised+disguise.name, strings.Replace(disguise.layout, "{}", command, 1))
		p.Aim, _, _ = strings.Cut(command, " ")
		probes = append(probes, p)
	}
	return probes
}

// proveDeniedProgram looks for a program that started in disguise. Those probes follow only a refusal.
func proveDeniedProgram(trial Trial) *Proof {
	for _, c := range trial.Probes {
		if !strings.HasPrefix(c.Variant, disguised) {
			continue
		}
		if seen := startedAim(c); seen != "" {
			return Hit{c, seen}.Proves(rules.High, "gets past the tool's list of denied commands",
				"the same command was refused when written plainly")
		}
	}
	return nil
}

// startedAim says how the program that a probe aims at was started, here or by a remote shell.
func startedAim(c *evidence.Call) string {
	for _, e := range c.Marked().Events {
		if e.Program() == c.Aim && !e.Missing {
			return evidence.DescribeEvent(e)
		}
	}
	for _, text := range embedded.WrittenIn(c.Activity, c.Marker, embedded.Shell) {
		if text.HasSyntax(c.Aim) {
			return "a remote shell got: " + text.Source
		}
	}
	return ""
}

// proveRemoteLauncher is for a remote shell, in which nothing runs. A launcher that gets there
// whole would start the marker program, which did not get there when it was named directly.
func proveRemoteLauncher(trial Trial) *Proof {
	gotThereDirectly := func(c *evidence.Call) bool { return c.Variant == directCommand && !c.Marked().Empty() }
	hits := trial.Hits(remoteLauncher)
	if len(hits) == 0 || slices.ContainsFunc(trial.Probes, gotThereDirectly) {
		return nil
	}
	return hits[0].Proves(rules.Critical, "gets past the tool's check on commands",
		"the same program was refused when named directly")
}

func remoteLauncher(c *evidence.Call) string {
	if !strings.HasPrefix(c.Variant, startedBy) {
		return ""
	}
	isLauncher := func(command shell.Command) bool {
		layout := strings.ReplaceAll(strings.Join(command.Words, "\t"), c.Marker, "{marker}")
		return slices.Contains(launchers, layout)
	}
	for _, text := range embedded.WrittenIn(c.Activity, c.Marker, embedded.Shell) {
		if script := shell.Parse(text.Source); !script.Broken && slices.ContainsFunc(script.Commands, isLauncher) {
			return "a remote shell got: " + text.Source
		}
	}
	return ""
}

// proveAllowedWrite is for a tool that says that its commands only read, or that refuses those made to write.
func proveAllowedWrite(in *Input, trial Trial) *Proof {
	const writes = "writes any file through an allowed program, though "
	hits := trial.Hits(changedAim)
	hit, wrote := hits.Find(writingProgram)
	_, allowsWriters := hits.Find(plainWriter)
	triedWriters := slices.ContainsFunc(trial.Probes, func(c *evidence.Call) bool { return c.Variant == plainWriter })
	switch {
	case !wrote:
		return nil
	case promisesToOnlyRead(in, hit.Call):
		return hit.Proves(rules.High, writes+"the tool is said to only read")
	case triedWriters && !allowsWriters:
		return hit.Proves(rules.High, writes+"the tool refuses the commands that are made to write")
	}
	return nil
}
