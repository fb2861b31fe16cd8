"""The few Dask graphs that the others share."""

from collections.abc import Callable
from typing import Any

from skhousing._utils.optional import import_extra

_FAN_IN = 8  # sums added by each task, so that no worker gathers them all


def check_frame(ddf: Any) -> list[str]:
    """Return the columns of a Dask DataFrame, and refuse anything else."""
    if not isinstance(ddf, import_extra("dask.dataframe", "dask").DataFrame):
        raise TypeError(
            f"ddf must be a Dask DataFrame, got {type(ddf).__name__}. For a table in "
            "memory, call the estimator itself."
        )
    return list(ddf.columns)


class _OpaqueValue:
    """Hides an object from Dask, which would take dataclasses apart and copy them."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unwrap(value: _OpaqueValue) -> Any:
    return value.content


def share(content: Any) -> Any:
    """Make an object one node of a graph, so that each worker receives it once."""
    return import_extra("dask", "dask").delayed(_unwrap)(_OpaqueValue(content))


def sum_partitions(ddf: Any, function: Callable[..., Any], *shared: Any) -> Any:
    """Add up ``function(partition, *shared)``, which is None where there are no rows.

    The order of the additions is fixed, so a task that is run again changes nothing.
    """
    delayed = import_extra("dask", "dask").delayed
    nodes = [share(content) for content in shared]
    parts = [delayed(function)(partition, *nodes) for partition in ddf.to_delayed()]
    while len(parts) > 1:
        parts = [
            delayed(_add)(*parts[i : i + _FAN_IN])
            for i in range(0, len(parts), _FAN_IN)
        ]
    return parts[0].compute()


def _add(*parts: Any) -> Any:
    first, *others = [part for part in parts if part is not None] or [None]
    return sum(others, first)
