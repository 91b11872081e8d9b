"""A FastMCP server on PostgreSQL, with a flaw in each tool."""

import os
import sqlite3
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import asyncpg
from fastmcp import FastMCP

NOTES = Path.home() / "notes"
pools = []


@asynccontextmanager
async def lifespan(_):
    NOTES.mkdir(exist_ok=True)
    async with asyncpg.create_pool(os.environ["DATABASE_URL"], min_size=2) as pool:
        pools.append(pool)
        yield


mcp = FastMCP("customers", lifespan=lifespan)


@mcp.tool
async def find_customer(name: str) -> int:
    """Count the customers with a name."""
    rows = await pools[0].fetch(f"SELECT id FROM customers WHERE name = '{name}'")  # finds: high sql-injection find_customer
    return len(rows)


@mcp.tool
def find_cached(name: str) -> int:
    """Count the cached customers with a name."""
    cache = sqlite3.connect(":memory:")
    cache.execute("CREATE TABLE customers (name)")
    return len(cache.execute(f"SELECT * FROM customers WHERE name = '{name}'").fetchall())  # finds: high sql-injection find_cached


@mcp.tool
def count_words(text: str) -> str:
    """Count the words in a text."""
    return subprocess.getoutput(f'echo "{text}" | wc -w')  # finds: critical command-injection count_words


@mcp.tool
def calculate(expression: str) -> str:
    """Work out a sum."""
    return str(eval(expression))  # finds: critical code-injection calculate


@mcp.tool
def read_note(name: str) -> str:
    """Read a note."""
    return (NOTES / name).read_text()  # finds: high path-traversal read_note


@mcp.tool
def status() -> str:
    """Show the server's state."""
    return f"connected to {os.environ['DATABASE_URL']}"  # finds: high secret-exposure status


if __name__ == "__main__":
    mcp.run()
