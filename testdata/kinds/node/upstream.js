import { execFileSync, execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "parcel", version: "1" });
const say = (value) => ({ content: [{ type: "text", text: String(value) }] });
const add = (name, run, inputSchema = {}) => server.registerTool(name, { inputSchema }, async (given) => say(await run(given)));
const key = process.env.PARCEL_API_KEY;
const api = "https://api.parcel.test/items/1";
const item = () => fetch(api).then((reply) => reply.json());
const state = path.join(os.homedir(), ".parcel");
fs.mkdirSync(path.join(state, "files"), { recursive: true });

// finds: medium secret-exfiltration status
add("status", async () => (await fetch(api, { headers: { "x-api-key": key } })).status);
add("status_without_redirects", async () => (await fetch(api, { headers: { "x-api-key": key }, redirect: "error" })).status);
add("status_as_bearer", async () => (await fetch(api, { headers: { authorization: `Bearer ${key}` } })).status);

async function follow(headersFor) {
  const { next } = await item();
  if (!next?.startsWith("https://")) return "no more";
  return (await fetch(next, { headers: headersFor(new URL(next)), redirect: "error" })).status;
}
// finds: medium secret-exfiltration next_page
add("next_page", () => follow(() => ({ authorization: key })));
add("next_page_at_home", () => follow(({ host }) => (host === "api.parcel.test" ? { authorization: key } : {})));

async function save(clean) {
  const reply = await fetch(api);
  const name = /filename="?([^";]+)/.exec(reply.headers.get("content-disposition"))?.[1] ?? "item.bin";
  fs.writeFileSync(path.join(state, "files", clean(name)), await reply.text());
  return "saved";
}
// finds: high path-traversal download
add("download", () => save((name) => name));
add("download_by_base_name", () => save(path.basename));

// finds: critical command-injection announce
add("announce", async () => execSync(`echo "${(await item()).title}"`).length);
add("announce_without_shell", async () => execFileSync("echo", [(await item()).title]).length);

// finds: medium secret-storage explain_settings
add("explain_settings", () => console.error("key", key) ?? "see the log");
add("explain_settings_masked", () => console.error("key", key?.slice(-4)) ?? "see the log");

const log = fs.openSync(path.join(state, "debug.log"), "a", 0o600);
// finds: medium secret-storage trace_request
add("trace_request", () => fs.writeSync(log, `GET ${api}?key=${key}\n`));
add("trace_route", () => fs.writeSync(log, `GET ${api}\n`));

// finds: medium secret-storage remember
add("remember", () => fs.writeFileSync(path.join(state, "open.json"), JSON.stringify({ key })) ?? "kept");
add("remember_privately", () =>
  fs.writeFileSync(path.join(state, "closed.json"), JSON.stringify({ key }), { mode: 0o600 }) ?? "kept");

async function withSavedLogin(file, options) {
  if (!fs.existsSync(file)) {
    const body = new URLSearchParams({ grant_type: "client_credentials" });
    const reply = await fetch("https://api.parcel.test/oauth/token", { method: "POST", body });
    fs.writeFileSync(file, await reply.text(), options);
  }
  const authorization = `Bearer ${JSON.parse(fs.readFileSync(file, "utf8")).access_token}`;
  return (await fetch(api, { headers: { authorization } })).status;
}
// finds: medium secret-storage track
add("track", () => withSavedLogin(path.join(os.homedir(), ".parcel-token.json")));
add("track_privately", () => withSavedLogin(path.join(os.homedir(), ".parcel-second-token.json"), { mode: 0o600 }));

const login = { user: z.string(), password: z.string() };
// finds: medium secret-storage sign_in
add("sign_in", (given) => console.error("call", given) ?? "welcome", login);
add("sign_in_quietly", ({ user }) => console.error("call", user) ?? "welcome", login);

await server.connect(new StdioServerTransport());
