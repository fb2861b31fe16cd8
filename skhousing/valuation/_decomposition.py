"""An additive model's predictions, in pieces."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from skhousing.schema import Addresses
from skhousing.spatial import Neighbors


@dataclass
class Decomposition:
    """An additive model's predictions, with the pieces that they are made of.

    Attributes
    ----------
    prediction : ndarray of shape (n_samples,)
        The intercept, plus the terms, plus the location.
    terms : DataFrame
        The effect of each feature, text and coordinate.
    location : ndarray of shape (n_samples,)
        What the nearby sales and the address add to those.
    kriged : ndarray of shape (n_samples,)
        The nearby sales' part of that.
    neighbors : Neighbors or None
        The nearby sales, if there are coordinates.
    table : pandas.DataFrame
        The rows, from :meth:`skhousing.schema.Gazetteer.standardize`.
    addresses : Addresses
        Their addresses.
    effects : dict of {str: ndarray}
        The shrunken effects of the wide columns and the texts, by column, and those of
        the address, as in :class:`~skhousing.AddressEncoder`.
    quantities : dict of {(str, str): ndarray}
        The numbers in the texts, by column and unit.
    """

    prediction: np.ndarray
    terms: pd.DataFrame
    location: np.ndarray
    kriged: np.ndarray
    neighbors: Neighbors | None
    table: pd.DataFrame
    addresses: Addresses
    effects: dict[str, np.ndarray]
    quantities: dict[tuple[str, str], np.ndarray]
