"""The commands, as functions."""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from _hexpeer import native
from _hexpeer.native import ScenarioError

from ._folders import AnyPath, Folder, path_of
from ._policy import Entrant, Policy, entrant, optional_entrant
from ._request import Options, Table, count, file_of, requesting, whole
from ._results import AnyResult, Calibration, Capacity, Comparison, Run, Sweep, Tuning, Verification, opened
from ._ron import ron

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Design:
    axes: list[list[tuple[str, str | list[str]]]]
    sample: int | None
    seeds: int | None
    require: list[str]


@dataclass(frozen=True)
class Search:
    require: list[str]
    least: int | None
    most: int | None
    precision: float | None
    seeds: int | None


def _texts(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else [str(text) for text in texts]


def _concluded(folder: Folder, kind: type[AnyResult]) -> AnyResult:
    """Leaves the folder as the command would, and says so if runs failed."""
    if not folder.is_temporary:
        native.write_report(folder.path)
    result = opened(folder, kind)
    if isinstance(result, Sweep) and len(errors := result.runs["error"][result.runs["status"] == "failed"]):
        message = f"{len(errors)} of {len(result.runs)} runs failed, and have no figures. The first: {errors.iloc[0]}"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return result


def run(
    scenario: AnyPath = "default",
    *,
    players: Table | None = None,
    policy: Policy | None = None,
    out: AnyPath | None = None,
    positions: AnyPath | None = None,
    overwrite: bool = False,
    **options: Unpack[Options],
) -> Run:
    """Simulates one scenario.

    Args:
        scenario: A preset's name, a RON file, RON text, or the folder of a run to do again.
        players: Recorded movement in place of the scenario's: a data frame or a file, with time, id, x and y.
        policy: A balancer of your own, in place of the scenario's.
        out: The folder for the results. By default they go when the result does.
        positions: A CSV file for every player's position at every tick.
        overwrite: Replace an earlier run, or earlier positions.
        set: Settings by their dotted paths, applied in order. A string is RON, and a dict is a structure.
        seed: In place of the scenario's.
        threads: Results do not depend on it. By default, every core.
        memory: What runs may use at once, in bytes or as "8G". By default, nine tenths of what is free.
        progress: False for none, or a function of the share that is done (or None) and a line of text.

    Raises:
        ScenarioError: For bad input, with the command's message.
    """
    folder, file = Folder(out), None if positions is None else path_of(positions)
    for earlier in (folder.path / "summary.json", file):
        if earlier is not None and earlier.is_file() and not overwrite:
            raise ScenarioError(f"{earlier} exists; choose another place, or pass overwrite=True")
    had_report = (folder.path / "report.html").is_file()
    with requesting(scenario, options, folder, players) as request:
        native.run(request, folder.path, optional_entrant(policy, is_copied=False), file)
    # The old run's report went with it. A page that is still there is the user's own.
    if had_report and not (folder.path / "report.html").exists():
        native.write_report(folder.path)
    return opened(folder, Run)


def _axis(keys: str | tuple[str, ...], values: object) -> list[tuple[str, str | list[str]]]:
    if isinstance(keys, str) and isinstance(values, str):
        return [(keys, values)]
    if isinstance(values, str | Mapping | set | frozenset) or not isinstance(values, Iterable):
        raise ScenarioError(f"vary: {keys} needs a list of values, not {values!r}")
    if isinstance(keys, str):
        return [(keys, [ron(value, keys) for value in values])]
    rows = list(values)
    if any(not isinstance(row, tuple | list) or len(row) != len(keys) for row in rows):
        raise ScenarioError(f"vary: {keys} needs tuples of {len(keys)} values")
    return [(key, [ron(row[at], key) for row in rows]) for at, key in enumerate(keys)]


def sweep(
    scenario: AnyPath,
    *,
    vary: Mapping[Any, Any] | None = None,
    seeds: int | None = None,
    sample: int | None = None,
    require: str | Iterable[str] = (),
    players: Table | None = None,
    policy: Policy | None = None,
    out: AnyPath | None = None,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Simulates every combination of some settings, and gives runs.csv: a row for each run.

    A run that fails has the status "failed" and no figures, and the rest go on. `load(out)` has the other tables.

    Args:
        scenario: As for `run`, or an experiment, or the folder of a sweep to do again.
        vary: Each setting's values: a list, or text such as "1k..64k:x2". A tuple of keys takes tuples of values.
        seeds: Replications of each point, with seeds counting up from the scenario's.
        sample: In place of every combination, this many points spread over ranges such as "200..800".
        require: Bounds such as "delay_p99_ms<=150", which decide `breaches`.
        out: The folder for the results. Runs that it already holds are not done again, unless they had a `policy`.

    `run` describes the other arguments.
    """
    if not isinstance(vary, Mapping | None):
        raise ScenarioError(f"vary: expected a dict such as {{'players.count': [1000, 2000]}}, not {vary!r}")
    axes = [_axis(keys, values) for keys, values in (vary or {}).items()]
    if sample is not None and any(len(axis) > 1 for axis in axes):
        raise ScenarioError("vary: a sample spreads each setting by itself, so it takes no tuple of keys")
    design, folder = Design(axes, count("sample", sample), count("seeds", seeds), _texts(require)), Folder(out)
    with requesting(scenario, options, folder, players) as request:
        native.sweep(request, folder.path, optional_entrant(policy), design)
    return _concluded(folder, Sweep).runs


def _contenders(policies: object) -> list[str | Entrant]:
    if isinstance(policies, Mapping):
        if any(isinstance(policy, str) for policy in policies.values()):
            raise ScenarioError("policies: a built-in one has its own label; list it, as in ['Static', {'mine': mine}]")
        return [entrant(policy, is_copied=True, label=str(label)) for label, policy in policies.items()]
    if isinstance(policies, str):
        return [policies]
    if isinstance(policies, Iterable) and not callable(policies):
        return [contender for policy in policies for contender in _contenders(policy)]
    return [entrant(policies, is_copied=True)]  # type: ignore[arg-type]


def compare(
    scenario: AnyPath,
    *,
    policies: str | Mapping[str, Policy] | Iterable[str | Policy | Mapping[str, Policy]] | None = None,
    baseline: str | None = None,
    yardstick: bool = False,
    seeds: int | None = None,
    players: Table | None = None,
    out: AnyPath | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Ranks balancing policies on identical worlds.

    Args:
        scenario: As for `run`, or an experiment such as "experiments/arena".
        policies: Built-in ones as RON, "all", functions of your own, and dicts that label those, as in
            `["Static", "Central(target: 0.7)", mine, {"eager": eager}]`. By default the experiment's, or all.
        baseline: The policy that differences are taken from. By default Static, or else the first.
        yardstick: Also find the fewest moves that one who knew the future would need.

    `run` and `sweep` describe the other arguments. An exception in a policy ends the comparison, and is raised here.
    """
    contenders, folder = None if policies is None else _contenders(policies), Folder(out)
    with requesting(scenario, options, folder, players) as request:
        native.compare(request, folder.path, contenders, baseline, count("seeds", seeds), yardstick)
    return _concluded(folder, Comparison)


def tune(
    scenario: AnyPath,
    *,
    policy: str,
    budget: int,
    players: Table | None = None,
    out: AnyPath | None = None,
    **options: Unpack[Options],
) -> Tuning:
    """Searches a built-in policy's settings on some workloads, and reports on others.

    Args:
        policy: Its name, with or without the settings to beat.
        budget: The most runs to do, those on held-out workloads included.

    `run` and `compare` describe the other arguments.
    """
    if not isinstance(policy, str):
        raise ScenarioError("policy: expected a built-in one's name; only those declare ranges to search")
    with requesting(scenario, options, folder := Folder(out), players) as request:
        native.tune(request, folder.path, policy, whole("budget", budget))
    return _concluded(folder, Tuning)


def capacity(
    scenario: AnyPath,
    *,
    require: str | Iterable[str],
    min: int | None = None,
    max: int | None = None,
    precision: float | None = None,
    seeds: int | None = None,
    policy: Policy | None = None,
    out: AnyPath | None = None,
    **options: Unpack[Options],
) -> Capacity:
    """Finds the largest player count that meets some requirements.

    Args:
        require: Bounds such as "delay_p99_ms<=150". Players who are not served are bounded too.
        min: The smallest count to try; by default 2.
        max: The largest; by default a million.
        precision: Stop when a count that passes and one that fails are this share apart; by default 0.001.
        seeds: Replications near the limit, all of which must pass; by default 5.

    `run` and `sweep` describe the other arguments.
    """
    if not isinstance(precision, numbers.Real | None):
        raise ScenarioError(f"precision: is {precision!r}; allowed: a number from 0 to 1")
    search = Search(_texts(require), count("min", min), count("max", max), precision, count("seeds", seeds))
    if not search.require:
        raise ScenarioError("require: give at least one bound, such as 'delay_p99_ms<=150'")
    with requesting(scenario, options, folder := Folder(out)) as request:
        native.capacity(request, folder.path, optional_entrant(policy), search)
    return _concluded(folder, Capacity)


def verify(
    scenario: AnyPath,
    *,
    seeds: int | None = None,
    players: Table | None = None,
    policy: Policy | None = None,
    out: AnyPath | None = None,
    **options: Unpack[Options],
) -> Verification:
    """Runs a scenario under the fast network and the packet one, and compares them.

    `run` and `sweep` describe the arguments.
    """
    with requesting(scenario, options, folder := Folder(out), players) as request:
        native.verify(request, folder.path, optional_entrant(policy), count("seeds", seeds))
    return _concluded(folder, Verification)


def calibrate(
    scenario: AnyPath,
    measurements: Table,
    *,
    predict: Table | None = None,
    columns: Mapping[str, str] | None = None,
    fit: str | Iterable[str] = (),
    out: AnyPath | None = None,
    **options: Unpack[Options],
) -> Calibration:
    """Fits a scenario's costs to load tests of a real server, and predicts others.

    Args:
        scenario: What the load tests have in common.
        measurements: A data frame or a file with a row for each test. A column named by a setting's key sets it, and
            one named by a metric was measured.
        predict: The settings of tests to predict, in the same form.
        columns: What columns of other names hold, as in `{"bots": "players.count", "cpu": "server_cpu_share:%"}`.
        fit: The keys of the settings to fit. By default, the costs and sizes of network.forwarding.

    `run` describes the other arguments.
    """
    names = [f"{column}={name}" for column, name in (columns or {}).items()]
    with requesting(scenario, options, folder := Folder(out)) as request:
        planned = None if predict is None else file_of(predict, "planned", folder)
        native.calibrate(
            request, folder.path, file_of(measurements, "measurements", folder), planned, names, _texts(fit)
        )
    return _concluded(folder, Calibration)
