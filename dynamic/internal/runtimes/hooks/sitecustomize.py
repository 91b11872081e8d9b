"""Loaded into a scanned Python server.

It notes the stack at which a marker, a file in the home or a host is used, so
that findings land on their line. No finding rests on what it says.
"""

from __future__ import annotations

import os
import sys

_OPS = {
    "subprocess.Popen": "exec",
    "os.system": "exec",
    "os.posix_spawn": "exec",
    "os.exec": "exec",
    "open": "read",
    "os.listdir": "read",
    "os.scandir": "read",
    "os.remove": "write",
    "os.rename": "write",
    "os.mkdir": "write",
    "urllib.Request": "connect",
    "http.client.send": "connect",
    "socket.getaddrinfo": "connect",
}
_noted: dict[tuple[str, str], set[str]] = {}
_log = os.open(os.path.join(os.path.dirname(__file__), "stacks"), os.O_WRONLY | os.O_APPEND)


def _note(event: str, args: tuple[object, ...]) -> None:
    op = _OPS.get(event)
    if op is None:
        return
    text = repr(args[:2])[:4096]
    if op != "connect" and "mkz" not in text and "/home/mcpscan/." not in text:
        return
    import json
    import re

    markers = re.findall(r"mkz[a-z]{9}|/home/mcpscan/\.[\w./-]+", text)
    if event == "socket.getaddrinfo" and isinstance(args[0], str):
        markers.append(args[0])
    for marker in markers:
        # Each way by which the code gets to a marker or a file counts.
        stacks = _noted.setdefault((op, marker), set())
        if len(stacks) >= (1 if op == "connect" and not marker.startswith("mkz") else 64):
            continue
        frames: list[dict[str, object]] = []
        frame = sys._getframe().f_back
        while frame is not None and len(frames) < 40:
            frames.append({"file": frame.f_code.co_filename, "line": frame.f_lineno})
            frame = frame.f_back
        line = json.dumps({"marker": marker, "op": op, "frames": frames}) + "\n"
        if line not in stacks:
            stacks.add(line)
            os.write(_log, line.encode())


def _audit(event: str, args: tuple[object, ...]) -> None:
    try:
        _note(event, args)
    except Exception:  # noqa: BLE001 - it would fail the server's own call, for the sake of a line number
        return


sys.addaudithook(_audit)


def _run_hidden_module() -> None:
    """Runs the sitecustomize that Python would have found, had this one not come first."""
    from importlib.machinery import PathFinder

    others = [path for path in sys.path if path != os.path.dirname(__file__)]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


_run_hidden_module()
