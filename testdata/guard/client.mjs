// Usage: client.mjs SERVER_DIR STEPS COMMAND...
// Takes the steps with the official client that is installed beside the server, and
// prints the result of each as one JSON array.
import { createRequire } from "node:module";
import process from "node:process";

const [dir, steps, command, ...args] = process.argv.slice(2);
const load = createRequire(`${dir}/package.json`);
const { Client } = load("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = load("@modelcontextprotocol/sdk/client/stdio.js");
const { CreateMessageRequestSchema } = load("@modelcontextprotocol/sdk/types.js");

const client = new Client({ name: "test", version: "1" }, { capabilities: { sampling: {} } });
client.setRequestHandler(CreateMessageRequestSchema, () => ({ model: "m", role: "assistant", content: { type: "text", text: "sampled" } }));
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

async function task(step) {
  let last;
  for await (last of client.experimental.tasks.callToolStream(step, undefined, { task: {} }));
  if (last.type !== "result") throw last.error;
  return last.result.content;
}

const results = [client.getInstructions?.(), await client.listTools()];
for (const { kind, ...step } of JSON.parse(steps)) {
  const take = { tool: () => client.callTool(step), prompt: () => client.getPrompt(step), resource: () => client.readResource({ uri: step.name }), task: () => task(step) };
  results.push(await take[kind]());
}
await client.close();
process.stdout.write(JSON.stringify(results));
