package gate

import (
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
)

// waiver is an entry of the config, or a comment.
type waiver struct {
	config.Ignore
	at rules.Location
	// covers is the line that a comment speaks of.
	covers int
}

func (w waiver) String() string {
	return fmt.Sprintf("the waiver of %s at %s:%d", w.Rule, w.at.File, w.at.Line)
}

func (g *Gate) relative(file string) string {
	if rel, err := filepath.Rel(g.report.Root, file); err == nil {
		file = rel
	}
	return filepath.ToSlash(file)
}

// waivers lists those that are well formed and still hold, the comments first.
func (g *Gate) waivers(comments []hint.Comment) []waiver {
	var valid []waiver
	for _, comment := range comments {
		w := g.commentWaiver(comment)
		_, namesRule := rules.Lookup(w.Rule)
		switch {
		case !namesRule:
			g.warn("%s names no rule: %s", w, words.Suggest(w.Rule, config.RuleIDs()))
		case w.Reason == "":
			g.warn("%s does not count, since it gives no reason", w)
		default:
			valid = append(valid, w)
		}
	}
	today := g.Now.UTC().Format(time.DateOnly)
	for _, ignore := range g.Settings.Ignore {
		w := g.configWaiver(ignore)
		if w.Expires != "" && w.Expires < today {
			g.warn("%s expired on %s", w, w.Expires)
			continue
		}
		valid = append(valid, w)
	}
	return valid
}

// commentWaiver parses a comment of the form RULE[@DIGEST] REASON.
func (g *Gate) commentWaiver(c hint.Comment) waiver {
	w := waiver{at: rules.Location{File: g.relative(c.At.File), Line: c.At.Line}, covers: c.Covers}
	head, reason, _ := strings.Cut(strings.Join(strings.Fields(c.Text), " "), " ")
	w.Rule, w.Definition, _ = strings.Cut(strings.TrimRight(head, ":,"), "@")
	// The id may have been copied from code scanning, which shows it with a severity.
	w.Rule, _, _ = strings.Cut(w.Rule, "/")
	w.Reason = strings.TrimLeft(reason, "-: ")
	return w
}

func (g *Gate) configWaiver(ignore config.Ignore) waiver {
	w := waiver{Ignore: ignore, at: rules.Location{File: g.relative(g.Config.File), Line: ignore.Line}}
	if w.Path != "" {
		w.Path = path.Join(path.Dir(w.at.File), strings.ReplaceAll(w.Path, `\`, "/"))
	}
	return w
}

// fits returns the parts of the finding that the waiver points at. A comment may stand at
// any step of its flow, so that tools which share a sink can be waived one by one.
func (w waiver) fits(f rules.Finding) []rules.Part {
	otherRule := w.Rule != f.Rule && !isSameText(w.Rule, w.Definition, f)
	otherTool := w.Tool != "" && w.Tool != f.Tool
	if otherRule || otherTool {
		return nil
	}
	return slices.DeleteFunc(f.Split(), func(p rules.Part) bool {
		otherArgument := w.Argument != "" && w.Argument != p.Argument
		otherCause := w.Cause != "" && w.Cause != p.Cause
		return otherArgument || otherCause || !w.coversLocation(f, p)
	})
}

func (w waiver) isComment() bool { return w.covers > 0 }

func (w waiver) coversLocation(f rules.Finding, p rules.Part) bool {
	at := p.Location
	if !w.isComment() {
		return w.coversFile(at.File)
	}
	if w.coversLine(at.File, at.Line) || w.coversLine(at.File, at.EndLine) {
		return true
	}
	// The flow is that of the finding's own argument, or of those that share its line.
	sharesFlow := p.Argument == f.Argument || at == f.Location
	return sharesFlow && slices.ContainsFunc(f.Flow, func(s rules.Step) bool {
		return w.coversLine(s.Location.File, s.Location.Line)
	})
}

func (w waiver) coversFile(file string) bool {
	if w.Path == "" {
		return true
	}
	return doublestar.MatchUnvalidated(w.Path, file) || doublestar.MatchUnvalidated(w.Path+"/**", file)
}

func (w waiver) coversLine(file string, line int) bool { return file == w.at.File && line == w.covers }

func digest(values ...any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, strings.Repeat("%q", len(values)), values...)))
}

// findingKey is how a baseline remembers which finding was waived.
func findingKey(f rules.Finding) string {
	arguments := slices.Sorted(slices.Values(append([]string{f.Argument}, f.OtherArguments...)))
	return digest(f.Rule, f.Tool, arguments, f.Subject, f.Definition)
}

// key is how a baseline remembers the waiver, wherever it stands.
func (w waiver) key() string { return digest(w.Rule, w.Tool, w.Argument, w.Cause, w.Path, w.Reason) }

// partKey is how it remembers what the waiver was used for.
func (w waiver) partKey(p rules.Part) string { return digest(w.key(), p.Argument, p.Cause) }
