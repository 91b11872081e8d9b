// A small MCP server with one deliberate flaw, for the manual's pages.
const fs = require("node:fs");
const path = require("node:path");
const server = require("./protocol.js");

if (process.argv.length < 3) {
  console.error("Usage: notes <directory>");
  process.exit(2);
}
const folder = path.resolve(process.argv[2]);

server.tool("list_notes", "List the notes in the folder.", {}, () => {
  return fs.readdirSync(folder).join("\n");
});

server.tool("read_note", "Read one note from the folder.", { filename: { type: "string" } }, ({ filename }) => {
  return fs.readFileSync(path.join(folder, filename), "utf8");
});
