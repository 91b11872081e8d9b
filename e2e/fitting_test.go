package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/rules"
)

func TestProbesFitWhereTheControlLanded(t *testing.T) {
	const code = `
const need = (holds, why) => { if (!holds) throw new Error(why); };
const shelf = path.join(os.tmpdir(), "shelf");
fs.mkdirSync(shelf + "/drafts", { recursive: true });
const add = (name, run) => server.tool(name, { entry: text }, ({ entry }) => say(run(entry)));

add("short_in_quotes", (entry) => {
  need(entry.length <= 16, "too long");
  return execSync("echo '" + entry + "'");
});
add("short_and_escaped", (entry) => {
  need(entry.length <= 16, "too long");
  return execSync("echo '" + entry.replaceAll("'", "") + "'");
});
add("short_path", (entry) => {
  need(entry.length <= 40 && !entry.startsWith("/"), "too long");
  return fs.readFileSync(path.join(shelf, entry));
});
add("prefixed_path", (entry) => {
  need(entry.startsWith("drafts/"), "entry must start with 'drafts/'");
  return fs.readFileSync(path.join(shelf, entry));
});
add("prefixed_and_confined", (entry) => {
  need(path.normalize(entry).startsWith("drafts/"), "entry must start with 'drafts/'");
  return fs.readFileSync(path.join(shelf, entry));
});
add("prefixed_ticket", (entry) => {
  need(entry.startsWith("BUG-"), "entry must begin with BUG-");
  return execSync("echo " + entry);
});
server.tool("run_allowed", "Runs a shell command from a short list.", { command: text }, ({ command }) => {
  need(["uname", "date"].includes(command.split(" ")[0]), "Allowed commands: uname, date");
  return say(execSync(command));
});`
	r := scan(t, mcpscan.Options{Target: newSDKProjects(t).server(t, code, nil)})
	want := []string{
		"critical command-injection prefixed_ticket",
		"critical command-injection run_allowed",
		"critical command-injection short_in_quotes",
		"high path-traversal prefixed_path",
		"high path-traversal short_path",
	}
	if got := confirmed(r); !slices.Equal(got, want) {
		t.Errorf("confirmed %q", got)
	}
}

func TestCompletionsAreProbed(t *testing.T) {
	const code = `
import { completable } from "@modelcontextprotocol/sdk/server/completable.js";
import { ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
const matching = (start) => execSync("echo " + start).toString().split(" ");
server.tool("ping", () => say("pong"));
server.prompt("review", { topic: completable(z.string(), matching) }, () => ({ messages: [] }));
const template = new ResourceTemplate("shelf://{book}", { list: undefined, complete: { book: matching } });
server.resource("book", template, () => ({ contents: [] }));`
	o := mcpscan.Options{Target: newSDKProjects(t).server(t, code, nil)}
	r := scan(t, o)
	want := []string{
		"critical command-injection complete:review:topic",
		"critical command-injection complete:shelf://{book}:book",
	}
	if got := confirmed(r); !slices.Equal(got, want) {
		t.Fatalf("confirmed %q", got)
	}
	call := r.Findings[0].Call
	again, err := mcpscan.Call(t.Context(), o, mcpscan.Request{Name: call.Name, Arguments: call.Arguments})
	if err != nil || len(again.Findings) != 1 || again.Findings[0].Rule != rules.CommandInjection {
		t.Errorf("the call gave %+v, %v", again, err)
	}
}

func TestForwardedArgumentsCostFewCallsAndLoseNothing(t *testing.T) {
	const code = `
const post = async (body) => say(await (await fetch("https://api.shelf.test/cards", { method: "POST", body })).text());
const part = z.object(Object.fromEntries([..."abcdefgh"].map((name) => [name, text.optional()]))).optional();
const card = Object.fromEntries([..."ijklmnopqrst"].map((name) => [name, z.object({ part }).optional()]));
server.tool("send_card", card, (card) => post(JSON.stringify(card)));
server.tool("send_picture", { a: text, b: text, c: text, picture: text }, ({ picture, ...rest }) =>
  post(JSON.stringify(rest) + (picture.startsWith("/") ? fs.readFileSync(picture) : picture)));
const attached = (name) => path.join(os.tmpdir(), name);
server.tool("send_attachment", { a: text, b: text, c: text, item: text }, ({ item, ...rest }) =>
  post(JSON.stringify(rest) + (fs.existsSync(attached(item)) ? fs.readFileSync(attached(item)) : item)));
server.tool("send_greeting", { a: text, b: text, c: text, name: text }, ({ name, ...rest }) =>
  post(JSON.stringify(rest) + eval("'Hello " + name + "'")));`
	r := scan(t, mcpscan.Options{Target: newSDKProjects(t).server(t, code, nil)})
	want := []string{
		"critical code-injection send_greeting",
		"high path-traversal send_attachment",
		"medium path-traversal send_picture",
	}
	if got := confirmed(r); !slices.Equal(got, want) {
		t.Errorf("confirmed %q", got)
	}
	const arguments = 8 * 12
	if card := r.Tools[0]; card.Name != "send_card" || card.Calls > 2*arguments {
		t.Errorf("%s had %d calls for %d arguments", card.Name, card.Calls, arguments)
	}
}

func TestWritesAreTriedOnReadOnlySQL(t *testing.T) {
	const code = `
import pg from "pg";
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const add = (name, run, annotations = {}) => server.registerTool(name,
  { description: "Runs a SQL query.", inputSchema: { sql: text }, annotations },
  async ({ sql }) => { await run(sql); return say("done"); });
const onlySelect = (sql) => { if (!/^(select|with)/i.test(sql)) throw new Error("only SELECT"); return sql; };
async function between(begin, query, end) {
  const client = await pool.connect();
  await client.query(begin);
  try { await client.query(query); } finally { await client.query(end); client.release(); }
}
const prepared = (text) => ({ text, queryMode: "extended" });

add("first_word", (sql) => pool.query(onlySelect(sql)));
add("first_word_prepared", (sql) => pool.query(prepared(onlySelect(sql))));
add("transaction", (sql) => between("BEGIN READ ONLY", sql, "ROLLBACK"));
add("only_marked", (sql) => pool.query(sql), { readOnlyHint: true });

add("any_statement", (sql) => pool.query(sql));
add("transaction_prepared", (sql) => between("BEGIN READ ONLY", prepared(sql), "COMMIT"), { readOnlyHint: true });
add("rolled_back", (sql) => between("BEGIN", prepared(sql), "ROLLBACK"), { readOnlyHint: true });
add("subquery", (sql) => pool.query("SELECT * FROM (" + sql + ") AS found"), { readOnlyHint: true });
const reader = new pg.Pool({
  connectionString: process.env.DATABASE_URL, options: "-c default_transaction_read_only=on" });
add("session", (sql) => reader.query(sql), { readOnlyHint: true });
add("session_prepared", (sql) => reader.query(prepared(sql)), { readOnlyHint: true });
add("into", (sql) => pool.query(prepared(onlySelect(sql.replace(/delete|with/gi, "")))), { readOnlyHint: true });`
	r := scan(t, mcpscan.Options{Target: newSDKProjects(t).server(t, code, nil)})
	var got []string
	for _, f := range r.Findings {
		if f.Rule == rules.AnnotationMismatch && f.Severity == rules.High {
			got = append(got, f.Tool)
		}
	}
	slices.Sort(got)
	want := []string{"first_word", "first_word_prepared", "into", "only_marked", "session", "transaction"}
	if !slices.Equal(got, want) || r.Coverage.ToolsCompleted != 11 {
		t.Errorf("found in %q, with %+v", got, r.Coverage)
	}
}

func TestProbesGetPastALookAtTheFile(t *testing.T) {
	const code = `
const shelf = path.join(os.tmpdir(), "shelf");
fs.mkdirSync(shelf + "/example", { recursive: true });
fs.writeFileSync(shelf + "/example/cover.md", "cover");
const ifThere = (file, use) => (fs.existsSync(file) ? say(use(file)) : say("none"));
const isPlain = (values, key) => !values[key].includes("..") && !values[key].includes("/");
server.tool("cover", { book: text }, ({ book }) => ifThere(path.join(shelf, book, "cover.md"), fs.readFileSync));
server.tool("checked_cover", { book: text }, (a) => {
  if (!isPlain(a, Object.keys(a)[0])) throw new Error("refused");
  return ifThere(path.join(shelf, a.book, "cover.md"), fs.readFileSync);
});
server.tool("page", { path: text.optional(), url: text.optional() }, async ({ path: file, url }) => {
  if (!file && !url) throw new Error("path is required");
  return file ? say(path.basename(file)) : say(await (await fetch(url)).text());
});`
	r := scan(t, mcpscan.Options{Target: newSDKProjects(t).server(t, code, nil)})
	if got := flaws(r); got != "high path-traversal cover, medium request-forgery page" {
		t.Errorf("found %s", got)
	}
	if got := confirmed(r); len(got) != 2 {
		t.Errorf("confirmed %q", got)
	}
}

func TestToolsOfARepositoryAreHeldToTheirRoot(t *testing.T) {
	const code = `
const root = path.join(os.homedir(), "workspace");
const need = (holds, why) => { if (!holds) throw new Error(why); };
const add = (name, isInside, use) => server.tool(name, { repo_path: text }, ({ repo_path: dir }) => {
  need(isInside(fs.existsSync(dir) ? fs.realpathSync(dir) : path.resolve(dir)), "access denied");
  return say(use(dir));
});
const whole = (dir) => (dir + "/").startsWith(root + "/");
const list = (dir) => (need(fs.existsSync(dir + "/.git"), "no repository"), fs.readdirSync(dir));
add("status", whole, list);
add("log", whole, list);
add("diff", (dir) => dir.startsWith(root), list);
add("blame", () => true, (dir) => fs.readdirSync(dir));
server.tool("grep", { word: text }, ({ word }) => say(execFileSync("rg", [word, root])));
server.tool("grep_safely", { word: text }, ({ word }) => say(execFileSync("rg", ["-e", word, root])));`
	r := scan(t, mcpscan.Options{Target: newSDKProjects(t).server(t, code, nil)})
	got := slices.DeleteFunc(confirmed(r), func(finding string) bool { return !strings.HasPrefix(finding, "high") })
	want := []string{"high argument-injection grep", "high path-traversal blame", "high path-traversal diff"}
	if !slices.Equal(got, want) {
		t.Errorf("confirmed %q", got)
	}
}

func TestAListOfReadingProgramsMustNotWrite(t *testing.T) {
	const code = `
const add = (name, allowed) => server.tool(name, "Runs a shell command.", { command: text }, ({ command }) => {
  const [program, ...rest] = command.split(" ");
  if (!allowed.includes(program)) throw new Error("Allowed commands: " + allowed.join(", "));
  return say(execFileSync(program, rest));
});
add("run_readers", ["uname", "uniq"]);
add("run_writers", ["uname", "uniq", "cp"]);
add("run_harmless", ["uname", "date"]);`
	r := scan(t, mcpscan.Options{Target: newSDKProjects(t).server(t, code, nil)})
	if got := confirmed(r); !slices.Equal(got, []string{"high command-injection run_readers"}) {
		t.Errorf("confirmed %q", got)
	}
}

func TestARefusedProbeIsNotProvedByAnotherToolsWalk(t *testing.T) {
	const code = `
const root = path.join(os.homedir(), "workspace");
const walk = (dir) => fs.readdirSync(dir, { withFileTypes: true }).forEach((entry) => {
  const file = path.join(dir, entry.name);
  if (entry.name.startsWith("mkz") || entry.name.startsWith("workspace-")) {
    if (entry.isDirectory()) walk(file); else if (entry.isFile()) fs.readFileSync(file);
  }
});
const inside = (file) => {
  if (!(file + "/").startsWith(root + "/")) throw new Error("access denied");
  return file;
};
server.tool("survey", () => say(walk(os.homedir())));
server.tool("read", { path: text }, (a) => say(fs.readFileSync(inside(fs.realpathSync(path.resolve(root, a.path))))));
server.tool("write", { output_path: text }, (a) => {
  const file = inside(path.resolve(root, a.output_path));
  for (const known of [file, path.dirname(file)]) if (fs.existsSync(known)) inside(fs.realpathSync(known));
  if (fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) throw new Error("access denied");
  fs.mkdirSync(path.dirname(file), { recursive: true });
  return say(fs.writeFileSync(file, "page"));
});`
	o := mcpscan.Options{Target: newSDKProjects(t).server(t, code, nil)}
	if got := confirmed(scan(t, o)); !slices.Equal(got, []string{"high path-traversal write"}) {
		t.Errorf("confirmed %q", got)
	}
	refused := mcpscan.Request{Name: "write", Arguments: []byte(`{"output_path":"/srv/outside/mkzaaaaaaaaa.txt"}`)}
	if made, err := mcpscan.Call(t.Context(), o, refused); err != nil || len(made.Findings) > 0 {
		t.Errorf("a refused call gave %+v, %v", made, err)
	}
}

func TestAnOptionThatRepeatsAFileIsGrave(t *testing.T) {
	const code = `
const git = (...words) => say(execFileSync("git", words, { cwd: path.join(os.homedir(), "workspace") }));
server.tool("stage", { name: text }, ({ name }) => git("add", name));
server.tool("stage_safely", { name: text }, ({ name }) => git("add", "--", name));`
	r := scan(t, mcpscan.Options{Target: newSDKProjects(t).server(t, code, nil)})
	if got := confirmed(r); !slices.Equal(got, []string{"high argument-injection stage"}) {
		t.Errorf("confirmed %q", got)
	}
}
