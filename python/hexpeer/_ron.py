"""Python values as RON text."""

import numbers
import os
import re
from collections.abc import Mapping

import numpy as np

from _hexpeer.native import ScenarioError


def quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def ron(value: object, key: str) -> str:
    """A string is RON already, a dict is a structure, and a path is text. `key` names the setting in an error."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    match value:
        case str():
            return value
        case None:
            return "None"
        case bool():
            return str(value).lower()
        case numbers.Integral():
            return str(int(value))
        case numbers.Real():
            # A count is often the result of a division.
            return repr(float(value)).removesuffix(".0").replace("nan", "NaN")
        case os.PathLike():
            return quoted(os.fsdecode(value))
        case Mapping():
            return "(" + ", ".join(f"{field}: {ron(item, f'{key}.{field}')}" for field, item in value.items()) + ")"
        case tuple():
            return "(" + ", ".join(ron(item, key) for item in value) + ")"
        case list() | range():
            return "[" + ", ".join(ron(item, key) for item in value) + "]"
    raise ScenarioError(
        f"{key}: a {type(value).__name__} is not a setting's value; "
        "give a number, a bool, None, RON text, a path, or a list, tuple or dict of these"
    )
