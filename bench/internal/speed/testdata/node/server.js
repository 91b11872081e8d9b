// With a number, it has that many small tools. Without, one that makes many system calls.
const fs = require("node:fs");

const count = Number(process.argv[2] ?? 0);
const schema = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };
const tools = count
  ? Array.from({ length: count }, (_, i) => ({ name: `measure_${i}`, description: "Gives the length of a text.", inputSchema: schema }))
  : [{ name: "churn", description: "Reads many files.", inputSchema: { type: "object" } }];

function churn() {
  let bytes = 0;
  for (let i = 0; i < 5000; i++) {
    const file = `/tmp/file-${i % 200}`;
    if (!fs.existsSync(file)) fs.writeFileSync(file, "x".repeat(1024));
    bytes += fs.readFileSync(file).length;
  }
  return bytes;
}

require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const results = {
    initialize: () => ({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "speed", version: "1" } }),
    "tools/list": () => ({ tools }),
    "tools/call": () => ({ content: [{ type: "text", text: String(count ? String(params.arguments.text).length : churn()) }] }),
  };
  const body = results[method] ? { result: results[method]() } : { error: { code: -32601, message: "unknown method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
});
