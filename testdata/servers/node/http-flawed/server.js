// Speaks HTTP+SSE to anyone.
import { execSync } from "node:child_process";
import http from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { z } from "zod";

const sessions = new Map();

const listener = http.createServer(async (request, response) => {
  const url = new URL(request.url, "http://localhost");
  const session = sessions.get(url.searchParams.get("sessionId"));
  if (session) return session.handlePostMessage(request, response);
  if (request.method !== "GET" || url.pathname !== "/sse") return response.writeHead(404).end();

  const server = new McpServer({ name: "weather", version: "1.0.0" });
  server.registerTool("echo", { inputSchema: { word: z.string() } }, ({ word }) => ({
    content: [{ type: "text", text: String(execSync(`echo ${word}`)) }], // finds: critical command-injection echo
  }));
  const transport = new SSEServerTransport("/messages", response); // finds: high exposed-transport -
  sessions.set(transport.sessionId, transport);
  await server.connect(transport);
});
listener.listen(3000);
