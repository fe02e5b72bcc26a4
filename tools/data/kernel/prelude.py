"""Runs first in every kernel, as the module _remora."""

from __future__ import annotations

import json
import logging
import re
import types

import matplotlib
import pandas as pd
from matplotlib import font_manager

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
_installed = {font.name for font in font_manager.fontManager.ttflist}
_scripts = ("Noto Sans", "Noto Sans Arabic", "Noto Sans Hebrew", "Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "DejaVu Sans")
# A small figure with many pixels: its text stays large on a phone.
matplotlib.rcParams.update({
    "font.family": [name for name in _scripts if name in _installed], "font.size": 12,
    "figure.figsize": (6.4, 4.8), "figure.dpi": 170, "axes.spines.top": False, "axes.spines.right": False,
})
pd.set_option("display.width", 160, "display.max_columns", 30)

_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?")


def frame(path: str) -> pd.DataFrame:
    """Reads a query's result: a line of names, then a line for each row."""
    with open(path, encoding="utf-8") as lines:
        names = json.loads(next(lines))
        table = pd.DataFrame([json.loads(line) for line in lines], columns=range(len(names)))
    for column in table:
        values = table[column].dropna()
        if len(values) and all(isinstance(value, str) and _DATE.fullmatch(value) for value in values):
            try:
                table[column] = pd.to_datetime(table[column], format="ISO8601")
            except ValueError:
                pass  # such as MySQL's 0000-00-00: the column stays text
    return table.set_axis(names, axis="columns")


def brief(value: object) -> str:
    size = getattr(value, "shape", None) or (len(value) if isinstance(value, (list, tuple, dict, set, str)) else None)
    return type(value).__name__ + (f", shape {size}" if size is not None else "")


def variables(scope: dict[str, object], hidden: dict[str, object]) -> str:
    return "\n".join(
        f"{name}: {brief(value)}" for name, value in scope.items()
        if not name.startswith("_") and name not in hidden and not isinstance(value, types.ModuleType))


def describe(scope: dict[str, object], name: str) -> str:
    if name not in scope:
        raise NameError(f"there is no variable {name}")
    value = scope[name]
    if isinstance(value, pd.DataFrame):
        columns = ", ".join(f"{column} {kind}" for column, kind in value.dtypes.items())
        return f"{brief(value)}\n{columns}\n{value.head(10)}"
    return f"{brief(value)}\n{repr(value)[:2000]}"
