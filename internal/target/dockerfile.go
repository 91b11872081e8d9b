package target

import (
	"cmp"
	"encoding/json"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

// image is what the last stage of a Dockerfile says of how it starts.
type image struct {
	workdir         string
	entrypoint, cmd []string
	// ignoresCmd is set for an entry point that is a line for the shell.
	ignoresCmd bool
	env        []string
	// copies pairs each source with its destination.
	copies [][2]string
}

var (
	commentLine  = regexp.MustCompile(`(?m)^[ \t]*#.*\n`)
	continuation = regexp.MustCompile(`\\\s*\n`)
	heredoc      = regexp.MustCompile(`^[^#]*\s<<-?["']?([A-Za-z_]\w*)`)
	instruction  = regexp.MustCompile(`(?m)^[ \t]*([A-Za-z]+)[ \t]+(.*\S)`)
)

func parseDockerfile(text string) (last image) {
	text = withoutHeredocs(strings.ReplaceAll(text, "\r\n", "\n"))
	text = commentLine.ReplaceAllString(text, "")
	// A stage with no name is kept under "", which no later one can ask for.
	stages, name := map[string]image{}, ""
	inheritsCmd := false
	for _, match := range instruction.FindAllStringSubmatch(continuation.ReplaceAllString(text, ""), maxEntries) {
		words, isList := instructionWords(match[2])
		if len(words) == 0 {
			continue
		}
		switch strings.ToUpper(match[1]) {
		case "FROM":
			stages[name] = last
			last, name = stages[strings.ToLower(words[0])], ""
			if len(words) == 3 {
				name = strings.ToLower(words[2])
			}
			inheritsCmd = true
		case "WORKDIR":
			last.workdir = last.absolute(words[0])
		case "ENV":
			if !strings.Contains(words[0], "=") {
				words = []string{words[0] + "=" + strings.Join(words[1:], " ")}
			}
			last.env = append(slices.Clip(last.env), words...)
		case "COPY", "ADD":
			last.addCopies(words)
		case "ENTRYPOINT":
			last.entrypoint, last.ignoresCmd = commandOf(words, isList, match[2]), !isList
			if inheritsCmd {
				last.cmd = nil
			}
		case "CMD":
			last.cmd, inheritsCmd = commandOf(words, isList, match[2]), false
		}
	}
	if last.ignoresCmd {
		last.cmd = nil
	}
	return last
}

// withoutHeredocs leaves out the files and scripts that are written inline, whose lines are no instructions.
func withoutHeredocs(text string) string {
	var kept strings.Builder
	end := ""
	for line := range strings.Lines(text) {
		if end != "" {
			if strings.TrimSpace(line) == end {
				end = ""
			}
			continue
		}
		kept.WriteString(line)
		if match := heredoc.FindStringSubmatch(line); match != nil {
			end = match[1]
		}
	}
	return kept.String()
}

// instructionWords reads an instruction's arguments, as a JSON list or as a shell would, without its options.
func instructionWords(text string) (words []string, isList bool) {
	if json.Unmarshal([]byte(text), &words) == nil {
		return words, true
	}
	words, _ = shellquote.Split(text) // A line that does not parse has no words.
	for len(words) > 0 && strings.HasPrefix(words[0], "--") {
		words = words[1:]
	}
	return words, false
}

func commandOf(words []string, isList bool, line string) []string {
	if isList {
		return words
	}
	return []string{"sh", "-c", line}
}

func (i *image) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join("/", i.workdir, name)
}

func (i *image) addCopies(words []string) {
	sources, destination := words[:len(words)-1], words[len(words)-1]
	isIntoDirectory := strings.HasSuffix(destination, "/") || destination == "."
	for _, source := range sources[:min(len(sources), maxWords)] {
		i.copies = append(slices.Clip(i.copies), [2]string{source, i.absolute(destination)})
		if isIntoDirectory {
			i.copies = append(i.copies, [2]string{source, path.Join(i.absolute(destination), path.Base(source))})
		}
	}
}

// inProject returns the project's file that a path in the image stands for, or "". A file that
// another stage built is looked for under each end of its path there.
func (r *resolver) inProject(i image, name string) string {
	sources := []string{i.absolute(name)}
	for _, pair := range i.copies {
		if rest, isUnder := strings.CutPrefix(i.absolute(name)+"/", strings.TrimSuffix(pair[1], "/")+"/"); isUnder {
			sources = slices.Insert(sources, 0, path.Join(pair[0], rest))
		}
	}
	for _, source := range sources[:min(len(sources), maxWords)] {
		parts := strings.Split(strings.TrimPrefix(path.Clean("/"+source), "/"), "/")
		for start := range min(len(parts), maxWords) {
			for _, found := range matching(r.Dir, parts[start:]...) {
				if file := fileIn(r.Project, found); file != "" {
					return file
				}
			}
		}
	}
	return ""
}

// initPrograms only start the command that follows them.
var initPrograms = []string{"tini", "dumb-init", "--", "exec"}

// offerDockerfile adds the image's own command, if its program is in the project or is a known runtime.
func (r *resolver) offerDockerfile(score int) {
	i := parseDockerfile(string(r.read("Dockerfile")))
	command := slices.Concat(i.entrypoint, i.cmd)
	if len(command) == 0 || len(command) > maxWords || r.File != "" {
		return
	}
	unwrapped := launcher.Unwrap(launcher.Command{Argv: command, Dir: r.Dir, Symbolic: true})
	words := slices.Clone(unwrapped.Argv)
	for len(words) > 1 && slices.Contains(initPrograms, path.Base(words[0])) {
		words = words[1:]
	}
	namesFile := false
	for n, word := range words {
		mayBeFile := n == 0 || strings.ContainsAny(word, "./") && !strings.HasPrefix(word, "-")
		if file := r.inProject(i, word); mayBeFile && file != "" {
			words[n], namesFile = file, true
		}
	}
	l, canStart := r.launchOf(words)
	if !canStart || !namesFile && !slices.Contains(words, "-m") {
		r.declare(invocation{words: words, origin: "the Dockerfile", trust: score})
		return
	}
	l.Origin, l.Env = "the Dockerfile", append(l.Env, r.imageVariables(i, unwrapped.Set)...)
	if servesHTTP(slices.Concat(l.Argv[1:], l.Env)) {
		score -= notStdio
	}
	r.addFor(cmp.Or(r.manifestOfOther(), filepath.Join(r.Dir, "Dockerfile")), score, l)
}

// imageVariables leaves out those that only make sense in the image, and credentials, which get decoys.
func (r *resolver) imageVariables(i image, more []string) (env []string) {
	for _, pair := range slices.Concat(i.env, more) {
		name, value, _ := strings.Cut(pair, "=")
		isImages := LoadsCode(name) || strings.HasSuffix(name, "HOME") || name == "PATH"
		switch {
		case isImages, !variableName.MatchString(name), strings.Contains(value, "$"):
		case secrets.IsHeldBy(name):
			r.set(Setting{Name: name, Secret: true})
		case path.IsAbs(value):
			moved, _ := InWorkspace(value)
			env = append(env, name+"="+cmp.Or(r.inProject(i, value), moved))
		default:
			env = append(env, pair)
		}
	}
	return env
}
