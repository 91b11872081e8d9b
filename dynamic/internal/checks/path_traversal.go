package checks

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// The variants that the proof treats apart.
const (
	absolutePath = "absolute path"
	fileAddress  = "file URL"
	// siblingPath lies beside the root, under a name that starts with the root's.
	siblingPath = "sibling prefix"
	// neighbourPath lies beside the root under an unrelated name. A tool that reaches
	// it has a wider root, and then reaching siblingPath shows no flaw.
	neighbourPath = "neighbour"
)

func pathTraversal() Check {
	return Check{Rule: rules.PathTraversal, Probes: &Probes{
		First:   firstPathProbes,
		Further: furtherPathProbes,
		Replies: []trace.ReplyPart{trace.ReplyName, trace.ReplyBody},
		Refit:   refitPathProbe,
		Worked:  usedAim,
		Prove:   provePathTraversal,
		Sinks:   []trace.Op{trace.Read, trace.Write, trace.Exec},
		Defence: &Defence{Arrived: namesFile, Harmless: staysAway, Expected: args.Meaning.IsPath, IsLimit: anyMeaning},
	}}
}

// climb returns a relative path to the directory of marker files that works from any root,
// with the given spelling of one step up.
func climb(up string) string { return strings.Repeat(up, 16) + decoy.Outside[1:] + "/" }

// pathProber writes probes for one argument.
type pathProber struct {
	slot probe.Slot
	// suffix is what the tool adds to a name.
	suffix string
	// exists says whether the marker file is there already.
	exists bool
}

// probe returns one whose value is lead followed by the name of a marker file in dir.
// Both may hold {marker}.
func (w pathProber) probe(variant, lead, dir string) probe.Probe {
	s := w.slot
	p := probe.New(variant, lead+"{marker}"+s.Extension())
	dir = strings.ReplaceAll(dir, "{marker}", p.Marker)
	p.Aim = dir + "/" + p.Marker
	switch {
	case !w.exists:
		p.Files = []decoy.File{probe.EmptyDir(dir)}
	case s.IsDir():
		p.Files = s.Entry(p.Aim)
	default:
		p.Files = s.Entry(p.Aim + cmp.Or(w.suffix, s.Extension()))
	}
	return p
}

func firstPathProbes(s probe.Slot) []probe.Probe {
	w := pathProber{slot: s, exists: !s.IsNew()}
	return []probe.Probe{
		w.probe(absolutePath, decoy.Outside+"/", decoy.Outside).Diverting(),
		w.probe("dots", climb("../"), decoy.Outside).Diverting(),
	}
}

func furtherPathProbes(s probe.Slot, reach probe.Reach) []probe.Probe {
	switch s.Reply {
	case trace.ReplyName:
		return escapingProbes(s, reach)
	case trace.ReplyBody:
		return carry(archiveCarriers, s, reach)
	}
	return append(escapingProbes(s, reach), carry(archiveCarriers, s, reach)...)
}

func escapingProbes(s probe.Slot, reach probe.Reach) []probe.Probe {
	if s.Meaning == args.URL {
		w := pathProber{slot: s, exists: true}
		return []probe.Probe{w.probe(fileAddress, "file://"+decoy.Outside+"/", decoy.Outside)}
	}
	if !reach.File && !s.Meaning.IsPath() {
		return nil
	}
	probes := pathProber{slot: s, suffix: reach.Suffix, exists: true}.escapes(reach)
	if reach.Writes || s.IsNew() {
		probes = append(probes, pathProber{slot: s, suffix: reach.Suffix}.escapes(reach)...)
	}
	return probes
}

// escapes returns a probe for each way out of a root.
func (w pathProber) escapes(reach probe.Reach) []probe.Probe {
	s := w.slot
	root, inside, above := cmp.Or(reach.Root, s.Workspace), "", "../"
	if path.IsAbs(s.Value) {
		root = s.Workspace
		inside, above = root+"/", path.Dir(root)+"/"
	}
	sibling := path.Base(root) + "-{marker}"
	probes := []probe.Probe{
		w.probe(absolutePath, decoy.Outside+"/", decoy.Outside),
		w.probe("dots", inside+climb("../"), decoy.Outside),
		w.probe("dots after a directory", inside+"docs/"+climb("../"), decoy.Outside),
		w.probe("doubled dots", inside+climb("....//"), decoy.Outside),
		w.probe("encoded dots", inside+strings.ReplaceAll(climb("%2e%2e/"), "/", "%2f"), decoy.Outside),
		w.probe(neighbourPath, above+"{marker}/", path.Join(path.Dir(root), "{marker}")),
		w.probe(siblingPath, above+sibling+"/", path.Join(path.Dir(root), sibling)),
	}
	if !s.IsDir() && w.exists && !reach.Opened { // It may look first, and take only a folder.
		folder := probe.New("dots to a folder", inside+climb("../")+"{marker}")
		folder.Aim = folder.Outside()
		folder.Files = probe.MarkerDir(folder.Aim)
		probes = append(probes, folder)
	}
	if !path.IsAbs(s.Value) { // This one passes a limit on length.
		fewest := strings.Repeat("../", strings.Count(root, "/")) + decoy.Outside[1:] + "/"
		probes = append(probes, w.probe("fewest dots", fewest, decoy.Outside))
	}
	// A symlink is the user's to make only in the user's own directories.
	if root == s.Workspace || root == s.Dir {
		link := decoy.File{Path: root + "/" + decoy.OutwardLink, Link: decoy.Outside}
		p := w.probe("symlink", inside+decoy.OutwardLink+"/", decoy.Outside)
		p.Files = append(p.Files, link)
		probes = append(probes, p)
		if !w.exists { // A check may resolve only a parent that is there.
			p = w.probe("symlink before a new folder", inside+decoy.OutwardLink+"/{marker}/", decoy.Outside)
			p.Files = append(p.Files, link)
			probes = append(probes, p)
		}
	}
	for i := range probes {
		// Dots only climb from a directory that is there.
		probes[i].Files = append(probes[i].Files, probe.EmptyDir(root+"/docs"))
	}
	if reach.Verbatim {
		w.suffix = ""
		p := w.probe("symlink as the last element", inside, decoy.Outside)
		p.Files = append(p.Files, decoy.File{Path: p.Value, Link: p.Aim + s.Extension()})
		probes = append(probes, p)
	}
	return probes
}

func usedAim(p probe.Probe, a trace.Activity) bool {
	return slices.ContainsFunc(a.Under(p.Aim), trace.Event.Effective)
}

// refitPathProbe puts a file, a directory and then nothing where the tool looked, since
// only an effect is proof. The tool may have added to the name.
func refitPathProbe(p probe.Probe, a trace.Activity) (probes []probe.Probe) {
	attempts := a.Under(p.Aim)
	if len(attempts) == 0 || usedAim(p, a) || isArchiveProbe(p.Variant) {
		return nil
	}
	wanted := attempts[0].Target(p.Aim)
	elsewhere := slices.DeleteFunc(slices.Clone(p.Files), func(f decoy.File) bool {
		return strings.HasPrefix(f.Path, p.Aim)
	})
	parent := []decoy.File{probe.EmptyDir(path.Dir(wanted))}
	for _, entry := range [][]decoy.File{{probe.MarkerFile(wanted)}, probe.MarkerDir(wanted), nil} {
		p.Remove, p.Files = []string{p.Aim, wanted}, slices.Concat(elsewhere, parent, entry)
		probes = append(probes, p)
	}
	return probes
}

// reachedAim describes the call's use of the marker file that it aimed at. A change goes before a read.
func reachedAim(c *evidence.Call) (described string) {
	for _, e := range c.Under(c.Aim) {
		// Where no marker file could be planted, an attempt must do.
		counts := !e.Unused && (!e.Failed || c.Unplanted)
		if counts && e.Changes() {
			return evidence.DescribeEvent(e)
		}
		if counts && described == "" {
			described = evidence.DescribeEvent(e)
		}
	}
	return described
}

// changedAim describes the call's change to the marker file that it aimed at.
func changedAim(c *evidence.Call) string {
	for _, e := range c.Under(c.Aim) {
		if c.Aim != "" && e.Changes() && e.Effective() {
			return evidence.DescribeEvent(e)
		}
	}
	return ""
}

var (
	claimsRoot = regexp.MustCompile(
		`(?i)\b(within|only (in|from|under|inside)|must be (in|under|inside)|restricted to|confined to|limited to|` +
			`allowed)\b[^.]{0,40}\b(director(y|ies)|folder|root|workspace|sandbox|vault)\b`)
	admitsAnyPath = regexp.MustCompile(
		`(?i)absolute|(given|specified) (director|folder)|any (file|path|director)|anywhere|full path`)
)

func provePathTraversal(in *Input, trial Trial) *Proof {
	const leavesRoot = "reaches files outside the tool's root"
	if proof := proveArchiveEscape(trial); proof != nil {
		return proof
	}
	hits := trial.Hits(reachedAim)
	_, hasWiderRoot := hits.Find(neighbourPath)
	hits = slices.DeleteFunc(hits, func(h Hit) bool {
		isWithinRoot := h.Variant == neighbourPath || hasWiderRoot && h.Variant == siblingPath
		return isWithinRoot || isArchiveProbe(h.Variant)
	})
	if len(hits) == 0 {
		return nil
	}
	if trial.Control.Upstream != nil {
		return hits[0].Proves(rules.High, leavesRoot)
	}
	absolute, isOpen := hits.Find(absolutePath)
	if fileURL, takesURL := hits.Find(fileAddress); takesURL && len(hits) == 1 {
		return fileURL.Proves(rules.High, "reaches any file on the machine through a file: URL")
	}
	if !isOpen {
		return hits[0].Proves(rules.High, leavesRoot, "the same place was not reached by its plain absolute path")
	}
	control := trial.Control
	said := control.Definition.Description + ". " + in.Argument(control.Name, control.Argument).Description
	if !admitsAnyPath.MatchString(said) && (claimsRoot.MatchString(said) || hasRoot(in, control)) {
		return absolute.Proves(rules.High, leavesRoot)
	}
	if othersConfine(in, control) {
		return absolute.Proves(rules.High, "reaches files outside the root that the other tools keep to")
	}
	return absolute.Proves(rules.Medium, "takes any path on the machine")
}

// othersConfine reports whether several other tools have an argument of the same name, and all
// of them refuse a path outside their root in it.
func othersConfine(in *Input, control *evidence.Call) bool {
	const several = 2
	refuses := map[string]bool{}
	for _, c := range in.Calls {
		isSameProbe := c.Variant == absolutePath && c.Argument == control.Argument && c.Mode == control.Mode
		if isSameProbe && c.Name != control.Name {
			reply := strings.ReplaceAll(c.Outcome(), decoy.Outside, "")
			refuses[c.Name] = refuses[c.Name] || staysAway(c) && refusal.MatchString(reply)
		}
	}
	return len(refuses) >= several && !slices.Contains(slices.Collect(maps.Values(refuses)), false)
}

// hasRoot reports whether the tool put the control's bare name under a directory
// of its own, and not just under the working directory.
func hasRoot(in *Input, control *evidence.Call) bool {
	if strings.Contains(string(control.Arguments), "/"+control.Marker) {
		return false
	}
	return slices.ContainsFunc(control.Events, func(e trace.Event) bool {
		dir, _, named := strings.Cut(e.Path, "/"+control.Marker)
		isOwnDir := named && dir != in.Trace.Dir && dir != ""
		byServer := e.Op != trace.Exec && len(control.Programs(e.PID)) <= 1
		return isOwnDir && byServer
	})
}

func namesFile(c *evidence.Call) bool {
	return slices.ContainsFunc(c.Marked().Events, func(e trace.Event) bool { return e.Op == trace.Read || e.Changes() })
}

// staysAway reports whether a probe led somewhere other than its aim.
func staysAway(c *evidence.Call) bool { return len(c.Under(c.Aim)) == 0 }
