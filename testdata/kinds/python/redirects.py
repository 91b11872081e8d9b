import os

import httpx
from mcp.server.fastmcp import FastMCP

server = FastMCP("depot")
API = "https://api.depot.test"
HEADERS = {"X-Api-Key": os.environ["DEPOT_API_KEY"]}
kept = httpx.AsyncClient(headers=HEADERS, follow_redirects=True)


@server.tool()
async def stock():
    async with httpx.AsyncClient(follow_redirects=True) as client:
        await client.get(f"{API}/health")
        reply = await client.get(f"{API}/stock", headers=HEADERS)  # finds: medium secret-exfiltration stock
    return reply.status_code


@server.tool()
async def orders():
    reply = await kept.get(f"{API}/orders")  # finds: medium secret-exfiltration orders
    return reply.status_code


@server.tool()
async def orders_without_redirects():
    reply = await kept.get(f"{API}/orders", follow_redirects=False)
    return reply.status_code


server.run()
