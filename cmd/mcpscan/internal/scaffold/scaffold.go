// Package scaffold writes the files that make mcpscan a repository's merge gate. It runs none
// of the repository's code, and overwrites nothing.
package scaffold

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/internal/config"
)

// The systems that it writes for.
const (
	GitHub = "github"
	GitLab = "gitlab"
)

// What stands for an Action or an image that has not been published.
const (
	someAction = "OWNER/mcpscan@COMMIT"
	someImage  = "REGISTRY/mcpscan:VERSION"
)

// Options say what to write.
type Options struct {
	// Dir is a server's directory, or one that holds several.
	Dir string
	// System is GitHub, GitLab, or empty for the one that the repository uses.
	System string
	// Action and Image name mcpscan on GitHub and on GitLab.
	Action, Image string
}

// File is one to write. Its path starts at the top of the repository.
type File struct{ Path, Text string }

// Plan is what a repository needs.
type Plan struct {
	// Top is the top of the repository.
	Top   string
	Files []File
	// Notes say what was found, and what is left for the user to do.
	Notes []string
}

// job is what the templates are filled with.
type job struct {
	Options
	Branch, Target, Build string
	// Tools are the commands that install package managers.
	Tools []string
	// Servers are the paths that a new config lists.
	Servers []string
}

//go:embed *.tmpl
var templateFiles embed.FS

var templates = template.Must(template.New("").Delims("<<", ">>").
	Funcs(template.FuncMap{"yaml": yamlString, "shell": shellquote.Join}).ParseFS(templateFiles, "*.tmpl"))

// yamlString writes a text as JSON, which YAML reads as that very text.
func yamlString(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string is always written.
	return strings.TrimSpace(quoted.String())
}

// Make looks at the repository and says what to write.
func Make(o Options) (*Plan, error) {
	repo, err := findRepository(o.Dir)
	if err != nil {
		return nil, err
	}
	found, err := findServers(repo)
	if err != nil {
		return nil, err
	}
	j := job{Options: o, Branch: repo.defaultBranch(), Target: found.target, Servers: found.unlisted}
	j.System = cmp.Or(o.System, repo.system())
	j.Action, j.Image = cmp.Or(o.Action, someAction), cmp.Or(o.Image, someImage)
	j.Tools, j.Build = buildCommands(repo, found.servers, j.System)

	p := &Plan{Top: repo.top}
	named := []string{j.Branch, j.Target}
	for _, server := range found.servers {
		named = append(named, repo.relative(server.Preparation().Dir), repo.relative(server.Project))
		p.note("found the server %s in %s", server.Name, repo.relative(server.Dir))
	}
	for _, other := range found.leftOut {
		p.note("%s uses an MCP SDK too, and is not scanned unless %s lists it under `servers`",
			repo.relative(other.Dir), config.FileName)
	}
	if err := checkPlain(named); err != nil {
		return nil, err
	}
	if j.Build != "" {
		p.note("the job builds with: %s", j.Build)
	}
	if len(j.Servers) > 0 {
		p.add(filepath.Join(j.Target, config.FileName), "config.tmpl", j)
	}
	if j.System == GitLab {
		p.addGitLab(j)
	} else {
		p.addGitHub(j)
	}
	return p, nil
}

func (p *Plan) addGitHub(j job) {
	p.add(filepath.Join(".github", "workflows", "mcpscan.yml"), "github.tmpl", j)
	if j.Action == someAction {
		p.note("replace %s with your copy of mcpscan on GitHub, since this build comes from no release", someAction)
	}
}

func (p *Plan) addGitLab(j job) {
	file := gitlabFile
	if holds(p.Top, gitlabFile) {
		file = ".gitlab/mcpscan.yml"
		p.note("add `- local: %s` to the `include` list of %s", file, gitlabFile)
	}
	p.add(filepath.FromSlash(file), "gitlab.tmpl", j)
	if j.Image == someImage {
		p.note("replace %s with an image of mcpscan, since this build comes from no release", someImage)
	}
}

func (p *Plan) add(path, templateName string, j job) {
	var text strings.Builder
	if err := templates.ExecuteTemplate(&text, templateName, j); err != nil {
		panic(err) // The templates are ours, and so are the types.
	}
	p.Files = append(p.Files, File{Path: path, Text: text.String()})
}

func (p *Plan) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// Write creates the files. If one of them is there already, it writes none.
func (p *Plan) Write() error {
	for _, file := range p.Files {
		if holds(p.Top, file.Path) {
			return fmt.Errorf("%s is there already, so nothing was written: --print shows what would be", file.Path)
		}
	}
	root, err := os.OpenRoot(p.Top) // No link may lead a file out of the repository.
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, file := range p.Files {
		if err := create(root, file); err != nil {
			return err
		}
	}
	return nil
}

func create(root *os.Root, file File) error {
	if err := root.MkdirAll(filepath.Dir(file.Path), 0o755); err != nil {
		return err
	}
	out, err := root.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = out.WriteString(file.Text)
	return errors.Join(err, out.Close())
}
