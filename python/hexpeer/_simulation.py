"""A run that a program steps, watches and disturbs."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from _hexpeer import native

from ._folders import AnyPath, Folder
from ._metrics import Metrics, Summary, of_tick
from ._policy import Floats, Grid, Integers, Policy, floats, grid_of, integers, optional_entrant
from ._request import Options, Table, requesting, whole
from ._ron import ron

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MOST_HOST = 2**32 - 1


def summary_of(run: native.Simulation) -> Summary:
    data, notes = run.summary()
    return Summary(json.loads(data), notes)


class Simulation:
    """One run, a tick at a time. Iterating over it steps it to its end.

    It takes the arguments of `hexpeer.run`, and writes no files. A small world uses one thread unless `threads` says
    otherwise. Each array is a copy, and shows the last tick or, before the first step, the start.
    """

    def __init__(
        self,
        scenario: AnyPath = "default",
        *,
        players: Table | None = None,
        policy: Policy | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._inputs = Folder()
        with requesting(scenario, options, self._inputs, players) as request:
            setup = native.Setup(request)
        self._run, self._tick_hz = setup.simulation(optional_entrant(policy, is_copied=False)), setup.tick_hz

    def step(self) -> Metrics | None:
        """Runs the next tick and gives its metrics, or None after the last. An exception from a policy ends the run."""
        row = self._run.step()
        return None if row is None else of_tick(row)

    def __iter__(self) -> Iterator[Metrics]:
        return iter(self.step, None)

    def run(self) -> Summary:
        """Runs every tick that is left."""
        while self._run.step() is not None:
            pass
        return self.summary()

    def summary(self) -> Summary:
        """The results of the ticks so far, without those of the warm-up."""
        return summary_of(self._run)

    @property
    def ticks_done(self) -> int:
        """The ticks that have run."""
        return self._run.ticks()[0]

    @property
    def is_done(self) -> bool:
        """Whether the run has ended."""
        done, ticks = self._run.ticks()
        return done == ticks

    @property
    def time_s(self) -> float:
        """The time that the arrays show. Tick k shows k / tick_hz, so it is still 0 after the first step."""
        return max(self.ticks_done - 1, 0) / self._tick_hz

    @property
    def scenario(self) -> str:
        """As RON, with every failure and crowd that has been added. Running it repeats this run."""
        return self._run.scenario()

    @property
    def grid(self) -> Grid:
        """The world's size and cells."""
        return grid_of(*self._run.grid())

    @property
    def positions(self) -> Floats:
        """Shape (online players, 2), in metres, in the order of `ids`. A trace keeps its own origin."""
        return floats(self._run.positions()).reshape(-1, 2)

    @property
    def ids(self) -> Integers:
        """The online players' ids, rising. A player who logs in again has a new one."""
        return integers(self._run.ids())

    @property
    def names(self) -> list[str]:
        """The same players as a trace names them, or else their ids as text."""
        return self._run.names()

    @property
    def regions(self) -> Integers:
        """The same players' regions. A region has the number of its host."""
        return integers(self._run.regions())

    @property
    def host_loads(self) -> Floats:
        """Each host's offered load over capacity, for its busiest resource. It may exceed 1.

        It is NaN for a host that does not work, and before the first step.
        """
        return np.asarray(self.host_resources.max(axis=1))

    @property
    def host_resources(self) -> Floats:
        """Shape (hosts, 3): the same for each host's CPU, uplink and downlink."""
        return floats(self._run.hosts()).reshape(-1, 4)[:, 1:]

    @property
    def hosts_working(self) -> NDArray[np.bool_]:
        """Whether each host is in use and has not failed."""
        return floats(self._run.hosts())[::4] > 0

    def fail_host(self, host: int) -> None:
        """Fails a host in the next tick, until `restore_host`. With super-peers, host 0 is the central server."""
        self._run.fail_host(whole("host", host, 0, _MOST_HOST))

    def restore_host(self, host: int) -> None:
        """Ends in the next tick a failure that has no set end."""
        self._run.restore_host(whole("host", host, 0, _MOST_HOST))

    def gather(
        self,
        *,
        share: float | None = None,
        at: tuple[float, float] | None = None,
        spread_m: float | None = None,
        speed_mps: tuple[float, float] | None = None,
    ) -> None:
        """Sends a crowd to one spot, from the next tick until `disperse`.

        Args:
            share: The chance that a player takes part; by default a third.
            at: The spot, as fractions of the world's width and height; by default the middle.
            spread_m: The crowd's standard deviation on each axis; by default 100.
            speed_mps: The lowest and highest speed on the way; by default the mobility model's.
        """
        at, speed_mps = (tuple(it) if isinstance(it, list | np.ndarray) else it for it in (at, speed_mps))
        self._add("Gather", share=share, at=at, spread_m=spread_m, speed_mps=speed_mps)

    def disperse(self) -> None:
        """Ends all gatherings in the next tick."""
        self._add("Disperse")

    def log_in(self, players: int, *, over_s: float = 0) -> None:
        """Brings more players, evenly over a time from the next tick."""
        self._add("LoginWave", share=whole("players", players) / self._run.nominal_players(), over_s=over_s)

    def _add(self, kind: str, **fields: object) -> None:
        self._run.add_event(kind + ron({name: it for name, it in fields.items() if it is not None}, kind))

    def __repr__(self) -> str:
        done, ticks = self._run.ticks()
        return f"Simulation after {done} of {ticks} ticks"
