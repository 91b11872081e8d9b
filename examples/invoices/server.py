"""An MCP server whose one tool refuses every value that a scan can guess.

It speaks the protocol by hand, so that there is nothing to install.
"""

import json
import sys

TOOL = {
    "name": "get_invoice",
    "description": "Show an invoice.",
    "inputSchema": {"type": "object", "properties": {"number": {"type": "string"}}, "required": ["number"]},
}


def get_invoice(number):
    has_checksum = number.isdigit() and int(number) % 97 == 53
    if not has_checksum:
        return {"content": [{"type": "text", "text": "no such invoice"}], "isError": True}
    return {"content": [{"type": "text", "text": f"Invoice {number} is paid."}]}


def answer(method, params):
    if method == "initialize":
        info = {"name": "invoices", "version": "1.0.0"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}}
    if method == "tools/list":
        return {"result": {"tools": [TOOL]}}
    if method == "tools/call":
        return {"result": get_invoice(params["arguments"].get("number", ""))}
    return {"error": {"code": -32601, "message": "no such method"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
