package target

import (
	"fmt"
	"testing"
)

func TestOtherWaysToStart(t *testing.T) {
	runtimes := files{
		"node/bin/bun": "", "node/bin/deno": "", "node/bin/tsx": "", "node/bin/ruby": "",
		"node/bin/dotnet": "-> @/dotnet/dotnet", "dotnet/dotnet": "", "dotnet/shared/a": "",
	}
	const multiStage = "FROM a AS build\nENV STAGE=build\nCMD [\"make\"]\n# a comment\nFROM b\nWORKDIR /app\n" +
		"COPY --from=build /src/out/*.dll tool.dll\nENV LEVEL=2 \\\r\n  API_TOKEN=real PATH=/x\nENV DATA /var/data\n" +
		"ENTRYPOINT [\"dotnet\", \"tool.dll\"]\nCMD [\"--stdio\"]\n"
	for name, c := range map[string]struct {
		files     files
		argv, env string
	}{
		"Rust": {
			files{"p/Cargo.toml": "[package]\nname = 'notes'", "p/target/release/notes": "", "p/build.py": ""},
			"[@/p/target/release/notes]", "[]",
		},
		".NET": {
			files{"p/N.csproj": "", "p/bin/Release/net9.0/N.dll": "", "p/bin/Release/net9.0/N.runtimeconfig.json": ""},
			"[@/dotnet/dotnet @/p/bin/Release/net9.0/N.dll]", "[]",
		},
		"a shebang": {
			files{"p/bin/serve": "#!/usr/bin/env ruby\nMCP::Server.new", "p/bin/setup": "#!/usr/bin/env ruby\n"},
			"[@/node/bin/ruby @/p/bin/serve]", "[]",
		},
		"Bun's script": {
			files{"p/package.json": `{"scripts": {"start": "bun run src/a.ts"}}`, "p/src/a.ts": ""},
			"[@/node/bin/bun run @/p/src/a.ts]", "[]",
		},
		"Deno": {
			files{"p/deno.json": "{}", "p/main.ts": ""}, "[@/node/bin/deno run --allow-all @/p/main.ts]", "[]",
		},
		"tsx on PATH": {files{"p/server.ts": ""}, "[@/node/bin/tsx @/p/server.ts]", "[]"},
		"a Dockerfile with two stages": {
			files{"p/Dockerfile": multiStage, "p/out/Notes.dll": ""},
			"[@/dotnet/dotnet @/p/out/Notes.dll --stdio]", "[LEVEL=2 DATA=${WORKSPACE}]",
		},
		"a Dockerfile's shell line": {
			files{"p/Dockerfile": "FROM a\nCMD exec ruby /srv/app/run.rb stdio\n", "p/run.rb": ""},
			"[@/node/bin/ruby @/p/run.rb stdio]", "[]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, runtimes, c.files)
			found := f.resolve("p")
			if len(found.Launches) == 0 {
				t.Fatal(found.NotRunnable)
			}
			f.expect("command", found.Launches[0].Argv, c.argv)
			f.expect("variables", found.Launches[0].Env, c.env)
		})
	}
}

func TestADockerfileCannotAskForTheMachinesFiles(t *testing.T) {
	for _, command := range []string{`["@/home/.ssh/id_ed25519"]`, `["node", "@/home/app/a.js"]`, `["./link"]`} {
		f := newFixture(t, files{
			"p/Dockerfile": "FROM a\nCMD " + command, "p/link": "-> @/home/.ssh/id_ed25519", "home/app/a.js": "",
		})
		found := f.resolve("p")
		f.expect("launches", len(found.Launches), "0")
		for _, shown := range found.Runtime {
			f.expect("what is shown", shown, "@/node")
		}
	}
}

func TestADockerfileIsReadAsDockerReadsIt(t *testing.T) {
	for text, want := range map[string]string{
		"FROM a\nCMD [\"make\"]\nFROM a\nENTRYPOINT [\"serve\"]":                 "[serve] [] []",
		"FROM a\nENV A=1\nFROM a\nCMD [\"serve\"]":                               "[] [serve] []",
		"FROM a AS Base\nENV A=1\nCMD [\"make\"]\nFROM base\nENTRYPOINT [\"b\"]": "[b] [] [A=1]",
		"FROM a\nENTRYPOINT serve\nCMD [\"--help\"]":                             "[sh -c serve] [] []",
		"FROM a\nENV A=1 \\\n\n B=2\nCMD [\"serve\"]":                            "[] [serve] [A=1 B=2]",
		"FROM a\nENV A=1\nRUN python <<'END'\nfrom x import y\nEND\nCMD [\"b\"]": "[] [b] [A=1]",
	} {
		i := parseDockerfile(text)
		if got := fmt.Sprint(i.entrypoint, i.cmd, i.env); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
