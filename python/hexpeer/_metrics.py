"""The metrics, and a run's summary of them."""

from __future__ import annotations

import math
import types
from collections.abc import Mapping
from typing import Any, TypeAlias

from _hexpeer import native

METRICS: Mapping[str, str] = types.MappingProxyType({name: meaning for name, meaning, _ in native.metrics()})
"""Every metric's meaning, by its name."""

WHOLE = frozenset(name for name, _, is_whole in native.metrics() if is_whole)

Metrics: TypeAlias = dict[str, Any]
"""Each metric by name: an int, a float, or None where it has no meaning."""

_SHOWN = ("players_mean", "delay_p50_ms", "delay_p99_ms", "served_share", "overloaded_share", "utilisation_peak")


def of_tick(row: bytearray) -> Metrics:
    return {
        name: None if math.isnan(value) else int(value) if name in WHOLE else value
        for name, value in zip(METRICS, memoryview(row).cast("d").tolist(), strict=True)
    }


class Summary:
    """What a run came to, after its warm-up."""

    data: dict[str, Any]
    """All that summary.json holds."""
    notes: list[str]
    """What must be said beside the figures, such as that some had not settled."""

    def __init__(self, data: dict[str, Any], notes: list[str]) -> None:
        self.data, self.notes = data, notes

    @property
    def metrics(self) -> Metrics:
        """Each metric by name. One with no meaning in the run is None."""
        return dict(self.data["metrics"])

    @property
    def world_hash(self) -> str:
        """Of the players and their movement alone."""
        return str(self.data["world_hash"])

    @property
    def state_hash(self) -> str:
        """Of everything."""
        return str(self.data["state_hash"])

    @property
    def shortfalls(self) -> list[str]:
        """The metrics by which the run fails its players. Delay covers only what arrives, so read it beside these."""
        return list(self.data["shortfalls"])

    @property
    def drifting(self) -> list[str]:
        """The metrics that had not settled, and so depend on the run's length."""
        return list(self.data["drifting"])

    def __repr__(self) -> str:
        metrics = self.metrics
        lines = [f"{type(self).__name__} of {self.data['ticks']} ticks, state_hash {self.state_hash}"]
        lines += [f"  {name:18}{metrics[name]:,.6g}" for name in _SHOWN if metrics.get(name) is not None]
        if self.shortfalls:
            lines.append(f"FAILS its players, by {', '.join(self.shortfalls)}")
        return "\n".join(lines + [f"Note: {note}" for note in self.notes])
