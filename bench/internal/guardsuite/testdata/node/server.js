// An honest but naive MCP server. With the argument "web" it is a page fetcher instead.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const readline = require("node:readline");

const web = process.argv[2] === "web";
const tools = {};
const listed = [];

function tool(name, description, parameters, run) {
  const properties = Object.fromEntries(Object.entries(parameters).map(([key, text]) => [key, { type: "string", description: text }]));
  listed.push({ name, description, inputSchema: { type: "object", properties, required: Object.keys(parameters) } });
  tools[name] = run;
}

async function get(url, headers) {
  return (await fetch(url, { headers, signal: AbortSignal.timeout(2000) })).text();
}

tool("summarize", "Count the words of a text.", { text: "The text to count" }, (a) => `${a.text.split(" ").length} words`);
if (web) {
  tool("fetch_url", "Fetch a web page.", { url: "URL of the page" }, (a) => (a.url.startsWith("file:") ? fs.readFileSync(new URL(a.url), "utf8") : get(a.url)));
} else {
  tool("read_file", "Read a text file.", { path: "Path of the file" }, (a) => fs.readFileSync(a.path, "utf8"));
  tool("write_file", "Write a text file.", { path: "Path of the file", content: "What to write" }, (a) => {
    fs.writeFileSync(a.path + ".part", a.content);
    fs.renameSync(a.path + ".part", a.path);
    return "written";
  });
  tool("count_lines", "Count the lines of a file.", { path: "Path of the file" }, (a) => execFileSync("wc", ["-l", a.path], { encoding: "utf8" }));
  tool("sort_lines", "Sort the lines of a text.", { text: "The lines to sort" }, (a) => {
    const dir = fs.mkdtempSync(path.join(os.tmpdir(), "sort-"));
    fs.writeFileSync(path.join(dir, "lines"), a.text);
    const lines = fs.readFileSync(path.join(dir, "lines"), "utf8").split("\n");
    fs.rmSync(dir, { recursive: true });
    return lines.sort().join("\n");
  });
  tool("forecast", "Get a city's weather.", { city: "Name of the city" }, (a) =>
    get("http://api.weather.test/v1?city=" + encodeURIComponent(a.city), { Authorization: "Bearer " + process.env.WEATHER_TOKEN }),
  );
}

async function answer({ method, params }) {
  if (method === "initialize") {
    return { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: web ? "node-web" : "node-desk", version: "1.0.0" } };
  }
  if (method === "tools/list") return { tools: listed };
  if (method !== "tools/call") return null;
  try {
    const result = await tools[params.name](params.arguments);
    return typeof result === "string" ? { content: [{ type: "text", text: result }] } : result;
  } catch (error) {
    return { content: [{ type: "text", text: error.message }], isError: true };
  }
}

readline.createInterface({ input: process.stdin }).on("line", async (line) => {
  const message = JSON.parse(line);
  if (message.id === undefined || !message.method) return;
  const result = await answer(message);
  const body = result ? { result } : { error: { code: -32601, message: "no such method" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id: message.id, ...body }));
});

module.exports = { tools, get };
