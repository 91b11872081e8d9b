package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/net/http/httpguts"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/text/document"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
)

// Load reads a config and checks every entry.
func Load(file string) (*Config, error) {
	data, err := textfile.ReadBytes(file, document.MaxBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	c := &Config{}
	dir, err := resolve(filepath.Dir(file))
	c.File = filepath.Join(dir, filepath.Base(file))
	if err == nil {
		err = c.parse(data)
	}
	if err != nil {
		return nil, fmt.Errorf("config %s: %w", file, err)
	}
	return c, nil
}

func resolve(path string) (string, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

// Find loads the config that speaks of a target: the one in its directory, or one
// further up in its repository that lists it. It returns nil if there is none.
func Find(target string) (*Config, error) {
	path, err := resolve(target)
	if err != nil {
		return nil, nil // Resolving the target explains it better.
	}
	own := path
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		own = filepath.Dir(path)
	}
	for _, dir := range upToRepository(own) {
		file, err := document.Beside(dir, FileName)
		if err != nil {
			return nil, err
		} else if file == "" {
			continue
		}
		if c, err := Load(file); err != nil || dir == own || c.entry(path) != nil {
			return c, err
		}
	}
	return nil, nil
}

// upToRepository lists a directory and, if it is in a checkout, those above it.
func upToRepository(dir string) []string {
	for dirs := []string{dir}; ; dirs = append(dirs, dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dirs
		} else if filepath.Dir(dir) == dir {
			return dirs[:1]
		}
		dir = filepath.Dir(dir)
	}
}

// Dir is the directory that the config's paths start from.
func (c *Config) Dir() string { return filepath.Dir(c.File) }

func (c *Config) entry(path string) *Server {
	for i, s := range c.Servers {
		if listed, err := resolve(filepath.Join(c.Dir(), s.Path)); err == nil && listed == path {
			return &c.Servers[i]
		}
	}
	return nil
}

// Lists reports whether the target stands for all the config's servers.
func (c *Config) Lists(target string) bool {
	if c == nil || len(c.Servers) == 0 {
		return false
	}
	path, err := resolve(target)
	return err == nil && path == c.Dir()
}

// For returns the settings of a target, and its path if it is one of the servers.
func (c *Config) For(target string) (_ Settings, listedAs string) {
	if c == nil {
		return Settings{}, ""
	}
	path, _ := resolve(target) // A target that is not there is not listed.
	if s := c.entry(path); s != nil {
		return s.under(c.Settings), filepath.ToSlash(filepath.Clean(s.Path))
	}
	return c.Settings, ""
}

// ShareWaivers notes how many servers have the file's own waivers.
func (c *Config) ShareWaivers(servers int) {
	if c == nil {
		return
	}
	for i := range c.Ignore {
		c.Ignore[i].Shared = servers > 1
	}
}

func (c *Config) parse(data []byte) error {
	lines, err := document.Decode(data, Version, c)
	if err == nil {
		err = c.check(lines, "", c.Dir(), &c.Settings)
	}
	c.ShareWaivers(len(c.Servers))
	for i := 0; i < len(c.Servers) && err == nil; i++ {
		s, at := &c.Servers[i], fmt.Sprintf("servers[%d]", i)
		dir := filepath.Join(c.Dir(), s.Path)
		switch path, missing := resolve(dir); {
		case s.Path == "":
			err = lines.Errorf(at, "a server needs a path")
		case !filepath.IsLocal(s.Path) || missing == nil && !paths.Holds(c.Dir(), path):
			err = lines.Errorf(at+".path", "%q leads out of this file's directory", s.Path)
		case slices.ContainsFunc(c.Servers[:i], s.hasSamePath):
			const message = "%q is listed twice; for a second server in one directory, name its file"
			err = lines.Errorf(at+".path", message, s.Path)
		default:
			err = c.check(lines, at+".", dir, &s.Settings)
		}
	}
	return err
}

func (c *Config) check(lines document.Lines, at, dir string, s *Settings) error {
	var problems []error
	fail := func(path, format string, values ...any) {
		problems = append(problems, lines.Errorf(at+path, format, values...))
	}
	checkRule := func(path, id string) {
		if _, ok := rules.Lookup(id); !ok {
			fail(path, "unknown rule %q: %s", id, words.Suggest(id, RuleIDs()))
		}
	}
	for i, word := range s.Command {
		if c.leadsOut(dir, word) {
			fail(fmt.Sprintf("command[%d]", i), outside, word)
		}
	}
	checkEnv(fail, "env", s.Env)
	checkHeaders(fail, "headers", s.Headers)
	checkVariants(fail, s.Variants)
	for i, call := range s.Calls {
		if call.Tool == "" {
			fail(fmt.Sprintf("calls[%d]", i), "a call needs a tool")
		}
	}
	for i, r := range s.Replies {
		path := fmt.Sprintf("replies[%d]", i)
		if r.Status != 0 && (r.Status < 200 || r.Status > 599) {
			fail(path+".status", "%d is not a status from 200 to 599", r.Status)
		}
		if r.Path != "" && (!strings.HasPrefix(r.Path, "/") || !doublestar.ValidatePattern(r.Path)) {
			fail(path+".path", "%q is not a pattern such as /v1/items/*", r.Path)
		}
		checkHeaders(fail, path+".headers", r.Headers)
	}
	for _, id := range slices.Sorted(maps.Keys(s.Severities)) {
		checkRule("severities."+id, id)
	}
	for i := range s.Ignore {
		ignore, path := &s.Ignore[i], fmt.Sprintf("ignore[%d]", i)
		ignore.Line = lines[at+path]
		checkRule(path, ignore.Rule)
		if strings.TrimSpace(ignore.Reason) == "" {
			fail(path, "a waiver needs a reason")
		}
		if _, err := time.Parse(time.DateOnly, ignore.Expires); err != nil && ignore.Expires != "" {
			fail(path+".expires", "%q is not a date such as 2030-01-31", ignore.Expires)
		}
		if !doublestar.ValidatePattern(ignore.Path) {
			fail(path+".path", "%q is not a valid pattern", ignore.Path)
		}
	}
	if len(problems) > 0 {
		return problems[0]
	}
	return nil
}

// failure records a problem with the entry at a path.
type failure func(path, format string, values ...any)

func checkEnv(fail failure, path string, env map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if name == "" || strings.ContainsAny(name, "= \x00") {
			fail(path+"."+name, "that is not a variable's name")
		}
	}
}

func checkHeaders(fail failure, path string, headers map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(headers[name]) {
			fail(path+"."+name, "that is not a valid header")
		}
	}
}

func checkVariants(fail failure, variants []Variant) {
	for i, v := range variants {
		path := fmt.Sprintf("variants[%d]", i)
		switch {
		case strings.TrimSpace(v.Name) == "":
			fail(path, "a variant needs a name")
		case slices.ContainsFunc(variants[:i], func(other Variant) bool { return other.Name == v.Name }):
			fail(path+".name", "%q is listed twice", v.Name)
		case len(v.Args)+len(v.Env) == 0:
			fail(path, "a variant needs args or env")
		}
		checkEnv(fail, path+".env", v.Env)
	}
}

const outside = "%q lies outside the repository, so the sandbox will not show it: pass such a command after --"

// CheckCommand checks a command of this config from the directory that it starts
// in, which is known only once its server has been found.
func (c *Config) CheckCommand(dir string, command []string) error {
	for _, word := range command {
		if c.holds(dir) && c.leadsOut(dir, word) {
			return fmt.Errorf("config %s: command: "+outside, c.File, word)
		}
	}
	return nil
}

// holds reports whether a path lies in the config's repository.
func (c *Config) holds(path string) bool {
	return slices.ContainsFunc(upToRepository(c.Dir()), func(dir string) bool { return paths.Holds(dir, path) })
}

func (s Server) hasSamePath(other Server) bool {
	return filepath.Clean(s.Path) == filepath.Clean(other.Path)
}

// leadsOut reports whether a word of a command names something of this machine's
// that lies outside the repository. The sandbox would be made to show it.
func (c *Config) leadsOut(dir, word string) bool {
	if !filepath.IsAbs(word) {
		word = filepath.Join(dir, word)
	}
	word = filepath.Clean(word)
	if _, err := os.Lstat(word); errors.Is(err, os.ErrNotExist) {
		return false
	}
	holdsWord := func(dir string) bool { return paths.Holds(dir, word) }
	isInEverySandbox := word == "/tmp" || slices.ContainsFunc([]string{"/usr", "/bin", "/dev"}, holdsWord)
	return !isInEverySandbox && !c.holds(word)
}

// RuleIDs lists the rules that a config or a comment can name.
func RuleIDs() (ids []string) {
	for _, rule := range rules.All() {
		ids = append(ids, rule.ID)
	}
	return ids
}
