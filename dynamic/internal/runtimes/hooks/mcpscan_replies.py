"""Loaded into a scanned Python server.

When the scan tags a JSON document, this notes what the server reads of it, with
the source around each read. The notes only shape the next answer.
"""

from __future__ import annotations

import json
import os
import re
import sys

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from typing import Any

_TAG = re.compile(r"[\[{](\t{4}[ \t]{24})")
_MAX_NOTES = 2000
_decode = json.JSONDecoder.decode


def _source_around(key: str) -> dict[str, str]:
    """Returns the source on either side of the key, if the read spells it out."""
    import linecache

    frame = sys._getframe()
    while frame.f_back is not None and frame.f_code.co_filename == __file__:
        frame = frame.f_back
    lines = linecache.getlines(frame.f_code.co_filename)[frame.f_lineno - 1 :][:12]
    found = re.search(rf"""(?<=["'\[]){re.escape(key)}(?=["'\]])""", lines[0]) if lines else None
    if found is None:
        return {}
    return {"before": lines[0][: found.start()][-100:], "after": "".join(lines)[found.end() :][:600]}


class _Place:
    """Where a value is in a tagged document."""

    def __init__(self, tag: str, path: list[str], noted: set[str]) -> None:
        self.tag, self.path, self.noted = tag, path, noted

    def note(self, key: object, missing: bool) -> None:
        if len(self.noted) >= _MAX_NOTES or not isinstance(key, (str, int)):
            return
        note = {"tag": self.tag, "path": [*self.path, str(key)], "missing": missing, **_source_around(str(key))}
        line = json.dumps(note) + "\n"
        if line not in self.noted:
            self.noted.add(line)
            with open(os.path.join(os.path.dirname(__file__), "reads"), "a", encoding="utf-8") as log:
                log.write(line)

    def below(self, key: object) -> _Place:
        return _Place(self.tag, [*self.path, str(key)], self.noted)

    def wrap(self, value: Any) -> Any:
        wrapped: _Object | _Array
        if isinstance(value, dict):
            wrapped = _Object({key: self.below(key).wrap(child) for key, child in value.items()})
        elif isinstance(value, list):
            wrapped = _Array(self.below(index).wrap(child) for index, child in enumerate(value))
        else:
            return value
        wrapped._place = self
        return wrapped


# A copy that a library makes with the type of the original has no place.
_NOWHERE = _Place("", [], set())


class _Object(dict):  # type: ignore[type-arg]
    _place = _NOWHERE

    def __getitem__(self, key: Any) -> Any:
        self._place.note(key, not super().__contains__(key))
        return super().__getitem__(key)

    def get(self, key: Any, default: Any = None) -> Any:
        self._place.note(key, not super().__contains__(key))
        return super().get(key, default)

    def __contains__(self, key: object) -> bool:
        self._place.note(key, not super().__contains__(key))
        return super().__contains__(key)


class _Array(list):  # type: ignore[type-arg]
    _place = _NOWHERE

    def __getitem__(self, key: Any) -> Any:
        self._place.note(key, not isinstance(key, int) or key >= len(self))
        return super().__getitem__(key)

    def __getattr__(self, name: str) -> Any:
        if name in ("get", "items", "keys", "values"):
            self._place.note("Symbol.mapping", True)
        raise AttributeError(f"'list' object has no attribute '{name}'")


def _decode_and_watch(self: json.JSONDecoder, s: str, *args: Any, **kwargs: Any) -> Any:
    document = _decode(self, s, *args, **kwargs)
    tagged = _TAG.match(s) if isinstance(s, str) else None
    return _Place(tagged[1], [], set()).wrap(document) if tagged else document


json.JSONDecoder.decode = _decode_and_watch  # type: ignore[method-assign]
