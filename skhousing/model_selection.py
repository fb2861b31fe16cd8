"""Splits that test on later sales, or on other places."""

import itertools
from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_scalar

from skhousing._utils.frames import TableLike, as_table, is_frame
from skhousing._utils.geometry import find_centre, to_plane
from skhousing._utils.validation import check_fraction
from skhousing.schema import infer_schema

__all__ = ["SaleDateSplit", "SpatialBlockKFold"]

_ARRAY_HINT = (
    " X is an array here, as it is inside estimators such as LassoCV: give positions, "
    "or pass cv=list(splitter.split(X))."
)
# With fewer blocks than this in a fold, the folds cannot be made about equal.
_MIN_BLOCKS_PER_FOLD = 4


class SaleDateSplit(BaseCrossValidator):
    """Train on earlier sales and test on later ones, rolling forward.

    The rows may come in any order. All the sales of one day fall on one side of a
    split. Sales without a date are left out, as they may be later ones.

    Parameters
    ----------
    n_splits : int, default=5
        Number of consecutive test periods.
    date_column : "auto", str, int or None, default="auto"
        The sale date, as for :func:`~skhousing.schema.infer_schema`. If it is None, or
        X has no date, the dates are taken from ``groups``.
    test_size : float, default=None
        The share of the sales in each test period. None means
        ``1 / (n_splits + 1)``.
    gap : float, default=0
        Days left out before each test period, for sales that are published late.
        For a clock of numbers, it is in that clock's units.

    See Also
    --------
    sklearn.model_selection.TimeSeriesSplit : The same for evenly spaced rows in order.
    skhousing.evaluation.backtest : Test a model on these periods.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhousing import SaleDateSplit
    >>> X = pd.DataFrame({"sold": pd.to_datetime(["2023", "2021", "2022", "2022"])})
    >>> [(a.tolist(), b.tolist()) for a, b in SaleDateSplit(2).split(X)]
    [([1], [2, 3]), ([1, 2, 3], [0])]
    """

    # Under metadata routing, ask for groups by default, as GroupKFold does.
    __metadata_request__split = {"groups": True}

    def __init__(
        self,
        n_splits: int = 5,
        *,
        date_column: Any = "auto",
        test_size: float | None = None,
        gap: float = 0,
    ) -> None:
        self.n_splits = n_splits
        self.date_column = date_column
        self.test_size = test_size
        self.gap = gap

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits. The arguments are ignored."""
        return self.n_splits

    def split(
        self, X: TableLike, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the row positions of each training set and test period.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : None
            Ignored.
        groups : array-like of shape (n_samples,), default=None
            The dates, where X has none.

        Yields
        ------
        train, test : ndarray
            Row positions.
        """
        check_scalar(self.n_splits, "n_splits", Integral, min_val=1)
        check_scalar(self.gap, "gap", Real, min_val=0)
        share = 1 / (self.n_splits + 1) if self.test_size is None else self.test_size
        check_fraction(share * self.n_splits, "test_size * n_splits")
        times = self._read_times(X, groups)
        days, counts = np.unique(times[~np.isnan(times)], return_counts=True)
        if len(days) <= self.n_splits:
            raise ValueError(
                f"n_splits={self.n_splits} needs sales on {self.n_splits + 1} "
                f"different dates, but there are {len(days)}. Lower n_splits."
            )
        earlier = (np.cumsum(counts) - counts) / counts.sum()
        starts = [len(days)]
        for period in range(1, self.n_splits + 1):
            nearest = np.abs(earlier - (1 - period * share)).argmin()
            # Leave a date for each earlier period, and one to train on.
            starts.append(np.clip(nearest, self.n_splits - period + 1, starts[-1] - 1))
        edges = np.append(days, np.inf)[starts[::-1]]
        for start, stop in itertools.pairwise(edges):
            train = np.flatnonzero(times < start - self.gap)
            if not len(train):
                raise ValueError(
                    f"gap={self.gap} leaves no sales to train on. Lower it."
                )
            yield train, np.flatnonzero((times >= start) & (times < stop))

    def _read_times(self, X: TableLike, groups: Any) -> np.ndarray:
        table = as_table(X)
        schema = infer_schema(
            table,
            date_column=self.date_column,
            coordinate_columns=None,
            id_column=None,
            address_columns=None,
            text_columns=None,
            keep=list(table),
        )
        if schema.date_columns:
            return schema.days(schema.read(table))
        if groups is None:
            hint = "" if is_frame(X) else _ARRAY_HINT
            raise ValueError(
                f"SaleDateSplit found no dates. Name the column with date_column.{hint}"
            )
        if len(groups) != len(table):
            raise ValueError(f"groups has {len(groups)} dates for {len(table)} rows.")
        dates = pd.DataFrame({"groups": np.asarray(groups)})
        schema = infer_schema(dates, date_column="groups")
        return schema.days(schema.read(dates))


class SpatialBlockKFold(BaseCrossValidator):
    """Hold out whole squares of the map, to test on places without sales.

    Folds have about equal numbers of homes. Homes without coordinates form one block.

    Parameters
    ----------
    n_splits : int, default=5
        Number of folds.
    block_size : float, default=None
        The side of a square in metres. None takes the largest, from halving the
        map, at which no square holds over a quarter of a fold.
    coordinate_columns : "auto" or pair of str or int, default="auto"
        Latitude and longitude, or northing and easting.
    coordinate_units : {"auto", "degrees", "m", "ft"}, default="auto"
        Their units.
    random_state : int, RandomState instance or None, default=0
        Shuffles the squares.

    References
    ----------
    Roberts, D. R. et al. (2017). Cross-validation strategies for data with temporal,
    spatial, hierarchical, or phylogenetic structure. Ecography, 40(8), 913-929.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhousing import SpatialBlockKFold
    >>> X = pd.DataFrame({"northing": [10, 20, 5010, 5020], "easting": 100})
    >>> folds = SpatialBlockKFold(2, block_size=1000).split(X)
    >>> sorted(test.tolist() for _, test in folds)
    [[0, 1], [2, 3]]
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        block_size: float | None = None,
        coordinate_columns: Any = "auto",
        coordinate_units: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.n_splits = n_splits
        self.block_size = block_size
        self.coordinate_columns = coordinate_columns
        self.coordinate_units = coordinate_units
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits. The arguments are ignored."""
        return self.n_splits

    def split(
        self, X: TableLike, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the row positions of each training set and held-out fold.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y, groups : None
            Ignored.

        Yields
        ------
        train, test : ndarray
            Row positions.
        """
        check_scalar(self.n_splits, "n_splits", Integral, min_val=2)
        blocks = self._find_blocks(X)
        sizes = np.bincount(blocks)
        if len(sizes) < self.n_splits:
            raise ValueError(
                f"The homes lie in {len(sizes)} block(s), too few for "
                f"n_splits={self.n_splits}. Lower block_size or n_splits."
            )
        # Roughly the largest first, each to the emptiest fold.
        jitter = check_random_state(self.random_state).uniform(0.5, 1.5, len(sizes))
        fold_of, totals = np.empty(len(sizes), dtype=int), np.zeros(self.n_splits)
        for block in np.argsort(-sizes * jitter):
            fold_of[block] = fold = int(totals.argmin())
            totals[fold] += sizes[block]
        folds = fold_of[blocks]
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)

    def _find_blocks(self, X: TableLike) -> np.ndarray:
        table = as_table(X)
        schema = infer_schema(
            table,
            date_column=None,
            coordinate_columns=self.coordinate_columns,
            coordinate_units=self.coordinate_units,
            id_column=None,
            address_columns=None,
            text_columns=None,
            keep=list(table),
        )
        if schema.coordinate_columns is None:
            hint = "" if is_frame(X) else _ARRAY_HINT
            raise ValueError(
                "SpatialBlockKFold found no coordinates. Name the two columns with "
                f"coordinate_columns.{hint}"
            )
        coordinates, units = (
            schema.coordinates(schema.read(table)),
            schema.coordinate_units,
        )
        placed = ~np.isnan(coordinates[:, 0])
        points = to_plane(coordinates[placed], find_centre(coordinates), units)
        points -= points.min(axis=0, initial=0)

        def squares(size: float) -> np.ndarray:
            # As complex numbers, pairs can be sorted in one step.
            return np.unique(np.floor(points / size) @ [1, 1j], return_inverse=True)[1]

        if self.block_size is None:
            size = max(points.max(initial=0), 1.0)
            # Homes that share one spot cannot be parted by any size.
            crowd = np.bincount(squares(1.0)).max(initial=0)
            most = max(
                len(points) / self.n_splits / _MIN_BLOCKS_PER_FOLD, 2 * crowd - 1
            )
            while size > 1 and np.bincount(squares(size)).max() > most:
                size /= 2
        else:
            size = check_scalar(
                self.block_size,
                "block_size",
                Real,
                min_val=0,
                include_boundaries="neither",
            )
        blocks = np.full(len(table), -1)
        blocks[placed] = squares(size)
        return np.unique(blocks, return_inverse=True)[1]
