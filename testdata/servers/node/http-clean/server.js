// Speaks Streamable HTTP to its own machine only.
import http from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

const listener = http.createServer(async (request, response) => {
  const { host, origin } = request.headers;
  if (host !== "localhost:3000" || (origin && origin !== "http://localhost:3000")) return response.writeHead(403).end();

  const server = new McpServer({ name: "weather", version: "1.0.0" });
  server.registerTool("echo", { inputSchema: { word: z.string() } }, ({ word }) => ({ content: [{ type: "text", text: word }] }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(request, response);
});
listener.listen(3000, "127.0.0.1");
