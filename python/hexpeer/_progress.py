"""Progress on standard error: one line that is rewritten in a terminal or a notebook, and a line now and then in a log."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from typing import TypeAlias

Listener: TypeAlias = Callable[[float | None, str], object]
"""Is told the share of the work that is done, if that is known, and what is being done."""

_PATIENCE_S = 1.0
_REDRAW_S = 0.2
_LOG_PERIOD_S = 15.0


class Meter:
    def __init__(self) -> None:
        self._rewrites = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._start_s = time.monotonic()
        self._due_s = _PATIENCE_S if self._rewrites else _LOG_PERIOD_S
        self._width = 0

    def __call__(self, share: float | None, doing: str) -> None:
        elapsed_s = time.monotonic() - self._start_s
        if elapsed_s < self._due_s:
            return
        self._due_s = elapsed_s + (_REDRAW_S if self._rewrites else _LOG_PERIOD_S)
        if share:
            line = f"{share:4.0%}  {doing}, about {max(elapsed_s * (1 - share) / share, 0):.0f} s left"
        else:
            line = f"{elapsed_s:.0f} s  {doing}"
        if self._rewrites:
            # A line that wraps cannot be rewritten.
            line = line[:79]
            _write(f"\r{line:{self._width}}")
            self._width = len(line)
        else:
            _write(line + "\n")

    def clear(self) -> None:
        if self._width:
            _write(f"\r{'':{self._width}}\r")


def _write(text: str) -> None:
    if sys.stderr is not None:
        print(text, end="", file=sys.stderr, flush=True)
