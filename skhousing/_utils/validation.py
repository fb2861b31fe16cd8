"""Checks of targets, weights and parameters, with errors that name the mend."""

from collections.abc import Collection
from numbers import Real
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_scalar, column_or_1d


def describe_rows(mask: np.ndarray, limit: int = 5) -> str:
    """Count the rows of a mask and show the first positions."""
    rows = np.flatnonzero(mask)
    shown = ", ".join(map(str, rows[:limit])) + (", ..." if len(rows) > limit else "")
    if len(rows) == 1:
        return f"1 row (position {shown})"
    return f"{len(rows)} rows (positions {shown})"


def check_target(y: Any, n_samples: int | None = None, name: str = "y") -> np.ndarray:
    """Return a target as a finite float vector, matched to X by position."""
    if y is None:
        raise ValueError(
            "This estimator requires y to be passed, but the target y is None."
        )
    values = np.asarray(y)
    if values.ndim != 1 or values.dtype.kind == "c":
        values = column_or_1d(values, warn=True)
    if values.dtype.kind not in "biuf":
        numbers = pd.to_numeric(pd.Series(values, dtype=object), errors="coerce")
        text = numbers.isna().to_numpy() & ~pd.isna(values)
        if text.any():
            raise ValueError(
                f"{name} must hold numbers, but has text such as {values[text][0]!r} "
                f"in {describe_rows(text)}. Convert it to numbers first."
            )
        values = numbers.to_numpy(dtype=float, na_value=np.nan)
    values = values.astype(float, copy=False)
    if n_samples is not None and len(values) != n_samples:
        raise ValueError(
            f"Found inconsistent numbers of samples: {name} has {len(values)} values "
            f"for {n_samples} rows. They are matched by position."
        )
    if not np.isfinite(values).all():
        raise ValueError(
            f"Input {name} contains NaN or infinity in "
            f"{describe_rows(~np.isfinite(values))}. Drop or correct those rows."
        )
    return values


def check_prices(y: Any, n_samples: int | None = None, name: str = "y") -> np.ndarray:
    """Return prices as a finite, strictly positive float vector."""
    prices = check_target(y, n_samples, name)
    if (prices <= 0).any():
        raise ValueError(
            f"Prices must be positive, but {name} is zero or negative in "
            f"{describe_rows(prices <= 0)}. Drop or correct those non-positive prices."
        )
    return prices


def check_pair(
    y_true: ArrayLike, y_pred: ArrayLike, positive: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return prices and estimates as vectors, matched by position."""
    prices = check_prices(y_true, name="y_true")
    if not len(prices):
        raise ValueError("y_true is empty; at least one sale is required.")
    check = check_prices if positive else check_target
    return prices, check(y_pred, len(prices), "y_pred")


def check_weights(sample_weight: ArrayLike | None, n_samples: int) -> np.ndarray:
    """Return non-negative weights, all ones when none are given."""
    if sample_weight is None:
        return np.ones(n_samples)
    weights = np.asarray(sample_weight, dtype=float)
    if weights.ndim == 0:
        weights = np.full(n_samples, weights)
    if weights.shape != (n_samples,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, expected ({n_samples},): "
            "one weight for each row."
        )
    invalid = ~np.isfinite(weights) | (weights < 0)
    if invalid.any():
        raise ValueError(
            f"sample_weight is negative, NaN or infinite in {describe_rows(invalid)}. "
            "Give a row a weight of 0 to ignore it."
        )
    if not weights.any():
        raise ValueError("Every sample weight is zero; at least one must be positive.")
    return weights


def is_auto(value: Any) -> bool:
    """Return whether a parameter, which may be an array, is "auto"."""
    return isinstance(value, str) and value == "auto"


def check_option(value: Any, name: str, options: Collection[Any]) -> None:
    """Raise unless a parameter is one of its options."""
    if value not in list(options):
        raise ValueError(f"{name} must be one of {list(options)}, got {value!r}.")


def check_fraction(value: float, name: str) -> None:
    """Raise unless a parameter lies strictly between 0 and 1."""
    check_scalar(value, name, Real)
    if not 0 < value < 1:
        raise ValueError(f"{name} must lie between 0 and 1, such as 0.9; got {value}.")


def refuse_other_rows() -> NoReturn:
    """Raise for inference on rows that do not give the model's own fit."""
    raise ValueError(
        "The model was not fitted on these rows. Give the X, y and sample_weight of "
        "its fit. A step that encodes columns by their prices also causes this, and "
        "would make the tests wrong: one-hot encode them instead."
    )
