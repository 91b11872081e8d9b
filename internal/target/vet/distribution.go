package vet

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target/launcher"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// This file fetches a Python package that is named by itself, with no command.

const maxMetadata = 8 << 20

var (
	distributionName = regexp.MustCompile(`^[A-Za-z0-9][\w.]*`)
	separators       = regexp.MustCompile(`[-_.]+`)
	// directRequirement matches a dependency on a URL or a path, in a package's metadata,
	// and one that is encoded as a mail header may be, which could hide that.
	directRequirement = regexp.MustCompile(`(?mi)^Requires-Dist[ \t]*:[^;\n]*(@|=\?)`)
	ownMetadata       = regexp.MustCompile(`^[^/]*\.dist-info/METADATA$`)
	// These two match lines of the list of a package's files.
	installedProgram = regexp.MustCompile(`(?m)^(?:\.\./)+bin/([\w.-]+),`)
	topModule        = regexp.MustCompile(`(?m)^(\w+)(?:/__init__\.py|\.py),`)
)

// pypiServer is for a package of the index. Without a version, the newest is taken.
func pypiServer(name, version string) Server {
	requirement := name
	if version != "" && version != "latest" {
		requirement += "==" + version
	}
	problem := launcher.Wheels{Requirements: []string{requirement}}.CheckForeign()
	if problem != nil {
		problem = fmt.Errorf("%q is no package of an index, such as pypi:NAME@1.2.3: %w", hidden(name), problem)
	}
	return Server{Distribution: requirement, Problem: problem}
}

func normalised(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "_") }

// fetchDistribution installs the package, and finds its code. How that starts is worked out as for
// any installed package, unless arguments are given or it is a single file.
func (f *Fetched) fetchDistribution(ctx context.Context, s Server, dir string) error {
	name := distributionName.FindString(normalised(strings.TrimSpace(s.Distribution)))
	if filepath.IsAbs(s.Distribution) {
		name = normalised(distributionName.FindString(filepath.Base(s.Distribution)))
		if err := checkWheel(s.Distribution); err != nil {
			return err
		}
	}
	venv, err := installWheels(ctx, launcher.Wheels{Requirements: []string{s.Distribution}}, dir)
	if err != nil {
		return err
	}
	files := filesOf(launcher.Site(venv), name)
	programs := firstGroups(installedProgram, files)
	// The one that is named after the package is the server, or else one that says so.
	rank := func(program string) int {
		return slices.Index([]bool{normalised(program) == name, strings.Contains(program, "mcp"), true}, true)
	}
	slices.SortStableFunc(programs, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	modules := firstGroups(topModule, files)
	switch {
	case len(programs) > 0:
		f.Path = codeOf(venv, programs[0])
	case len(modules) > 0:
		f.Path = moduleIn(venv, modules[0])
		return nil
	default:
		return errors.New("it has neither a program nor a module")
	}
	if isPackage := isFile(filepath.Join(f.Path, "__init__.py")); isPackage && len(s.Args) == 0 {
		return nil
	}
	tool := launcher.UV{Command: launcher.Command{Argv: append(programs[:1], s.Args...), Symbolic: true}, IsTool: true}
	tool.Requirements = []string{name}
	c, err := tool.Resolve(func(launcher.Wheels) (string, error) { return venv, nil })
	f.Command = c.Argv
	return err
}

// filesOf returns the list of an installed package's files.
func filesOf(site, name string) string {
	entries, _ := os.ReadDir(site) // It then has no such package.
	for _, entry := range entries {
		stem, _, _ := strings.Cut(entry.Name(), "-")
		if normalised(stem) == name && strings.HasSuffix(entry.Name(), ".dist-info") {
			text, _ := textfile.Read(filepath.Join(site, entry.Name(), "RECORD"), maxMetadata)
			return string(text)
		}
	}
	return ""
}

func firstGroups(pattern *regexp.Regexp, text string) (groups []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// checkWheel refuses one that would have uv fetch from outside the index. For a package of the index, uv does.
func checkWheel(file string) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return fmt.Errorf("it is not a wheel: %w", err)
	}
	defer func() { _ = archive.Close() }()
	// Every entry is looked at, since an archive may hold one name twice.
	for _, entry := range archive.File {
		if !ownMetadata.MatchString(entry.Name) {
			continue
		}
		metadata, err := entry.Open()
		if err != nil {
			return fmt.Errorf("it is not a wheel: %w", err)
		}
		text, err := io.ReadAll(io.LimitReader(metadata, maxMetadata))
		if err != nil || len(text) == maxMetadata {
			return cmp.Or(err, fmt.Errorf("its metadata is over %d MiB", maxMetadata>>20))
		}
		unfolded := strings.NewReplacer("\r\n ", " ", "\n ", " ", "\n\t", " ").Replace(string(text))
		if directRequirement.MatchString(unfolded) {
			return errors.New("git, URL and file requirements are refused")
		}
	}
	return nil
}
