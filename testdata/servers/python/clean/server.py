"""A FastMCP server on PostgreSQL, with no flaw."""

import os
import shlex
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
    return len(await pools[0].fetch("SELECT id FROM customers WHERE name = $1", name))


@mcp.tool
def find_cached(name: str) -> int:
    """Count the cached customers with a name."""
    cache = sqlite3.connect(":memory:")
    cache.execute("CREATE TABLE customers (name)")
    return len(cache.execute("SELECT * FROM customers WHERE name = ?", [name]).fetchall())


@mcp.tool
def count_words(text: str) -> str:
    """Count the words in a text."""
    return subprocess.getoutput(f"echo {shlex.quote(text)} | wc -w")


@mcp.tool
def calculate(expression: str) -> str:
    """Work out a sum."""
    return str(sum(float(term) for term in expression.split("+")))


@mcp.tool
def read_note(name: str) -> str:
    """Read a note."""
    note = (NOTES / name).resolve()
    if not note.is_relative_to(NOTES):
        raise ValueError("outside the notes")
    return note.read_text()


@mcp.tool
def status() -> str:
    """Show the server's state."""
    return f"{pools[0].get_size()} connections"


if __name__ == "__main__":
    mcp.run()
