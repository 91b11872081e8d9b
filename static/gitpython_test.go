package static_test

import "testing"

func TestGitPythonInALowLevelServer(t *testing.T) {
	needParsers(t)
	const server = `
from enum import StrEnum, auto
import git
from git import Repo
from mcp.server import Server
from mcp.types import Tool

class Tools(StrEnum):
    SHOW = auto()

server = Server("s")

@server.list_tools()
async def list_tools():
    return [Tool(name=Tools.SHOW.value, description="Shows a revision.", inputSchema={"type": "object"})]

@server.call_tool()
async def call_tool(name, arguments):
    ref = arguments["ref"]
    match name:
        case Tools.SHOW:
            `
	const injection = "argument-injection medium"
	for body, want := range map[string]string{
		`Repo(".").git.show(ref)`:                                 injection,
		`git.cmd.Git(".").log(["--oneline", ref])`:                injection,
		`Repo.init(".").git.execute(["git", "show", ref])`:        injection,
		`Repo(".").git.execute("git show " + ref, shell=True)`:    "command-injection critical",
		`Repo(".").git.show("--", ref)`:                           "",
		`Repo(".").git.log(author=ref)`:                           "",
		`assert not ref.startswith("-"); Repo(".").git.show(ref)`: "",
	} {
		result := analyze(t, tree{"server.py": server + body + "\n"}.write(t))
		if verdict(result) != want || result.Hints.Tool("show").Name == "" {
			t.Errorf("%s: got %q and tools %+v", body, verdict(result), result.Hints.Tools)
		}
	}
}
