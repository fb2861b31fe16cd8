"""A fitted model as JSON and raw arrays, from which no code can be run.

Only data and the state of trusted classes can be written. No function can, and loading
imports nothing that the file names. skops works in the same way, but spends a kilobyte
on each string, and a register's model has hundreds of thousands.
"""

import inspect
import io
import json
import sys
from functools import cache
from importlib.metadata import version
from math import prod
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from skhousing import __version__

# The classes of these modules hold the state of the valuation model.
_TRUSTED_MODULES = (
    "_utils.keys",
    "_utils.search",
    "calibration",
    "compose",
    "evidence",
    "gam",
    "linear_model",
    "market",
    "preprocessing",
    "schema",
    "spatial",
    "valuation",
)
_PLAIN = (type(None), bool, int, float, str)
_COLLECTIONS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set}


def library_versions() -> dict[str, str]:
    """Return the versions that a cache depends on."""
    import xgboost  # It is distributed under two names.

    libraries = ("scikit-learn", "numpy", "scipy", "pandas")
    own = {"skhousing": __version__, "xgboost": xgboost.__version__}
    return own | {name: version(name) for name in libraries}


@cache
def _trusted_types() -> dict[str, type]:
    prefixes = tuple(f"skhousing.{name}" for name in _TRUSTED_MODULES)
    found = [
        kind
        for name, module in list(sys.modules.items())
        if name.startswith(prefixes)
        for kind in vars(module).values()
        if inspect.isclass(kind) and kind.__module__ == name
    ]
    return {_name(kind): kind for kind in [*found, FrozenEstimator]}


def _name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def dump_model(model: Any) -> tuple[bytes, bytes]:
    """Return a model's JSON, and the bytes of the arrays that it refers to."""
    writer = _Writer()
    root = writer.write(model)
    text = json.dumps({"shared": writer.shared, "model": root}, separators=(",", ":"))
    return text.encode(), writer.arrays.getvalue()


def load_model(text: bytes, arrays: bytes) -> Any:
    """Invert :func:`dump_model`. Any other type is a ``TypeError``."""
    saved, reader = json.loads(text), _Reader(arrays)
    for node in saved["shared"]:
        reader.shared.append(reader.read(node))
    return reader.read(saved["model"])


class _Writer:
    """Turn values into nodes: plain values, or lists that start with a type's name."""

    def __init__(self) -> None:
        self.arrays = io.BytesIO()
        self.shared: list[Any] = []
        # The values are kept too, so that no other can take the id of one.
        self._seen: dict[int, tuple[int, Any]] = {}

    def write(self, value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind in _COLLECTIONS.values():
            return [kind.__name__, *map(self.write, value)]
        if kind is slice:
            return ["slice", self.write([value.start, value.stop, value.step])]
        if kind is dict:
            return ["dict", self.write(list(value)), self.write(list(value.values()))]
        if isinstance(value, np.generic):
            return ["scalar", self._write_once(np.asarray(value))]
        if id(value) not in self._seen:
            self.shared.append(self._write_once(value))
            self._seen[id(value)] = len(self.shared) - 1, value
        return ["shared", self._seen[id(value)][0]]

    def _write_once(self, value: Any) -> Any:
        import xgboost

        if isinstance(value, xgboost.Booster):
            trees = np.frombuffer(value.save_raw("ubj"), np.uint8)
            return ["booster", self._write_once(trees)]
        if type(value) is not np.ndarray:
            if (name := _name(type(value))) not in _trusted_types():
                raise TypeError(f"A market file cannot hold a {name}.")
            return ["object", name, self.write(value.__getstate__() or {})]
        if value.dtype == object:
            return ["objects", value.shape, self.write(value.ravel().tolist())]
        # The layout decides the order of sums, and so the last digit of a value.
        order: Any = "F" if np.isfortran(value) else "C"
        start = self.arrays.tell()
        self.arrays.write(value.tobytes(order))
        return ["array", value.dtype.str, value.shape, order, start]


class _Reader:
    """Turn nodes back into values."""

    def __init__(self, arrays: bytes) -> None:
        self.arrays = arrays
        self.shared: list[Any] = []
        self._n_read = 0

    def read(self, node: Any) -> Any:
        if type(node) in _PLAIN:
            return node
        match node:
            case [str(kind), *items] if kind in _COLLECTIONS:
                return _COLLECTIONS[kind](map(self.read, items))
            case ["slice", bounds]:
                return slice(*self.read(bounds))
            case ["dict", keys, values]:
                return dict(zip(self.read(keys), self.read(values), strict=True))
            case ["shared", position]:
                return self.shared[position]
            case ["scalar", array]:
                return self.read(array)[()]
            case ["array", str(dtype), shape, order, start]:
                return self._read_array(dtype, shape, order, start)
            case ["objects", shape, items]:
                return np.fromiter(self.read(items), object).reshape(shape)
            case ["booster", trees]:
                import xgboost

                return xgboost.Booster(model_file=bytearray(self.read(trees).data))
            case ["object", name, state] if name in _trusted_types():
                return _restore(_trusted_types()[name], self.read(state))
        raise TypeError("The cache holds a type that is not trusted.")

    def _read_array(self, dtype: str, shape: Any, order: Any, start: int) -> np.ndarray:
        # frombuffer refuses a type that holds objects.
        values = np.frombuffer(self.arrays, dtype, prod(shape), start)
        self._n_read += values.nbytes
        if self._n_read > len(self.arrays):
            raise ValueError("The arrays overlap, and so could fill the memory.")
        return values.copy().reshape(shape, order=order)


def _restore(kind: type, state: dict[str, Any]) -> Any:
    made: Any = object.__new__(kind)
    if hasattr(kind, "__setstate__"):
        made.__setstate__(state)
    else:
        vars(made).update(state)
    return made
