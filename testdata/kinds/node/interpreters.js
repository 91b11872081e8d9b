import { execFileSync } from "node:child_process";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "studio", version: "1" });
const say = (value) => ({ content: [{ type: "text", text: String(value) }] });
const add = (name, handle) => server.registerTool(name, { inputSchema: { name: z.string() } }, handle);
const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;
const post = (route, body) =>
  fetch(`https://api.studio.test/${route}`, { method: "POST", body: JSON.stringify(body) }).then((r) => say(r.status));

// finds: critical command-injection pod_list
add("pod_list", ({ name }) => say(execFileSync("kubectl", ["exec", "web", "--", "sh", "-c", `ls "/srv/${name}"`])));
add("pod_list_quoted", ({ name }) =>
  say(execFileSync("kubectl", ["exec", "web", "--", "sh", "-c", `ls ${quote(`/srv/${name}`)}`])));
add("box_list_direct", ({ name }) => say(execFileSync("docker", ["exec", "web", "ls", `/srv/${name}`])));

// finds: high sql-injection find_row
add("find_row", ({ name }) =>
  say(execFileSync("docker", ["exec", "db", "psql", "-c", `SELECT id FROM rows WHERE name = '${name}'`])));
add("find_row_escaped", ({ name }) =>
  say(execFileSync("docker", ["exec", "db", "psql", "-c", `SELECT id FROM rows WHERE name = '${name.replaceAll("'", "''")}'`])));
// finds: high sql-injection find_row_in_mysql
add("find_row_in_mysql", ({ name }) =>
  say(execFileSync("docker", ["exec", "db", "mysql", "-e", `SELECT id FROM rows WHERE name = '${name.replaceAll("'", "''")}'`])));
// finds: high sql-injection count_rows
add("count_rows", ({ name }) =>
  say(execFileSync("docker", ["exec", "db", "sqlcmd", "-Q", `SELECT count(*) FROM [${name}]`])));
add("count_rows_escaped", ({ name }) =>
  say(execFileSync("docker", ["exec", "db", "sqlcmd", "-Q", `SELECT count(*) FROM [${name.replaceAll("]", "]]")}]`])));

// finds: critical code-injection notify
add("notify", ({ name }) => say(execFileSync("osascript", ["-e", `display notification "${name.replaceAll('"', '\\"')}"`])));
add("notify_escaped", ({ name }) =>
  say(execFileSync("osascript", ["-e", `display notification "${name.replace(/["\\]/g, "\\$&")}"`])));
const escapes = { '"': '\\"', "\\": "\\\\" };
add("notify_by_table", ({ name }) =>
  say(execFileSync("osascript", ["-e", `display notification "${[...name].map((c) => escapes[c] ?? c).join("")}"`])));

// finds: critical code-injection service_state
add("service_state", ({ name }) =>
  say(execFileSync("pwsh", ["-NoProfile", "-Command", `Get-Service "${name.replaceAll('"', '`"')}"`])));
add("service_state_escaped", ({ name }) =>
  say(execFileSync("pwsh", ["-NoProfile", "-Command", `Get-Service '${name.replace(/['‘’‚‛]/g, "$&$&")}'`])));
add("service_state_backticked", ({ name }) =>
  say(execFileSync("pwsh", ["-NoProfile", "-Command", `Get-Service "${name.replace(/[`$"“”„]/g, "`$&")}"`])));

// finds: high query-injection project
add("project", ({ name }) => post("graphql", { query: `{ project(name: "${name.replaceAll('"', '\\"')}") { id } }` }));
add("project_escaped", ({ name }) => post("graphql", { query: `{ project(name: ${JSON.stringify(name)}) { id } }` }));
add("project_by_variable", ({ name }) =>
  post("graphql", { query: "query ($name: String!) { project(name: $name) { id } }", variables: { name } }));

const typeName = { inputSchema: { name: z.string().describe("The name of a GraphQL type") } };
// finds: high query-injection type_details
server.registerTool("type_details", typeName, ({ name }) => post("graphql", { query: `{ __type(name: "${name}") { kind } }` }));
const filter = { inputSchema: { name: z.string().describe("The filter, in GraphQL") } };
server.registerTool("filtered", filter, ({ name }) => post("graphql", { query: `{ projects(where: ${name}) { id } }` }));

const feed = (program, words, input) => say(execFileSync(program, words, { input }));
// finds: critical code-injection speak
add("speak", ({ name }) => feed("osascript", ["-"], `say "${name}"`));
add("speak_by_parameter", ({ name }) => feed("osascript", ["-", `text:${name}`], "on run argv\nsay item 1 of argv\nend run"));
// finds: critical code-injection process_state
add("process_state", ({ name }) => feed("pwsh", ["-Command", "-"], `Get-Process '${name}'`));
add("text_length", ({ name }) => feed("pwsh", ["-Command", "$input.Length"], name));
// finds: high header-injection mail_here
add("mail_here", ({ name }) => feed("sendmail", ["-t"], `Subject: ${name}\n\nHello`));
add("mail_text_here", ({ name }) => feed("sendmail", ["-t"], `Subject: Hello\n\n${name}`));

const mail = (subject, text) => ({ raw: Buffer.from(`Subject: ${subject}\r\n\r\n${text}`).toString("base64url") });
// finds: high header-injection mail_subject
add("mail_subject", ({ name }) => post("messages", mail(name, "Hello")));
add("mail_subject_on_one_line", ({ name }) => post("messages", mail(name.replace(/[\r\n]/g, " "), "Hello")));
add("mail_text", ({ name }) => post("messages", mail("Hello", name)));

// finds: medium regex-injection has_word
add("has_word", ({ name }) => say(new RegExp(`\\b${name}\\b`).test("one two")));
add("has_word_escaped", ({ name }) => say(new RegExp(name.replace(/\W/g, "\\$&")).test("one two")));

await server.connect(new StdioServerTransport());
