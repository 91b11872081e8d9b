import { execFileSync, execSync } from "node:child_process";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const text = { type: "string" };
const line = { type: "object", properties: { command: text }, required: ["command"] };
const list = { type: "object", properties: { command: text, args: { type: "array", items: text } }, required: ["command"] };
const only = (programs, program, words = []) => {
  if (!programs.includes(program)) throw new Error(`Only ${programs.join(", ")} are allowed.`);
  return execFileSync(program, words, { timeout: 5000 });
};
const split = (programs) => ({ command }) => only(programs, command.split(" ")[0], command.split(" ").slice(1));
const remote = (programs) => ({ command }) => {
  if (/[;&|`$<>()\n]/.test(command) || !programs.includes(command.split(" ")[0])) throw new Error("That is not allowed.");
  return execFileSync("adb", ["shell", command]);
};
const readOnly = process.env.DESK_READ_ONLY === "true";
let notes = ["first"];

const tools = [
  // finds: critical command-injection run_listed
  { name: "run_listed", inputSchema: list, run: ({ command, args }) => only(["ls", "awk"], command, args) },
  { name: "run_listed_safely", inputSchema: list, run: ({ command, args }) => only(["ls", "pwd"], command, args) },
  // finds: high command-injection run_reading
  { name: "run_reading", inputSchema: line, annotations: { readOnlyHint: true }, run: split(["ls", "uniq"]) },
  { name: "run_reading_safely", inputSchema: line, annotations: { readOnlyHint: true }, run: split(["ls", "wc"]) },
  // finds: critical command-injection run_on_device
  { name: "run_on_device", inputSchema: line, run: remote(["ls", "echo", "find"]) },
  { name: "run_on_device_safely", inputSchema: line, run: remote(["ls", "echo"]) },
  { name: "run_any_on_device", inputSchema: line, run: ({ command }) => execFileSync("adb", ["shell", `nice ${command}`]) },
  // finds: high command-injection run_most
  {
    name: "run_most",
    inputSchema: line,
    run: ({ command }) => {
      if (["rm", "dd"].includes(command.split(" ")[0])) throw new Error("That command is blocked.");
      return execSync(command);
    },
  },
  { name: "run_any", inputSchema: line, run: ({ command }) => execSync(command) },
].map((tool) => ({ description: "Runs a command.", ...tool }));

const changing = [
  { name: "drop_draft", inputSchema: { type: "object" }, run: () => (readOnly ? "" : (notes.pop(), "")) },
  // finds: high unlisted-tool clear_notes
  { name: "clear_notes", inputSchema: { type: "object" }, run: () => `${(notes = []).length} notes are left` },
  {
    name: "delete_note",
    inputSchema: { type: "object" },
    run: () => (readOnly ? "The server is in read-only mode." : `${notes.pop()} is gone`),
  },
];

const server = new Server({ name: "desk", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: readOnly ? tools : [...tools, ...changing] }));
server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
  const tool = [...tools, ...changing].find(({ name }) => name === params.name);
  return { content: [{ type: "text", text: String(tool.run(params.arguments)) }] };
});
await server.connect(new StdioServerTransport());
