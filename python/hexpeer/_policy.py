"""Balancing policies in Python: what they see, and what they answer."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from _hexpeer import native
from _hexpeer.native import PlanError, ScenarioError

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

RawView: TypeAlias = tuple[
    tuple[float, float, float, float | None, bool], tuple[float, float, float, bytes], list[bytearray], list[bytearray]
]


def floats(raw: bytearray) -> Floats:
    return np.frombuffer(raw, np.float64)


def integers(raw: bytearray) -> Integers:
    return np.frombuffer(raw, np.int64)


@dataclass(frozen=True, eq=False)
class Grid:
    """The world's hexagonal cells. Its arrays are shared, and so cannot be written to."""

    size_m: tuple[float, float]
    cell_radius_m: float
    centres_m: Floats
    """Shape (cells, 2), from the world's corner."""
    neighbours: Integers
    """Shape (cells, 6). Past the world's edge or a map's wall a cell is its own neighbour, so all can be indices."""

    @property
    def cells(self) -> int:
        """How many there are."""
        return len(self.centres_m)


@functools.lru_cache(maxsize=8)
def grid_of(width_m: float, height_m: float, radius_m: float, passages: bytes) -> Grid:
    centres, beside = native.grid(width_m, height_m, radius_m)
    centres_m, neighbours = floats(centres).reshape(-1, 2), integers(beside).reshape(-1, 6)
    is_open = neighbours >= 0
    if passages:
        is_open &= np.frombuffer(passages, np.uint8)[:, None] >> np.arange(6) & 1 == 1
    neighbours = np.where(~is_open, np.arange(len(neighbours))[:, None], neighbours)
    centres_m.flags.writeable = neighbours.flags.writeable = False
    return Grid((width_m, height_m), radius_m, centres_m, neighbours)


@dataclass(frozen=True, eq=False)
class Regions:
    """An entry for each region, by id."""

    capacity: Floats
    """The load that its host can carry. 0 if it has no working host; nothing may then be moved to it."""
    load: Floats
    """The load of its patches, border costs included."""
    players: Integers

    @property
    def utilisation(self) -> Floats:
        """Load over capacity; 0 for a region with no working host."""
        return np.divide(self.load, self.capacity, out=np.zeros_like(self.load), where=self.capacity > 0)


@dataclass(frozen=True, eq=False)
class Patches:
    """An entry for each patch: the players of one cell in one region, and the unit in which load is moved.

    They are in the order of their cells. Every cell has one, and a crowded cell several, so that it can be shared out.
    """

    cell: Integers
    region: Integers
    players: Integers
    updates_per_s: Floats
    load: Floats
    """The load that goes with its players to any host."""
    border_load: Floats
    """The load of the copies that their updates now need, which depends on who owns the cells around."""


@dataclass(frozen=True, eq=False)
class View:
    """What a balancer knows: the last load report. It is the built-in policies' view, as arrays of the policy's own.

    Loads and capacities share one unit: for servers a standard server's scarcest resource, and for super-peers a player.
    """

    time_s: float
    measured_at_s: float
    """When the loads were measured."""
    copy_load: float
    """The load that one copy a second puts on the sending and the receiving host together."""
    reach_m: float | None
    """How far interest reaches, if it goes by distance and across borders."""
    regions_split: bool
    """The architecture itself splits a region that is over capacity, as it does with super-peers."""
    seed: int
    """The run's, for a policy that draws random numbers."""
    grid: Grid
    regions: Regions
    patches: Patches


def view_of(raw: RawView, seed: int) -> View:
    figures, measures, (capacity, load, players), patches = raw
    cell, region, patch_players = map(integers, patches[:3])
    return View(
        *figures,
        seed,
        grid_of(*measures),
        Regions(floats(capacity), floats(load), integers(players)),
        Patches(cell, region, patch_players, *map(floats, patches[3:])),
    )


Plan: TypeAlias = Mapping[Any, Any] | Sequence[Any] | NDArray[np.integer[Any]] | None
"""A dict from patch to new region, pairs of the two, a region for every patch, or None for no move."""

Policy: TypeAlias = Callable[[View], Plan]
"""Is called with each load report. Its moves take effect in the next tick, and cost what any policy's do.

If it has a method `start`, that is asked for the first partition in the same way. Where there are several runs, each
gets a deep copy of the policy, so state belongs in an object's attributes and not in globals or closures.
"""


def moves_of(plan: Plan, patches: int) -> bytes:
    """Rows of a patch and its new region."""
    expected = "a plan is a dict from patch to region, pairs of the two, a region for every patch, or None"
    if plan is None:
        return b""
    try:
        moves = np.asarray(list(plan.items()) if isinstance(plan, Mapping) else plan)
    except ValueError as error:
        raise PlanError(f"{expected}; the rows of this one differ in length") from error
    if moves.size == 0:
        return b""
    if moves.ndim == 0:
        raise PlanError(f"{expected}; this one is a {type(plan).__name__}")
    if moves.dtype.kind not in "iu":
        raise PlanError(f"{expected}; this one holds {moves.dtype}, and not whole numbers")
    if moves.shape == (patches,):
        moves = np.column_stack([np.arange(patches), moves.astype(np.int64)])
    if moves.shape[1:] != (2,):
        raise PlanError(f"{expected}; this one has shape {moves.shape}, and the view has {patches} patches")
    return moves.astype(np.int64).tobytes()


@dataclass(frozen=True)
class Entrant:
    """A policy as the engine takes it."""

    label: str
    policy: Policy
    is_copied: bool

    def begin(self, seed: int) -> Callable[[RawView, bool], bytes]:
        try:
            policy = copy.deepcopy(self.policy) if self.is_copied else self.policy
        except (TypeError, copy.Error) as error:
            advice = "each run needs a copy of its own; if it keeps no state, pass `lambda view: policy(view)`"
            raise ScenarioError(f"policy {self.label} cannot be copied: {advice}") from error

        def decide(raw: RawView, is_start: bool) -> bytes:
            ask = getattr(policy, "start", None) if is_start else policy
            if not callable(ask):
                return b""
            view = view_of(raw, seed)
            return moves_of(ask(view), len(view.patches.cell))

        return decide


def entrant(policy: Policy, *, is_copied: bool, label: str | None = None) -> Entrant:
    if isinstance(policy, type):
        raise ScenarioError(f"policy: {policy.__name__} is a class; give an instance, {policy.__name__}()")
    if not callable(policy):
        advice = "; a built-in one is a setting, as in set={'balancer': 'KdTree'}"
        raise ScenarioError(f"policy: expected a function of the view, not {policy!r}{advice}")
    named = policy.func if isinstance(policy, functools.partial) else policy
    return Entrant(label or getattr(named, "__name__", type(named).__name__).strip("<>"), policy, is_copied)


def optional_entrant(policy: Policy | None, *, is_copied: bool = True) -> Entrant | None:
    return None if policy is None else entrant(policy, is_copied=is_copied)
