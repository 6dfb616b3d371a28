"""Between CSV and data frames. pandas is slow to import, so that waits until a frame is wanted."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from _hexpeer.native import ScenarioError

from ._metrics import METRICS, WHOLE

if TYPE_CHECKING:
    import pandas as pd

# Text, even where it looks like a number, as a hash may.
_TEXT = {
    *("world_hash", "state_hash", "run", "status", "limited_by", "policy", "baseline", "group"),
    *("kind", "area", "metric", "setting", "along", "against"),
}
# Text that is empty, and not missing, when there is nothing to say.
_REMARKS = {"error", "breaches", "drifting", "notes", "unfit"}
# Each row of these is one run or one tick. In other tables a count is a mean.
_EXACT = {"runs", "ticks"}
# The apostrophe that keeps a spreadsheet from taking text for a formula, or for a missing value.
_GUARD = re.compile(
    r"""(?:^|(?<=;))'(?=[ "]*[=+@-])|^'(?=(?:#N/A|#N/A N/A|#NA|1\.#IND|1\.#QNAN|<NA>|N/A|NA|NULL|NaN|None|n/a|nan|null|)$)"""
)


def frame(name: str, contents: bytes, varied: Collection[str]) -> pd.DataFrame:
    """A result's table. Only an empty cell is missing, and every float is the one that was written."""
    import pandas as pd

    columns = next(csv.reader(io.TextIOWrapper(io.BytesIO(contents), encoding="utf-8", newline="")))
    figures = {*METRICS, "time_s"}.difference(varied)
    types = {column: "float64" for column in columns if re.sub("(_diff)?(_low|_high)?$", "", column) in figures}
    types |= {column: "object" for column in columns if column in _TEXT or column in _REMARKS}
    options: dict[str, Any] = {"dtype": types, "keep_default_na": False, "na_values": [""], "low_memory": False}
    # Earlier releases are off in the last digit unless told otherwise, and later ones warn if they are told.
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
        options["float_precision"] = "round_trip"
    table = pd.read_csv(io.BytesIO(contents), **options)
    typed: dict[str, pd.Series] = {}
    for column, values in table.items():
        if column in WHOLE and name in _EXACT:
            values = values.astype("Int64")
        elif pd.api.types.is_string_dtype(values.dtype):
            values = values.astype("string").str.replace(_GUARD, "", regex=True)
            values = values.fillna("") if column in _REMARKS else values
        typed[str(column)] = values
    return pd.DataFrame(typed)


def csv_bytes(table: pd.DataFrame, role: str) -> bytes:
    """A user's frame as the engine reads a file. A named index counts as columns, and a duration is in seconds."""
    import pandas as pd

    if not isinstance(table, pd.DataFrame):
        raise ScenarioError(f"{role}: expected a data frame or a path, not a {type(table).__name__}")
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    table = table.reset_index(named) if named else table.copy(deep=False)
    for at, (_, values) in enumerate(list(table.items())):
        if pd.api.types.is_timedelta64_dtype(values.dtype):
            table.isetitem(at, values.to_numpy() / np.timedelta64(1, "s"))
    return table.to_csv(index=False, lineterminator="\n").encode()
