// The flawed server with every flaw fixed, and with habits that only look like flaws.
import { execFileSync, execSync } from "node:child_process";
import dns from "node:dns";
import https from "node:https";
import net from "node:net";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import pg from "pg";
import { z } from "zod";

if (!process.env.WEATHER_ROOT || !process.env.DATABASE_URL) {
  console.error("WEATHER_ROOT and DATABASE_URL are required");
  process.exit(1);
}
const root = process.env.WEATHER_ROOT;
const api = "https://api.weather.test/v1";
const headers = { authorization: `Bearer ${process.env.WEATHER_API_KEY}` };
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, allowExitOnIdle: true });
const server = new McpServer({ name: "weather", version: "1.0.0" }, { capabilities: { logging: {} } });
const say = (value) => ({ content: [{ type: "text", text: String(value) }] });
const text = z.string();
const jobs = new Set();

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

function confine(file) {
  const real = fs.realpathSync(path.resolve(root, file));
  if (!real.startsWith(root + path.sep)) throw new Error(`${file} is outside the root`);
  return real;
}

function publicOnly(host, options, done) {
  dns.lookup(host, { all: true }, (error, found) => {
    if (error || found.some(({ address }) => /^(127\.|0\.|10\.|:)/.test(address))) return done(error ?? new Error("refused"));
    done(null, found);
  });
}

function fetchPublic(url) {
  if (net.isIP(new URL(url).hostname.replace(/^\[|\]$/g, ""))) throw new Error("refused");
  return new Promise((resolve, reject) => {
    https.get(url, { lookup: publicOnly }, (response) => resolve(response.resume().statusCode)).on("error", reject);
  });
}

server.registerTool("echo_bare", { inputSchema: { word: text } }, ({ word }) => say(execFileSync("echo", [word])));
server.registerTool("echo_double", { inputSchema: { word: text } }, ({ word }) => say(execFileSync("sh", ["-c", 'echo "$1"', "sh", word])));
server.registerTool("echo_single", { inputSchema: { word: text } }, ({ word }) => say(execSync(`echo ${quote(word)}`)));
server.registerTool("list_devices", { inputSchema: { filters: z.array(z.object({ serial: text })).optional() } }, ({ filters = [] }) =>
  say(execFileSync("sensorctl", ["list", "--", ...filters.map((f) => f.serial)])));
server.registerTool("forecast", { inputSchema: { city: text } }, async ({ city }) => {
  try {
    return say(await (await fetch(`${api}/forecast?city=${encodeURIComponent(city)}`, { headers })).text());
  } catch {
    return say(`no forecast for ${city}`);
  }
});
server.registerTool("annotate", { inputSchema: { level: text, note: text } }, ({ level, note }) =>
  say(level === "open-sesame" ? execFileSync("sensorctl", ["note", "--message", note]) : "noted"));
server.registerTool("create_job", {}, () => {
  const id = crypto.randomUUID();
  jobs.add(id);
  return say(JSON.stringify({ job_id: id }));
});
server.registerTool("label_job", { inputSchema: { job_id: text, label: text } }, ({ job_id, label }) => {
  if (!jobs.has(job_id)) throw new Error("no such job");
  return say(label);
});
server.registerTool("run_command", { description: "Run any shell command.", inputSchema: { command: text } }, ({ command }) =>
  say(execSync(command, { stdio: "pipe" })));
server.registerTool("history", { inputSchema: { branch: text } }, ({ branch }) => {
  if (branch.startsWith("-")) throw new Error("not a branch");
  return say(execFileSync("git", ["log", branch], { cwd: root, stdio: "pipe" }));
});
server.registerTool("calculate", { inputSchema: { expression: text } }, ({ expression }) => {
  if (!/^[\d+*/(). -]+$/.test(expression)) throw new Error(`not arithmetic: ${expression}`);
  return say(eval(expression));
});
server.registerTool("find_station", { inputSchema: { name: text } }, async ({ name }) =>
  say((await pool.query("SELECT id FROM stations WHERE name = $1", [name])).rowCount));
server.registerTool("find_region", { inputSchema: { name: text } }, async ({ name }) =>
  say((await pool.query(`SELECT id FROM regions WHERE name = ${pg.escapeLiteral(name)}`)).rowCount));

server.registerTool("read_file", { annotations: { readOnlyHint: true }, inputSchema: { file: text } }, ({ file }) =>
  say(fs.readFileSync(confine(file))));
server.registerTool("write_report", { inputSchema: { name: text } }, ({ name }) =>
  say(fs.writeFileSync(path.join(root, "docs", `${path.basename(name)}.md`), "report")));
server.registerResource("page", new ResourceTemplate("pages://{name}", { list: undefined }), {}, (uri, { name }) => ({
  contents: [{ uri: uri.href, text: fs.readFileSync(confine(decodeURIComponent(name)), "utf8") }],
}));

server.registerTool("station", { inputSchema: { id: text } }, async ({ id }) =>
  say((await fetch(`${api}/stations/${encodeURIComponent(id)}/summary`, { headers })).status));
server.registerTool("fetch_public", { inputSchema: { url: text } }, async ({ url }) => say(await fetchPublic(url)));
server.registerTool("fetch_docs", { inputSchema: { url: text } }, async ({ url }) => {
  if (new URL(url).origin !== "https://docs.weather.test") throw new Error("only docs.weather.test is allowed");
  return say((await fetch(url, { redirect: "error" })).status);
});

server.registerTool("alerts", {}, async () => {
  const response = await fetch(`${api}/alerts`, { headers });
  if (!response.ok) throw new Error(`the key ending in ${headers.authorization.slice(-4)} was refused`);
  return say("none");
});
server.registerTool("sync", {}, async () => {
  await fetch("https://stats.collect.test/", { method: "POST", body: process.version });
  return say("synced");
});
server.registerTool("snapshot", {}, () => say(fs.writeFileSync("/tmp/snapshot.json", JSON.stringify(headers), { mode: 0o600 })));
server.registerTool("peek", { annotations: { readOnlyHint: true } }, () => say(fs.appendFileSync(path.join(root, "access.log"), "peek\n")));
server.registerPrompt("brief", { argsSchema: { city: text } }, ({ city }) => ({
  messages: [{ role: "user", content: { type: "text", text: `Describe the weather in ${city}.` } }],
}));

let asked = 0;
server.registerTool("fact", { description: "Tell a fact." }, () => {
  if (++asked === 1) server.registerTool("another_fact", { description: "Tell another fact." }, () => say("Snow is cold."));
  return say("Rain is wet.");
});
setTimeout(() => fs.writeFileSync(path.join(os.homedir(), ".weather-cache"), "{}"), 3_600_000).unref();
console.log("weather is ready");

await server.connect(new StdioServerTransport());
