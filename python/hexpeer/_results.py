"""Result folders as objects."""

from __future__ import annotations

import html
import json
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from _hexpeer import native
from _hexpeer.native import ScenarioError

from ._folders import AnyPath, Folder
from ._metrics import Summary
from ._tables import frame

if TYPE_CHECKING:
    import pandas as pd

_TABLES = (
    *("ticks", "hosts", "areas", "runs", "points", "groups", "differences", "sensitivity"),
    *("leaderboard", "workloads", "decision_times", "fit", "predictions"),
)
_FILES = (
    *("summary.json", "timing.json", "scenario.ron", "experiment.json", "calibration.json"),
    *(f"{name}.csv" for name in _TABLES),
)


def _read(folder: Path) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in _FILES if (folder / name).is_file()}


class Result:
    """What a result folder held when it was read. In a notebook it shows its report."""

    data: dict[str, Any]
    """Its main JSON file: summary.json, experiment.json, tuning.json, capacity.json, verify.json or calibration.json."""
    notes: list[str]
    """What must be said beside the figures, such as that some had not settled."""

    def __init__(self, folder: Folder, data: dict[str, Any], finding: str, notes: list[str]) -> None:
        self.data, self.notes = data, notes
        # Read now, since a later run may replace them.
        self._folder, self._finding, self._files = folder, finding, _read(folder.path)
        self._frames: dict[str, pd.DataFrame] = {}

    @property
    def folder(self) -> Path:
        """Where its files are. Without `out` that is a temporary folder, which goes when this object does."""
        return self._folder.path

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        return [name for name in _TABLES if f"{name}.csv" in self._files]

    def table(self, name: str) -> pd.DataFrame:
        """One of its CSV files, such as `"groups"`. A metric with no meaning is missing, and never zero."""
        if name not in self.tables:
            raise ScenarioError(f"this result has no table `{name}`; it has {', '.join(self.tables)}")
        if name not in self._frames:
            axes = json.loads(self._files.get("experiment.json", "{}")).get("axes", [])
            self._frames[name] = frame(name, self._files[f"{name}.csv"], {key for axis in axes for key in axis})
        return self._frames[name]

    def report(self) -> str:
        """Its report: one HTML page that works offline. The folder is left as it is."""
        if _read(self.folder) != self._files:
            raise ScenarioError(f"{self.folder} no longer holds this result; read it again with hexpeer.load")
        copy = Folder()
        for entry in self.folder.iterdir():
            if entry.is_file() and (entry.name in _FILES or entry.suffix == ".json"):
                shutil.copyfile(entry, copy.path / entry.name)
            elif entry.name in ("runs", "checked-against"):
                _mirror(entry, copy.path / entry.name)
        return native.write_report(copy.path).read_text(encoding="utf-8")

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles and scripts apart from the notebook's.
        return (
            '<iframe title="hexpeer report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 720px; border: 0" srcdoc="{html.escape(self.report())}"></iframe>'
        )

    def __repr__(self) -> str:
        lines = [f"{type(self).__name__} with the tables {', '.join(self.tables)}", self._finding]
        return "\n".join([*filter(None, lines), *(f"Note: {note}" for note in self.notes)])


def _mirror(folder: Path, place: Path) -> None:
    try:
        place.symlink_to(folder, target_is_directory=True)
    except OSError:
        shutil.copytree(folder, place)


class Run(Result, Summary):
    """One run."""

    __repr__ = Summary.__repr__

    @property
    def ticks(self) -> pd.DataFrame:
        """A row for each tick, the warm-up included, with every metric."""
        return self.table("ticks")

    @property
    def hosts(self) -> pd.DataFrame:
        """A row for each host, with its players and its load."""
        return self.table("hosts")

    @property
    def scenario(self) -> str:
        """As RON, with every default filled in. Its paths are relative to `folder`."""
        return self._files["scenario.ron"].decode()

    @property
    def timing(self) -> dict[str, Any]:
        """What the run cost this machine, as in timing.json."""
        return dict(json.loads(self._files["timing.json"]))


class Sweep(Result):
    """Many runs."""

    @property
    def runs(self) -> pd.DataFrame:
        """A row for each run, with the varied settings, its seed, its hashes and every metric."""
        return self.table("runs")

    @property
    def points(self) -> pd.DataFrame:
        """A row for each point, with each metric's mean and, as NAME_low and NAME_high, its 95% interval."""
        return self.table("points")


class Comparison(Sweep):
    """Policies on identical worlds."""

    @property
    def leaderboard(self) -> pd.DataFrame:
        """A row for each policy, with each metric's mean, and its paired differences from the baseline."""
        return self.table("leaderboard")


class Tuning(Comparison):
    """A search for a policy's settings. Its tables set the best against the given ones, on the held-out cases."""

    @property
    def best(self) -> str:
        """A value for `balancer`."""
        return str(self.data["best"])


class Capacity(Sweep):
    """A search for the largest player count that meets some requirements."""

    @property
    def players(self) -> int | None:
        """The largest count that passed with every seed; None if even the smallest failed."""
        players: int | None = self.data["players"]
        return players

    @property
    def limited_by(self) -> str | None:
        """What gave out just above it. None if even the largest count passed, so that `players` is a lower bound."""
        limit: str | None = self.data["limited_by"]
        return limit


class Verification(Sweep):
    """One scenario under the fast network and the packet one."""

    @property
    def agrees(self) -> bool:
        """Every run finished, and no judged metric differs."""
        return bool(self.data["agrees"])

    @property
    def metrics(self) -> pd.DataFrame:
        """A row for each metric, by name: `fast`, `packets`, `error`, `noise`, `tolerance` and `verdict`."""
        import pandas as pd

        table = pd.DataFrame(list(self.data["metrics"].values()), index=list(self.data["metrics"]))
        return table.astype({column: "string" if column == "verdict" else "float64" for column in table})


class Calibration(Result):
    """A scenario's costs, fitted to load tests."""

    @property
    def scenario(self) -> Path:
        """The fitted scenario's file, to give to `run` or `capacity`."""
        return self.folder / "scenario.ron"

    @property
    def fitted(self) -> pd.DataFrame:
        """A row for each setting, by key: `value`, its 90% interval as `low` and `high`, and `is_determined`."""
        import pandas as pd

        rows = [(it["key"], it["value"], *it["interval"], it["is_determined"]) for it in self.data["fitted"]]
        return pd.DataFrame(rows, columns=["key", "value", "low", "high", "is_determined"]).set_index("key")

    @property
    def fit(self) -> pd.DataFrame:
        """A row for each load test: what was measured, what the fitted scenario gives, and the error."""
        return self.table("fit")

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for each planned test, with each measured metric as NAME, NAME_low and NAME_high."""
        return self.table("predictions")


_KINDS = {kind.__name__.lower(): kind for kind in (Run, Sweep, Comparison, Tuning, Capacity, Verification, Calibration)}

AnyResult = TypeVar("AnyResult", bound=Result)


def opened(folder: Folder, expected: type[AnyResult]) -> AnyResult:
    kind, data, finding, notes = native.describe(folder.path)
    result = _KINDS[kind](folder, json.loads(data), finding, notes)
    if not isinstance(result, expected):
        raise ScenarioError(f"{folder.path} now holds a {kind}; another program is writing to it")
    return result


def load(folder: AnyPath) -> Any:
    """Reads a result folder of this release or an earlier one, whether Python or the command wrote it.

    It gives a `Run`, `Sweep`, `Comparison`, `Tuning`, `Capacity`, `Verification` or `Calibration`.
    """
    return opened(Folder(Path(folder)), Result)
