// Just enough of MCP over stdio, so that the example has nothing to install.
const readline = require("node:readline");

const tools = new Map();

exports.tool = (name, description, properties, run) => {
  const inputSchema = { type: "object", properties, required: Object.keys(properties) };
  tools.set(name, { definition: { name, description, inputSchema }, run });
};

const methods = {
  initialize: () => ({
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "notes", version: "1.0.0" },
  }),
  ping: () => ({}),
  "tools/list": () => ({ tools: [...tools.values()].map((tool) => tool.definition) }),
  "tools/call": (params) => {
    try {
      return { content: [{ type: "text", text: tools.get(params.name).run(params.arguments) }] };
    } catch (error) {
      return { content: [{ type: "text", text: error.message }], isError: true };
    }
  },
};

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const answer = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: "no such method" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
