package scaffold

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/internal/target"
)

// installers give a job the package managers that it lacks. GitHub's runners have pipx, and mcpscan's image has uv.
var installers = []struct{ program, onGitHub, onGitLab string }{
	{"pnpm", "npm install --global pnpm", "npm install --global pnpm"},
	{"yarn", "corepack enable", "corepack enable"},
	{"bun", "npm install --global bun", "npm install --global bun"},
	{"uv", "pipx install uv", ""},
	{"poetry", "pipx install poetry", "pip install poetry"},
}

// buildCommands returns the commands that install package managers, and the one
// that makes a fresh checkout's servers ready to run.
func buildCommands(repo repository, servers []*target.Target, system string) (tools []string, build string) {
	var commands, programs []string
	for _, server := range servers {
		for _, s := range stepsOf(server) {
			command := s.command
			if dir := repo.relative(s.dir); dir != "." {
				command = "(cd " + shellquote.Join(dir) + " && " + command + ")"
			}
			if s.command != "" && !slices.Contains(commands, command) {
				commands = append(commands, command)
				programs = append(programs, strings.Fields(s.command)...)
			}
		}
	}
	for _, installer := range installers {
		command := installer.onGitHub
		if system == GitLab {
			command = installer.onGitLab
		}
		if command != "" && slices.Contains(programs, installer.program) {
			tools = append(tools, command)
		}
	}
	return tools, strings.Join(commands, " && ")
}

// step is a command, which may be empty, and where to run it.
type step struct{ dir, command string }

func stepsOf(server *target.Target) []step {
	own := server.Preparation()
	install, build := step{own.Dir, own.Install}, step{own.Dir, own.Build}
	if install.command == "uv sync" { // Only a project with a lock file has it, and a job must not rewrite that.
		install.command += " --locked"
	}
	if server.Kind != target.Node {
		return []step{install, build}
	}
	if !holds(server.Project, "package.json") {
		return nil
	}
	// A workspace is installed as a whole, and its own build also builds the packages that a server uses.
	install.dir = server.Project
	if install.command == "npm install" && holds(server.Project, "package-lock.json") {
		install.command = "npm ci"
	}
	if command := server.WorkspaceBuild(); command != "" {
		build = step{server.Project, command}
	}
	return []step{install, build}
}
