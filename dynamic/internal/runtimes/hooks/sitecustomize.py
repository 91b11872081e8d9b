"""Loaded into a scanned Python server.

It notes the stack at which a marker, a file in the home or a host is used, so
that findings land on their line, and reports which of the watched lines run.
No finding rests on what it says.
"""

from __future__ import annotations

import os
import sys

import mcpscan_replies  # noqa: F401 - importing it installs its hook

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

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
        # Each way by which the code gets to a marker, a file or a host counts.
        stacks = _noted.setdefault((op, marker), set())
        if len(stacks) >= 64:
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


def _watched_lines() -> dict[str, dict[int, list[int]]]:
    """Returns, by file and line, the indexes of the watched calls that stand there."""
    name = os.path.join(os.path.dirname(__file__), "watched.json")
    lines: dict[str, dict[int, list[int]]] = {}
    if os.path.exists(name):
        import json

        with open(name, encoding="utf-8") as file:
            for index, place in enumerate(json.load(file)):
                if place["file"].endswith(".py"):
                    lines.setdefault(place["file"], {}).setdefault(place["line"], []).append(index)
    return lines


_unseen = _watched_lines()


def _ran(file: str, line: int) -> None:
    for index in _unseen.get(file, {}).pop(line, []):
        os.write(_log, b'{"ran":%d}\n' % index)


def _start_monitoring() -> None:
    """Uses what Python has from 3.12, which costs nothing once a line has been seen."""
    monitoring = getattr(sys, "monitoring")  # noqa: B009 - older Pythons lack it

    def on_line(code: CodeType, line: int) -> object:
        _ran(code.co_filename, line)
        return monitoring.DISABLE

    unassigned_tool = 4
    monitoring.use_tool_id(unassigned_tool, "mcpscan")
    monitoring.register_callback(unassigned_tool, monitoring.events.LINE, on_line)
    monitoring.set_events(unassigned_tool, monitoring.events.LINE)
    os.write(_log, b'{"watching":true}\n')


def _trace(frame: FrameType, event: str, _: object) -> Any:
    file = frame.f_code.co_filename
    if event == "line":
        _ran(file, frame.f_lineno)
    return _trace if _unseen.get(file) else None


def _start_tracing() -> None:
    if hasattr(sys, "monitoring"):
        return
    import threading

    threading.settrace(_trace)
    sys.settrace(_trace)
    os.write(_log, b'{"watching":true}\n')


def _audit(event: str, args: tuple[object, ...]) -> None:
    try:
        _note(event, args)
        # Tracing slows imports down, so it waits until an event loop starts.
        if event.startswith("sys.set_asyncgen_hook") and _unseen and sys.gettrace() is None:
            _start_tracing()
    except Exception:  # noqa: BLE001 - it would fail the server's own call, for the sake of a line number
        return


sys.addaudithook(_audit)
if _unseen and hasattr(sys, "monitoring"):
    _start_monitoring()


def _run_hidden_module() -> None:
    """Runs the sitecustomize that Python would have found, had this one not come first."""
    from importlib.machinery import PathFinder

    others = [path for path in sys.path if path != os.path.dirname(__file__)]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


_run_hidden_module()
