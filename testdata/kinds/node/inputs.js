import { execFile, execFileSync, spawn } from "node:child_process";
import readline from "node:readline";
import { promisify } from "node:util";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "fleet", version: "1" });
const say = (value) => ({ content: [{ type: "text", text: String(value) }] });
const add = (name, run) =>
  server.registerTool(name, { inputSchema: { name: z.string() } }, async (given) => say(await run(given.name)));
const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;
const select = (name) => `SELECT id FROM rows WHERE name = '${name}';\n`;

// finds: critical command-injection box_list
add("box_list", (name) => execFileSync("docker", ["exec", "-i", "web", "sh"], { input: `ls /srv/${name}\n` }));
add("box_list_quoted", (name) => execFileSync("docker", ["exec", "-i", "web", "sh"], { input: `ls /srv/${quote(name)}\n` }));
add("box_note", (name) => execFileSync("docker", ["exec", "-i", "web", "sh", "-c", "cat > /srv/note"], { input: name }));
// Nothing closes this one's input, so a stand-in that read it would never end.
add("box_size", async (name) => (await promisify(execFile)("docker", ["exec", "-i", "mysql", "du", `/srv/${name}`])).stdout);

// finds: high sql-injection pod_row
add("pod_row", (name) => execFileSync("kubectl", ["exec", "-i", "db", "--", "psql", "-At"], { input: select(name) }));
add("pod_row_escaped", (name) =>
  execFileSync("kubectl", ["exec", "-i", "db", "--", "psql", "-At"], { input: select(name.replaceAll("'", "''")) }));

// finds: critical command-injection host_list
add("host_list", (name) => execFileSync("ssh", ["build.fleet.test"], { input: `ls "/srv/${name}"\n` }));
add("host_list_quoted", (name) => execFileSync("ssh", ["build.fleet.test"], { input: `ls /srv/${quote(name)}\n` }));
// finds: high sql-injection host_row
add("host_row", (name) => execFileSync("ssh", ["build.fleet.test", "cd /srv && sqlite3 app.db"], { input: select(name) }));
add("host_row_escaped", (name) =>
  execFileSync("ssh", ["build.fleet.test", "cd /srv && sqlite3 app.db"], { input: select(name.replaceAll("'", "''")) }));

const forPowerShell = (text) => text.replace(/['‘’‚‛]/g, "$&$&");
let kept, lines;
function powerShell() {
  if (!kept) {
    kept = spawn("pwsh", ["-NoLogo", "-NoProfile", "-Command", "-"]);
    lines = readline.createInterface({ input: kept.stdout });
  }
  return kept;
}
function ask(script) {
  powerShell().stdin.write(`${script}\nWrite-Output '--done--'\n`);
  return new Promise((resolve) => {
    lines.on("line", function onLine(line) {
      if (line !== "--done--") return;
      lines.off("line", onLine);
      resolve("done");
    });
  });
}
// finds: critical code-injection service_state
add("service_state", (name) => ask(`Get-Service '${name}'`));
add("service_state_escaped", (name) => ask(`Get-Service '${forPowerShell(name)}'`));
// finds: critical code-injection announce
add("announce", (name) => powerShell().stdin.write(`Send-Note '${name}'\n`));
add("announce_escaped", (name) => powerShell().stdin.write(`Send-Note '${forPowerShell(name)}'\n`));

await server.connect(new StdioServerTransport());
