package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// UV is a command of `uv run`, uvx, `uv tool run` or `pipx run`.
type UV struct {
	// Command is what it starts, where and with which variables.
	Command
	// IsTool is set when the program comes from an index, and not from a project.
	IsTool bool
	// Project is where to look for the project, if one counts.
	Project string
	Wheels
}

const uvValued = "--extra --no-extra --group --no-group --only-group --env-file -w --with --with-editable " +
	"--with-requirements --package --python-platform --index --default-index -i --index-url --extra-index-url -f " +
	"--find-links --index-strategy --keyring-provider -P --upgrade-package --resolution --prerelease " +
	"--fork-strategy --exclude-newer --reinstall-package --link-mode -C --config-setting --no-build-package " +
	"--no-binary-package --cache-dir --refresh-package -p --python --color --allow-insecure-host --directory " +
	"--project --config-file --from --spec -c --constraints --overrides --python-preference --pip-args"

// ParseUV reports whether a command is one of uv's that start a program.
func ParseUV(c Command) (u UV, ok bool) {
	name, args := Name(c.Argv[0]), c.Argv[1:]
	var options []Option
	isOwnOption := func(word string) bool { return strings.HasPrefix(word, "-") && word != "-m" && word != "--module" }
	takeOptions := func() {
		for len(args) > 0 && isOwnOption(args[0]) {
			var o Option
			o, args = nextOption(args, uvValued)
			options = append(options, o)
		}
	}
	takeWord := func(word string) bool {
		found := len(args) > 0 && args[0] == word
		if found {
			args = args[1:]
			takeOptions()
		}
		return found
	}
	takeOptions()
	switch name {
	case "uvx":
		u.IsTool = true
	case "pipx":
		u.IsTool = takeWord("run")
	case "uv":
		u.IsTool = takeWord("tool") && takeWord("run")
	}
	if isRun := u.IsTool || name == "uv" && takeWord("run"); !isRun || len(args) == 0 {
		return u, false
	}
	u.Command = c
	u.Argv = slices.Clone(args)
	u.apply(options)
	return u, true
}

func (u *UV) apply(options []Option) {
	for _, o := range options {
		if o.Flag == "--directory" {
			u.Dir = u.Absolute(o.Value)
		}
	}
	u.Project = u.Dir
	from := ""
	for _, o := range options {
		switch o.Flag {
		case "--project":
			u.Project = u.Absolute(o.Value)
		case "--no-project", "--isolated":
			u.Project = ""
		case "--from", "--spec":
			from = o.Value
		case "-w", "--with":
			u.Requirements = append(u.Requirements, requirementList.FindAllString(o.Value, -1)...)
		case "-p", "--python":
			u.Python = o.Value
		case "--index", "--default-index", "-i", "--index-url", "--extra-index-url", "--index-strategy", "--prerelease",
			"--exclude-newer", "--resolution":
			u.Index = append(u.Index, o.Flag, o.Value)
		case "-f", "--find-links":
			u.Index = append(u.Index, o.Flag, u.pathOrURL(o.Value))
		case "--no-index", "--offline", "--native-tls":
			u.Index = append(u.Index, o.Flag)
		case "--with-editable", "--with-requirements", "-c", "--constraints", "--overrides",
			"--config-file", "--pip-args":
			u.Unsupported = o.Flag
		}
	}
	u.loadEnvFiles(u.envFiles(options))
	if u.IsTool {
		u.takeTool(from)
	} else if script := u.Argv[0]; isPythonFile(script) {
		u.takeScriptsOwn(u.Absolute(script))
	}
}

// envFiles lists the files that --env-file names, or else UV_ENV_FILE.
func (u *UV) envFiles(options []Option) (files []string) {
	isOff := slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(u.Getenv("UV_NO_ENV_FILE")))
	for _, o := range options {
		isOff = isOff || o.Flag == "--no-env-file"
		if o.Flag == "--env-file" {
			files = append(files, o.Value)
		}
	}
	if isOff {
		return nil
	}
	if len(files) == 0 && u.has("UV_ENV_FILE") {
		files = strings.Fields(u.Getenv("UV_ENV_FILE"))
	}
	for i, file := range files {
		files[i] = u.Absolute(file)
	}
	return files
}

func (u *UV) pathOrURL(word string) string {
	if strings.Contains(word, "://") {
		return word
	}
	return u.Absolute(word)
}

var (
	// requirementList matches each requirement in a list, where a comma may also part extras or bounds.
	requirementList = regexp.MustCompile(`(?:\[[^\]]*\]|,\s*[<>=!~]|[^,])+`)
	toolName        = regexp.MustCompile(`^[\w.-]+`)
	// scriptHeader matches the metadata of PEP 723.
	scriptHeader = regexp.MustCompile(`(?m)^# /// script\s*\n((?:#.*\n)*?)# ///\s*$`)
	commentStart = regexp.MustCompile(`(?m)^# ?`)
)

func (u *UV) takeTool(from string) {
	spec := cmp.Or(from, u.Argv[0])
	if name, version := SplitSpec(spec); version == "latest" {
		spec = name
	} else if version != "" && !strings.ContainsAny(spec, `/\`) {
		spec = name + "==" + version
	} else if strings.HasSuffix(spec, ".whl") {
		spec = u.pathOrURL(spec)
	}
	u.Project, u.Requirements = "", slices.Insert(u.Requirements, 0, spec)
	u.Argv[0] = toolName.FindString(u.Argv[0])
}

// takeScriptsOwn adds the requirements that a script declares. No project counts for such a script.
func (u *UV) takeScriptsOwn(script string) {
	text, _ := textfile.Read(script, maxEnvFile) // Starting it will say that it is missing.
	m := scriptHeader.FindSubmatch(text)
	var metadata struct{ Dependencies []string }
	if m != nil && toml.Unmarshal(commentStart.ReplaceAll(m[1], nil), &metadata) == nil {
		u.Project, u.Requirements = "", append(u.Requirements, metadata.Dependencies...)
		// The server may be able to change its script.
		if slices.ContainsFunc(metadata.Dependencies, isNotFromIndex) {
			u.Unsupported = "a script's dependency on a URL or a path"
		}
	}
}

func isPythonFile(name string) bool { return strings.HasSuffix(name, ".py") }

func exists(parts ...string) bool {
	_, err := os.Stat(filepath.Join(parts...))
	return err == nil
}

// nearest returns the first directory from dir upwards that holds the name.
func nearest(dir, name string) string {
	for ; dir != ""; dir = filepath.Dir(dir) {
		if exists(dir, name) {
			return dir
		} else if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

// ProjectEnvironment finds the environment that `uv sync` made. mcpscan never makes one, since that builds the project.
func (u UV) ProjectEnvironment() (venv string, _ error) {
	root := nearest(u.Project, "pyproject.toml")
	if named := u.Getenv("UV_PROJECT_ENVIRONMENT"); root != "" && named != "" && !u.Symbolic {
		return (&Command{Dir: root}).Absolute(named), nil
	}
	if dir := nearest(u.Project, filepath.Join(".venv", "pyvenv.cfg")); dir != "" {
		return filepath.Join(dir, ".venv"), nil
	}
	text, _ := textfile.Read(filepath.Join(root, "pyproject.toml"), maxEnvFile) // Without one, nothing is needed.
	var manifest struct {
		Project struct{ Dependencies []string }
	}
	if root != "" && (toml.Unmarshal(text, &manifest) != nil || len(manifest.Project.Dependencies) > 0) {
		return "", fmt.Errorf("the project has no environment yet: run `uv sync` in %s once", root)
	}
	return "", nil
}

var environmentVersion = regexp.MustCompile(`(?m)^version(?:_info)?\s*=\s*(\d+\.\d+)`)

// Resolve returns the command that uv would start. It calls install for an environment that holds the wheels.
func (u UV) Resolve(install func(Wheels) (venv string, _ error)) (Command, error) {
	c := u.Command
	base, err := u.ProjectEnvironment()
	if err != nil {
		return c, err
	}
	var added string
	if len(u.Requirements) > 0 || u.Unsupported != "" {
		config, _ := textfile.Read(filepath.Join(base, "pyvenv.cfg"), maxEnvFile) // There may be no project.
		if m := environmentVersion.FindSubmatch(config); m != nil && base != "" {
			u.Python = string(m[1])
		}
		added, err = install(u.Wheels)
		if err != nil {
			return c, err
		}
	}
	python := "python3"
	if venv := cmp.Or(base, added); venv != "" {
		c.activate(venv)
		python = filepath.Join(venv, "bin", "python")
	}
	if base != "" && added != "" {
		c.Prepend("PYTHONPATH", Site(added))
	}
	c.Argv, err = inEnvironments(u.Argv, python, added, base)
	if err == nil && u.IsTool && c.Argv[0] == u.Argv[0] {
		err = fmt.Errorf("%s has no program named %s: give its package with --from", u.Requirements[0], u.Argv[0])
	}
	return c, err
}

// inEnvironments finds a command's program in the first of the environments that has it.
func inEnvironments(argv []string, python string, venvs ...string) ([]string, error) {
	program, args := argv[0], argv[1:]
	switch {
	case program == "":
		return nil, errors.New("the command names no program")
	case program == "-m" || program == "--module":
		return slices.Concat([]string{python, "-m"}, args), nil
	case program == "python" || program == "python3":
		return slices.Concat([]string{python}, args), nil
	case isPythonFile(program):
		return slices.Concat([]string{python}, argv), nil
	}
	for _, venv := range venvs {
		file := filepath.Join(venv, "bin", program)
		switch {
		case venv == "" || filepath.Base(program) != program || !exists(file):
		case EntryModule(file) != "": // Its first line may go through a shell.
			return slices.Concat([]string{python, file}, args), nil
		default:
			return slices.Concat([]string{file}, args), nil
		}
	}
	return argv, nil
}

// Site returns the directory of an environment's packages.
func Site(venv string) string {
	entries, _ := os.ReadDir(filepath.Join(venv, "lib")) // It then has none.
	for _, entry := range entries {
		if site := filepath.Join(venv, "lib", entry.Name(), "site-packages"); exists(site) {
			return site
		}
	}
	return ""
}

var entryImport = regexp.MustCompile(`(?m)^\s*from (\w+)[\w.]* import [\w.]+\s*$`)

// EntryModule names the top-level module that an installed program starts, if it is such a script.
func EntryModule(program string) string {
	text, _ := textfile.Read(program, maxScript) // A larger file is a native program.
	all := entryImport.FindAllSubmatch(text, -1)
	if len(all) == 0 {
		return ""
	}
	return string(all[len(all)-1][1])
}
