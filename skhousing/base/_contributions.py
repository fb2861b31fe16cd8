"""Predictions as a base value plus what each column adds."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import exprel


@dataclass
class Contributions:
    """Predictions as a base value plus what each column adds.

    They can be added to each other, and multiplied by a number or by one for each row.

    Attributes
    ----------
    base_value : float or ndarray of shape (n_samples,)
        The prediction for a typical row.
    values : DataFrame
        A row for each prediction, matched by position, and a column for each input
        column that has an effect. Those of an array are named "x0", "x1" and so on.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhousing.base import Contributions
    >>> Contributions(100.0, pd.DataFrame({"area": [20.0], "age": [-5.0]})).total()
    array([115.])
    """

    base_value: float | np.ndarray
    values: pd.DataFrame

    def __post_init__(self) -> None:
        self.values = self.values.reset_index(drop=True).astype(float)
        self.base_value = np.full(len(self.values), self.base_value, dtype=float)

    def total(self) -> np.ndarray:
        """Return the predictions that they add up to."""
        return self.base_value + self.values.to_numpy().sum(axis=1)

    def rename(self, names: Mapping[str, str]) -> "Contributions":
        """Credit columns to other names. Those that get the same name are summed."""
        summed: dict[str, np.ndarray] = {}
        for name, values in zip(self.values, self.values.to_numpy().T, strict=True):
            new = names.get(name, name)
            summed[new] = summed.get(new, 0) + values
        return Contributions(self.base_value, pd.DataFrame(summed, self.values.index))

    def exp(self) -> "Contributions":
        """Turn contributions to a log price into contributions to the price.

        The gap between the typical price and each prediction is shared out in
        proportion to the log effects, so the order of the columns does not matter.
        """
        typical = np.exp(self.base_value)
        money_per_log = typical * exprel(self.values.to_numpy().sum(axis=1))
        return Contributions(typical, self.values.mul(money_per_log, axis=0))

    def __add__(self, other: "Contributions | float") -> "Contributions":
        if not isinstance(other, Contributions):
            return Contributions(self.base_value + other, self.values)
        both = pd.concat([self.values, other.values], axis=1)
        return Contributions(self.base_value + other.base_value, both).rename({})

    def __mul__(self, factor: float | np.ndarray) -> "Contributions":
        return Contributions(self.base_value * factor, self.values.mul(factor, axis=0))
