"""The arguments that every call shares, checked and put as the engine takes them."""

from __future__ import annotations

import functools
import numbers
import os
import re
import shutil
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypedDict

from _hexpeer.native import ScenarioError

from ._folders import AnyPath, Folder, path_of
from ._progress import Listener, Meter
from ._ron import quoted, ron

if TYPE_CHECKING:
    import pandas as pd

Settings: TypeAlias = Mapping[str, object]
Table: TypeAlias = "pd.DataFrame | AnyPath"

_MOST_THREADS = 1024
# RON opens with a parenthesis, perhaps after comments or a name. A file's name may too, but it does not end with one.
_IS_RON = re.compile(r"\n|^\s*\w*\(.*\)\s*(//.*)?$")


class Options(TypedDict, total=False):
    """What every command takes. `hexpeer.run` describes them."""

    set: Settings | None
    seed: int | None
    threads: int | None
    memory: int | str | None
    progress: bool | Listener


@dataclass(frozen=True)
class Request:
    name: str
    text: str | None
    changes: list[tuple[str, str]]
    threads: int | None
    memory: str | None
    program: str | None
    progress: Listener | None


def whole(name: str, value: object, least: int = 1, most: int = 2**63 - 1) -> int:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        is_whole = isinstance(value, numbers.Integral) or float(value).is_integer()
        if is_whole and least <= (number := int(value)) <= most:  # type: ignore[call-overload]
            return int(number)
    allowed = f"from {least} to {most}" if most < 2**32 - 1 else f"of {least} or more"
    raise ScenarioError(f"{name}: is {value!r}; allowed: a whole number {allowed}")


def count(name: str, value: object) -> int | None:
    return None if value is None else whole(name, value)


def file_of(table: Table, role: str, folder: Folder) -> Path:
    return path_of(table) if isinstance(table, str | os.PathLike) else folder.keep(table, role)


@functools.cache
def installed_command() -> str | None:
    """The `hexpeer` script that came with this package. A run whose time and memory are checked needs a process."""
    folders = [sysconfig.get_path("scripts"), sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))]
    return shutil.which("hexpeer", path=os.pathsep.join(folders))


def _changes(options: Options, players: Table | None, folder: Folder) -> list[tuple[str, str]]:
    settings = options.get("set")
    if not isinstance(settings, Mapping | None):
        raise ScenarioError(f"set: expected a dict such as {{'players.count': 1000}}, not a {type(settings).__name__}")
    changes = [(str(key), ron(value, key)) for key, value in (settings or {}).items()]
    if players is not None:
        changes.insert(0, ("mobility", f"Trace(path: {quoted(str(file_of(players, 'players', folder)))})"))
    if (seed := options.get("seed")) is not None:
        changes.append(("seed", ron(seed, "seed")))
    return changes


@contextmanager
def requesting(scenario: AnyPath, options: Options, folder: Folder, players: Table | None = None) -> Iterator[Request]:
    """A request for the block to carry out. If that is refused, the folder is left as it was."""
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    if not isinstance(scenario, str | os.PathLike):
        raise ScenarioError(f"scenario: expected a preset's name, a path or RON text, not a {type(scenario).__name__}")
    is_text = isinstance(scenario, str) and _IS_RON.search(scenario) is not None and not os.path.exists(scenario)
    threads, memory, progress = options.get("threads"), options.get("memory"), options.get("progress", True)
    meter = Meter()
    try:
        yield Request(
            name="" if is_text else os.path.expanduser(scenario),
            text=str(scenario) if is_text else None,
            changes=_changes(options, players, folder),
            threads=None if threads is None else whole("threads", threads, most=_MOST_THREADS),
            memory=None if memory is None else str(memory),
            program=installed_command(),
            progress=progress if callable(progress) else meter if progress else None,
        )
    except ScenarioError:
        folder.withdraw()
        raise
    finally:
        meter.clear()
