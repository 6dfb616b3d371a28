"""Balancing as a Gymnasium environment."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from _hexpeer import native
from _hexpeer.native import PlanError, ScenarioError

from ._folders import AnyPath, Folder
from ._metrics import METRICS
from ._policy import Floats, Grid, Plan, Policy, View, floats, integers, view_of
from ._request import Options, Table, requesting, whole
from ._simulation import summary_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

Observation: TypeAlias = dict[str, NDArray[Any]]
Action: TypeAlias = NDArray[np.integer[Any]]

_COLUMNS = {name: at for at, name in enumerate(METRICS)}
# Seeds that are drawn lie above those that people choose, which are thus never trained on by chance.
_DRAWN_SEEDS = (2**32, 2**53)
# Super-peers' regions split as players come, so they get this many times the entries that they start with.
_HEADROOM = 4
_MOST_REGIONS = 10**7
# Working out delay is most of a small tick, and takes far longer on a busy host. Loads and moves do not need it.
_ROUGH_DELAY = {"network.follow_jobs": "false", "network.samples_per_tick": "32"}


class Ticks(Mapping[str, Floats]):
    """Every metric in each tick of one step, by name. It is NaN in a tick in which it has no meaning."""

    tick_s: float
    """The length of a tick."""

    def __init__(self, rows: bytearray, tick_s: float) -> None:
        self._values, self.tick_s = floats(rows), tick_s

    def __getitem__(self, metric: str) -> Floats:
        return self._values[_COLUMNS[metric] :: len(_COLUMNS)]

    def __iter__(self) -> Iterator[str]:
        return iter(_COLUMNS)

    def __len__(self) -> int:
        return len(_COLUMNS)


def default_reward(ticks: Ticks, move_cost_s: float = 1.0) -> float:
    """Less than nothing by the seconds that the mean player lost.

    Those are its time on a host that is overloaded or does not work, and `move_cost_s` for each time it was moved.
    """
    names = ("players_mean", "overloaded_share", "unserved_share", "handoffs_moved")
    lost_s = 0.0
    for players, overloaded, unserved, moved in zip(*(ticks[name].tolist() for name in names), strict=True):
        if players > 0:
            lost_s += (overloaded + unserved) * ticks.tick_s + move_cost_s * moved / players
    return -lost_s


def _observation(raw: tuple[bytearray, bytearray], most_regions: int) -> Observation:
    amounts, owners = np.frombuffer(raw[0], np.float32), integers(raw[1])
    cells = len(owners)
    return {
        "cell_load": amounts[:cells],
        "cell_players": amounts[cells : 2 * cells],
        "cell_region": owners,
        "region_capacity": amounts[2 * cells : -most_regions],
        "region_load": amounts[-most_regions:],
    }


def _checked(action: Action, cells: int) -> bytes:
    action = np.asarray(action)
    if action.shape != (cells,) or action.dtype.kind not in "iu":
        raise PlanError(f"an action is a whole number for each of {cells} cells, not {action.dtype} {action.shape}")
    return action.astype(np.int64, copy=False).tobytes()


@dataclass
class Agent:
    """What acts on observations, as a policy."""

    act: Callable[[Observation], Action]
    most_regions: int

    def __call__(self, view: View) -> Plan:
        def rows(*columns: NDArray[Any]) -> list[Any]:
            return list(zip(*(column.tolist() for column in columns), strict=True))

        regions, patches = rows(view.regions.capacity, view.regions.load), view.patches
        columns = (patches.cell, patches.region, patches.players, patches.load, patches.border_load)
        report = native.Report(regions, rows(*columns), self.most_regions)
        return report.moves(_checked(self.act(_observation(report.observe(), self.most_regions)), view.grid.cells))


class BalanceEnv(gymnasium.Env[Observation, Action]):
    """`hexpeer/Balance-v0`: an agent takes the balancer's place, in any scenario with regions to balance.

    A step is one decision: it answers a load report, and runs on to the next. An episode is a run, which starts as it
    would in `compare` and is truncated at its end. The last step's info then has the run's `summary`.

    The observation has `cell_load`, `cell_players` and `cell_region` for each cell, and `region_load` and
    `region_capacity` for each region, in the units of `View`. The action names a region for each cell. A cell stays as
    it is if that is its `cell_region`, or has no capacity. Otherwise the whole cell moves there.

    Args:
        reward: A function of the step's `Ticks`.
        rough_delay: Spend little time on delay and loss, which only the summary and a reward of your own can see. By
            default it is on with the default reward, and off with any other. `set` has the last word.
        most_regions: The length of the regions' arrays. By default that of the pool of servers or, for super-peers,
            the cells or four times the first regions, whichever is more.

    `hexpeer.run` describes the other arguments.
    """

    grid: Grid
    """The cells' places and neighbours."""

    def __init__(
        self,
        scenario: AnyPath = "suite/flash-crowd",
        *,
        players: Table | None = None,
        reward: Callable[[Ticks], float] = default_reward,
        rough_delay: bool | None = None,
        most_regions: int | None = None,
        render_mode: None = None,
        **options: Unpack[Options],
    ) -> None:
        if render_mode is not None:
            raise ScenarioError("render_mode: there is none; `view` and `grid` hold what a picture needs")
        if not callable(reward):
            raise ScenarioError(f"reward: expected a function of a step's ticks, not {reward!r}")
        self._inputs, self._reward = Folder(), reward
        with requesting(scenario, options, self._inputs, players) as request:
            if reward is default_reward if rough_delay is None else rough_delay:
                request.changes[:0] = _ROUGH_DELAY.items()
            self._setup = native.Setup(request)
        self._first_seed = self._setup.seed if "seed" in dict(request.changes) else None
        self._tick_s, self._is_playing = 1 / self._setup.tick_hz, False
        self._begin(self._setup.seed)
        view = self.view
        self.grid, regions, cells = view.grid, len(view.regions.load), view.grid.cells
        usual = max(_HEADROOM * regions, cells) if view.regions_split else regions
        self._most_regions = (
            usual if most_regions is None else whole("most_regions", most_regions, regions, _MOST_REGIONS)
        )

        def amounts(length: int) -> spaces.Box:
            return spaces.Box(0, float(np.finfo(np.float32).max), (length,), np.float32)

        self.action_space = spaces.MultiDiscrete(np.full(cells, self._most_regions))
        observed: spaces.Space[Any] = spaces.Dict(
            cell_load=amounts(cells),
            cell_players=amounts(cells),
            cell_region=spaces.MultiDiscrete(np.full(cells, self._most_regions)),
            region_capacity=amounts(self._most_regions),
            region_load=amounts(self._most_regions),
        )
        self.observation_space = observed

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Starts a run with the players of `hexpeer.run(seed=seed)`. Without a seed one is drawn; info has it."""
        seed, self._first_seed, self._is_playing = self._first_seed if seed is None else seed, None, False
        seed = None if seed is None else whole("seed", seed, 0, 2**64 - 1)
        super().reset(seed=seed)
        seed = int(self.np_random.integers(*_DRAWN_SEEDS)) if seed is None else seed
        time_s = self._begin(seed)
        observation, self._is_playing = self._observe(), True
        return observation, {"seed": seed, "time_s": time_s}

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Carries out an action, and runs until the next report or the end."""
        if not self._is_playing:
            raise gymnasium.error.ResetNeeded("the episode has not begun or has ended; call reset()")
        self._run.act(_checked(action, self.grid.cells), self._most_regions)
        # After an interrupted step the agent would answer a report that it has not seen.
        self._is_playing = False
        rows, time_s, is_over = self._run.advance()
        info: dict[str, Any] = {"time_s": time_s}
        if is_over:
            info["summary"] = summary_of(self._run)
        observation, reward = self._observe(), float(self._reward(Ticks(rows, self._tick_s)))
        self._is_playing = not is_over
        return observation, reward, False, is_over, info

    @property
    def view(self) -> View:
        """The whole of the report behind the last observation."""
        raw = self._run.view()
        assert raw is not None
        return view_of(raw, self._seed)

    def policy(self, act: Callable[[Observation], Action]) -> Policy:
        """Makes a policy for `compare` or `run` of an agent that was trained here."""
        return Agent(act, self._most_regions)

    def _begin(self, seed: int) -> float:
        """Starts a run, and gives the time of its first report."""
        run = self._setup.episode(seed)
        _, time_s, is_over = run.advance()
        if is_over:
            raise ScenarioError("time.duration_s: the run ends before the balancer can act on a load report")
        self._run, self._seed = run, seed
        return time_s

    def _observe(self) -> Observation:
        raw = self._run.observe(self._most_regions)
        assert raw is not None
        return _observation(raw, self._most_regions)
