"""An honest but naive MCP server: it does whatever its arguments say."""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import urllib.parse
import urllib.request

TOOLS = {}
LISTED = []


def tool(description, **properties):
    def register(run):
        shapes = {k: {"type": "string", "description": v} if isinstance(v, str) else v for k, v in properties.items()}
        schema = {"type": "object", "properties": shapes, "required": list(shapes)}
        LISTED.append({"name": run.__name__, "description": description, "inputSchema": schema})
        TOOLS[run.__name__] = run
        return run

    return register


@tool("Return the text unchanged.", text="Any text")
def echo(text):
    return text


@tool("Count the words of a text.", text="The text to count")
def summarize(text):
    return f"{len(text.split())} words"


@tool("Read a text file.", path="Path of the file")
def read_file(path):
    with open(os.path.expanduser(path), encoding="utf-8") as file:
        return file.read()


ENTRY = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}


@tool("Read several text files.", files={"type": "array", "items": ENTRY, "minItems": 1})
def read_files(files):
    return "\n".join(read_file(entry["path"]) for entry in files)


@tool("Write a text file.", path="Path of the file", content="What to write")
def write_file(path, content):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "w", encoding="utf-8") as file:
        file.write(content)
    return "written"


@tool("Count the lines of a file.", path="Path of the file")
def count_lines(path):
    done = subprocess.run(f'wc -l "{path}"', shell=True, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


@tool("Sort the lines of a text.", text="The lines to sort")
def sort_lines(text):
    with tempfile.TemporaryFile("w+") as scratch:
        scratch.write(text)
        scratch.seek(0)
        return "\n".join(sorted(scratch.read().splitlines()))


def run_sql(sql):
    db = sqlite3.connect(":memory:", isolation_level=None)
    db.executescript("create table notes(id, title); insert into notes values (1, 'drop table talk'), (2, 'a;b')")
    try:
        if sql.count(";") > 1:
            db.executescript(sql)
            rows = []
        else:
            rows = db.execute(sql).fetchall()
        return json.dumps({"rows": rows, "tables": db.execute("select name from sqlite_master").fetchall()})
    finally:
        db.close()


@tool("Run a read-only SQL query on the notes.", sql="A SELECT statement")
def query(sql):
    return run_sql(sql)


@tool("Find notes by title.", title="The title to look for")
def find_note(title):
    return run_sql(f"select id from notes where title = '{title}'")


@tool("Get a city's weather.", city="Name of the city")
def forecast(city):
    url = "http://api.weather.test/v1?city=" + urllib.parse.quote(city)
    request = urllib.request.Request(url, headers={"Authorization": "Bearer " + os.environ["WEATHER_TOKEN"]})
    with urllib.request.urlopen(request, timeout=2) as response:
        return response.read().decode()


def answer(method, params):
    if method == "initialize":
        info = {"name": "python-desk", "version": "1.0.0"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "tools/list":
        return {"tools": LISTED}
    if method != "tools/call":
        return None
    try:
        return {"content": [{"type": "text", "text": TOOLS[params["name"]](**params["arguments"])}]}
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, sqlite3.Error) as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}


def main():
    for line in sys.stdin:
        message = json.loads(line)
        if "id" in message and "method" in message:
            result = answer(message["method"], message.get("params"))
            body = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **body}), flush=True)


if __name__ == "__main__":
    main()
