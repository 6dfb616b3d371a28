"""Where results go: the user's folder, or a temporary one that lives as long as its result."""

from __future__ import annotations

import hashlib
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from _hexpeer.native import ScenarioError

from ._tables import csv_bytes

if TYPE_CHECKING:
    import pandas as pd

AnyPath: TypeAlias = "str | os.PathLike[str]"


def path_of(path: AnyPath) -> Path:
    """No shell has expanded a leading ~."""
    return Path(os.path.expanduser(path))


class Folder:
    """A place for a result, and for the data frames that it was made from."""

    def __init__(self, path: AnyPath | None = None) -> None:
        self.is_temporary = path is None
        self.path = path_of(tempfile.mkdtemp(prefix="hexpeer-") if path is None else path).absolute()
        self._was_there = self.path.exists()
        self._added: list[Path] = []
        if self.is_temporary:
            weakref.finalize(self, _remove, self.path, os.getpid())

    def keep(self, frame: pd.DataFrame, role: str) -> Path:
        """Stores a frame under a name made from its contents, so that earlier results keep their own inputs."""
        contents = csv_bytes(frame, role)
        file = self.path / f"{role}-{hashlib.sha256(contents).hexdigest()[:12]}.csv"
        if not file.exists():
            draft = file.with_suffix(f".partial-{os.getpid()}")
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(contents)
            except OSError as error:
                raise ScenarioError(f"cannot write to {self.path}: {error.strerror}") from error
            draft.replace(file)
            self._added.append(file)
        return file

    def withdraw(self) -> None:
        """Takes back what `keep` added for a call that was refused."""
        for file in self._added:
            file.unlink(missing_ok=True)
        if self._added and not self._was_there and not any(self.path.iterdir()):
            self.path.rmdir()

    def __reduce__(self) -> tuple[Callable[..., Folder], tuple[object, ...]]:
        # A temporary folder ends with the worker that made it, so its files travel with the result.
        if not self.is_temporary:
            return Folder, (self.path,)
        files = (file for file in self.path.rglob("*") if file.is_file())
        return _unpack, ({file.relative_to(self.path): file.read_bytes() for file in files},)


def _unpack(files: dict[Path, bytes]) -> Folder:
    folder = Folder()
    for name, contents in files.items():
        (folder.path / name).parent.mkdir(parents=True, exist_ok=True)
        (folder.path / name).write_bytes(contents)
    return folder


def _remove(path: Path, owner: int) -> None:
    # A forked process has a copy of the object, but the folder is its parent's.
    if os.getpid() == owner:
        shutil.rmtree(path, ignore_errors=True)
