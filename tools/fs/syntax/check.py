"""Reads a JSON list of paths, and prints their syntax errors."""

from __future__ import annotations

import json
import sys

problems: list[dict[str, str | int]] = []
for path in json.load(sys.stdin):
    try:
        with open(path, "rb") as source:
            compile(source.read(), path, "exec", dont_inherit=True)
    except SyntaxError as error:
        problems.append({"path": path, "line": error.lineno or 1, "message": error.msg})
    except (ValueError, RecursionError, MemoryError) as error:
        problems.append({"path": path, "line": 1, "message": repr(error)})
json.dump(problems, sys.stdout)
