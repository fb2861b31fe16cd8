"""The valuation model."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_scalar

from skhousing._utils.columns import column_kinds, read_directions
from skhousing._utils.frames import RawTableMixin, TableLike, check_table
from skhousing._utils.progress import Progress
from skhousing._utils.roles import check_homes, find_roles, role_columns, role_params
from skhousing._utils.validation import check_prices, check_weights
from skhousing.compose import LogTargetRegressor
from skhousing.gam import GAMRegressor
from skhousing.market import MarketIndexRegressor
from skhousing.spatial import NearbySalesEncoder
from skhousing.valuation._booster import HuberBooster
from skhousing.valuation._hedonic import HedonicModel


class HousePriceRegressor(RawTableMixin, RegressorMixin, BaseEstimator):
    """Value homes from a raw table of sales, with no tuning.

    ::

        log price = market level + features + location + a boosted correction

    The parts are a :class:`~skhousing.MarketIndexRegressor`, a robust
    :class:`~skhousing.GAMRegressor`, its residuals kriged by a
    :class:`~skhousing.NearbySalesEncoder`, and XGBoost. The result is averaged with
    a second booster that learns the price from the same inputs without the GAM.
    A part whose columns are absent is left out. Predictions are median prices.

    Parameters
    ----------
    date_column : "auto", str, int or None, default="auto"
        The sale date: datetimes, year-first text, or numbers that run evenly.
    coordinate_columns : "auto", pair of str or int, or None, default="auto"
        Latitude and longitude, or northing and easting.
    coordinate_units : {"auto", "degrees", "m", "ft"}, default="auto"
        Their units.
    id_column : "auto", str, int or None, default="auto"
        The property's id. It is never a feature, but links a home's own sales.
    categorical_features : "auto" or list of str or int, default="auto"
        Codes stored as numbers. Text is always a category.
    monotonic_cst : dict of {str or int: int} or array-like, default=None
        1 makes the price rise with a column, and -1 fall, exactly.
    n_neighbors : int, default=35
        Number of nearby sales for each home. 0 uses none.
    booster : estimator, None or False, default=None
        A regressor that takes NaN, in place of XGBoost under a Huber loss. False
        leaves out boosting.
    n_estimators : int, default=500
        Number of trees in each default booster.
    learning_rate : float, default=0.025
        Their learning rate.
    max_depth : int, default=6
        Their depth.
    additive_share : float, default=0.4
        The weight of the corrected additive model against the second booster.
    random_state : int, RandomState instance or None, default=0
        Seeds the default boosters' samples of rows and columns.
    n_jobs : int, default=None
        Number of threads. None means all that the process may use, which inside a
        parallel search is its share of the cores.
    verbose : bool, default=False
        Report each stage on the ``skhousing`` logger, or else on standard error.

    Attributes
    ----------
    column_roles_ : dict
        The columns that were chosen, under the names of these parameters.
    market_ : MarketIndexRegressor
        The price index, around the other parts.
    gam_ : GAMRegressor
        The curves of the features, on log price.
    nearby_ : NearbySalesEncoder or None
        Weighs the nearby sales.
    n_features_in_ : int
        Number of columns seen during ``fit``.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, when X is a frame with text column names.

    Examples
    --------
    >>> from skhousing import HousePriceRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> X, y = make_house_sales(1000, random_state=0)
    >>> model = HousePriceRegressor().fit(X[:800], y[:800])
    >>> model.column_roles_["coordinate_columns"]
    ['latitude', 'longitude']
    >>> model.score(X[800:], y[800:]) > 0.8
    True
    """

    def __init__(
        self,
        *,
        date_column: Any = "auto",
        coordinate_columns: Any = "auto",
        coordinate_units: str = "auto",
        id_column: Any = "auto",
        categorical_features: Any = "auto",
        monotonic_cst: Any = None,
        n_neighbors: int = 35,
        booster: Any = None,
        n_estimators: int = 500,
        learning_rate: float = 0.025,
        max_depth: int = 6,
        additive_share: float = 0.4,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.date_column = date_column
        self.coordinate_columns = coordinate_columns
        self.coordinate_units = coordinate_units
        self.id_column = id_column
        self.categorical_features = categorical_features
        self.monotonic_cst = monotonic_cst
        self.n_neighbors = n_neighbors
        self.booster = booster
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.additive_share = additive_share
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit the market, the features, the location and the boosters.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales: numbers, dates and text, with or without gaps.
        y : array-like of shape (n_samples,)
            Positive prices.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each sale. Only their ratios matter.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=0)
        check_scalar(self.additive_share, "additive_share", Real, min_val=0, max_val=1)
        table = check_table(self, X, reset=True)
        prices = check_prices(y, len(table))
        weights = check_weights(sample_weight, len(table))
        self.column_roles_ = roles = find_roles(table, **role_params(self))
        kinds = column_kinds(table, self.categorical_features)
        # In a fixed order, the order of the user's columns changes nothing.
        self._order = sorted(kinds, key=lambda name: (name.casefold(), name))
        features = {n: kinds[n] for n in self._order if n not in role_columns(roles)}
        directions = read_directions(self.monotonic_cst, list(table), features)

        progress = Progress(self.verbose)
        hedonic = HedonicModel(
            roles,
            features,
            directions,
            self._make_booster(),
            self.additive_share,
            self.n_neighbors,
            self.n_jobs,
            progress,
        )
        market = MarketIndexRegressor(
            LogTargetRegressor(hedonic),
            categorical_features=[n for n in features if features[n] == "category"],
            passthrough=True,
            **roles,
        )
        progress(f"Fitting {len(table):,} sales")
        used = weights > 0
        weights = weights / weights[used].mean()
        with config_context(enable_metadata_routing=False, transform_output="default"):
            self.market_ = market.fit(
                table.loc[used, self._order], prices[used], weights[used]
            )
        return self

    def _make_booster(self) -> Any:
        if self.booster is not None:
            return self.booster
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        check_scalar(self.max_depth, "max_depth", Integral, min_val=1)
        check_scalar(self.learning_rate, "learning_rate", Real, min_val=0, max_val=1)
        return HuberBooster(
            self.n_estimators,
            self.n_jobs,
            learning_rate=self.learning_rate,
            max_depth=self.max_depth,
            seed=int(check_random_state(self.random_state).randint(2**31)),
        )

    def predict(self, X: TableLike) -> np.ndarray:
        """Value homes at their dates.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes. One without a date is valued at the last sale's date, and a
            frame may leave out the date and id columns.

        Returns
        -------
        prices : ndarray of shape (n_samples,)
            In the currency of the y given to :meth:`fit`.
        """
        homes = self._homes(X)
        return self.market_.predict(homes)

    def _homes(self, X: TableLike) -> pd.DataFrame:
        return check_homes(self, X)[self._order]

    @property
    def _hedonic(self) -> HedonicModel:
        return self.market_.regressor_.regressor_

    @property
    def gam_(self) -> GAMRegressor:
        """The curves of the features, on log price."""
        return self._hedonic.additive_.gam

    @property
    def nearby_(self) -> NearbySalesEncoder | None:
        """Weighs the nearby sales."""
        return self._hedonic.additive_.nearby

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags
