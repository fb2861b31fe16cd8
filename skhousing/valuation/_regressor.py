"""The valuation model."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags

from skhousing._utils.columns import read_directions
from skhousing._utils.frames import RawTableMixin, TableLike
from skhousing._utils.meta import label_sales
from skhousing._utils.progress import Progress
from skhousing._utils.threads import count_threads, limit_blas_threads
from skhousing.base import Contributions, find_part
from skhousing.compose import LogTargetRegressor
from skhousing.evidence import ThinEvidenceRegressor
from skhousing.gam import GAMRegressor
from skhousing.market import MarketIndexRegressor
from skhousing.schema import Schema, fit_screened_schema, read_homes, screen_columns
from skhousing.spatial import NearbySalesEncoder
from skhousing.valuation._additive import AdditiveRegressor
from skhousing.valuation._blend import BlendRegressor
from skhousing.valuation._booster import HuberBoostingRegressor
from skhousing.valuation._features import TreeFeatureEncoder


class HousePriceRegressor(RawTableMixin, RegressorMixin, BaseEstimator):
    """Value homes from a raw table of sales, with no tuning.

    ::

        log price = market + features + text + location, refined by boosted trees

    It only composes public parts, and on clean sales is by default the same as::

        blend = BlendRegressor(TreeFeatureEncoder(AdditiveRegressor()))
        MarketIndexRegressor(LogTargetRegressor(ThinEvidenceRegressor(blend)))

    The market is overall and local. The location comes from coordinates, an address or
    both. The trees also see the home's own earlier sales. A part whose columns are
    absent is left out. A home may have any of its facts blank. Predictions are median
    prices.

    Parameters
    ----------
    date_column : "auto", str, int, pair of them, or None, default="auto"
        The date of sale: dates, text that reads as dates, or numbers that run evenly
        in time. A pair is the year and the month.
    coordinate_columns : "auto", pair of str or int, or None, default="auto"
        Latitude and longitude, or northing and easting.
    coordinate_units : {"auto", "degrees", "m", "ft"}, default="auto"
        Their units.
    id_column : "auto", str, int or None, default="auto"
        The property's id. It is never a feature, but links a home to its own earlier
        sales. Without one, the address does.
    address_columns : "auto", str, int, list of them, or None, default="auto"
        The address, in one column or in parts such as the street, town and postcode.
    text_columns : "auto", str, int, list of them, or None, default="auto"
        Descriptions, and lists of features in one cell.
    categorical_features : "auto" or list of str or int, default="auto"
        Further columns to treat as categories, such as codes stored as numbers.
    schema : Schema, default=None
        From :func:`~skhousing.schema.infer_schema`, which otherwise decides whatever is
        left "auto". A role named here overrules it.
    screen : bool, default=True
        Whether to leave out nominal prices, placeholder dates, copies of a sale, and
        any column such as a price per square metre. A
        :class:`~skhousing.schema.ScreeningWarning` says what was left out.
    monotonic_cst : dict of {str or int: int} or array-like, default=None
        1 makes the price rise with a column, and -1 fall, exactly.
    n_neighbors : int or "auto", default="auto"
        Number of nearby sales for each home. 0 uses none. "auto" is 35, or 30 from
        5,000 sales.
    booster : estimator, None or False, default=None
        A regressor that takes NaN, in place of the
        :class:`~skhousing.HuberBoostingRegressor`. False leaves out boosting.
    n_estimators : int or "auto", default="auto"
        Number of trees in each default booster. "auto" is 500, or 200 from 5,000 sales.
    learning_rate : float or "auto", default="auto"
        Their learning rate. "auto" is 0.025, or 0.06 from 5,000 sales.
    max_depth : int, default=7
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
    market_ : MarketIndexRegressor
        The whole fitted model: the price index, around the other parts.
    additive_ : AdditiveRegressor
        The features and the location, on log price at the last sale's date.
    gam_ : GAMRegressor
        Its curves of the features.
    nearby_ : NearbySalesEncoder or None
        Its nearby sales, whose target is the GAM's residuals.
    schema_ : Schema
        Each column's kind and role, with the reason.
    column_roles_ : dict
        The columns that were chosen, under the names of these parameters.
    n_features_in_ : int
        Number of columns seen during ``fit``.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, when X is a frame with text column names.

    See Also
    --------
    MarketIndexRegressor : The market.
    AdditiveRegressor : The features and the location.
    BlendRegressor : The refinement by trees.
    PriceIntervalRegressor : A range around each value.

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

    fits_log_prices = True
    schema_: Schema

    def __init__(
        self,
        *,
        date_column: Any = "auto",
        coordinate_columns: Any = "auto",
        coordinate_units: str = "auto",
        id_column: Any = "auto",
        address_columns: Any = "auto",
        text_columns: Any = "auto",
        categorical_features: Any = "auto",
        schema: Schema | None = None,
        screen: bool = True,
        monotonic_cst: Any = None,
        n_neighbors: int | str = "auto",
        booster: Any = None,
        n_estimators: int | str = "auto",
        learning_rate: float | str = "auto",
        max_depth: int = 7,
        additive_share: float = 0.4,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.date_column = date_column
        self.coordinate_columns = coordinate_columns
        self.coordinate_units = coordinate_units
        self.id_column = id_column
        self.address_columns = address_columns
        self.text_columns = text_columns
        self.categorical_features = categorical_features
        self.schema = schema
        self.screen = screen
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
        table, prices, weights, kept = fit_screened_schema(self, X, y, sample_weight)
        # Apart, the repeats of a row would fall into different samples of the trees.
        sales = label_sales(table.iloc[kept], prices[kept])
        weights = np.bincount(sales, weights[kept])
        rows = kept[np.unique(sales, return_index=True)[1]]
        if len(rows) < len(table):
            table, prices = table.iloc[rows].reset_index(drop=True), prices[rows]
        if self.screen:
            numeric = dict.fromkeys(table, "number")
            keep = read_directions(self.monotonic_cst, list(table), numeric)
            used = weights > 0
            self.schema_ = screen_columns(table[used], self.schema_, prices[used], keep)
        Progress(self.verbose)(f"Fitting {len(table):,} sales")

        features_and_location = AdditiveRegressor(
            self.n_neighbors, monotonic_cst=self.monotonic_cst, n_jobs=self.n_jobs
        )
        log_price = ThinEvidenceRegressor(self._refine_by_trees(features_and_location))
        market = MarketIndexRegressor(
            LogTargetRegressor(log_price), screen=False, schema=self.schema_
        )

        # Large weights would act as more sales, and so make every part overfit.
        weights = weights / weights[weights > 0].mean()
        n_threads = None if self.n_jobs is None else count_threads(self.n_jobs)
        with (
            config_context(enable_metadata_routing=False),
            limit_blas_threads(n_threads),
        ):
            self.market_ = market.fit(table, prices, weights)
        return self

    def _refine_by_trees(self, additive: AdditiveRegressor) -> BaseEstimator:
        booster = self.booster
        if booster is False:
            return additive
        if booster is None:
            booster = HuberBoostingRegressor(
                self.n_estimators,
                learning_rate=self.learning_rate,
                max_depth=self.max_depth,
                random_state=self.random_state,
                n_jobs=self.n_jobs,
            )
        return BlendRegressor(
            TreeFeatureEncoder(additive),
            booster,
            additive_share=self.additive_share,
            verbose=self.verbose,
        )

    def predict(self, X: TableLike) -> np.ndarray:
        """Value homes at their dates.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes. One without a date is valued at the last sale's date. A frame is
            matched by column name. It may have other columns, and lack the date, the id
            and any description.

        Returns
        -------
        prices : ndarray of shape (n_samples,)
            In the currency of the y given to :meth:`fit`.
        """
        homes = read_homes(self, X)
        return self.market_.predict(homes)

    def predict_with_uncertainty(self, X: TableLike) -> tuple[np.ndarray, pd.DataFrame]:
        """Value homes, with the features from which ranges are learned.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        prices : ndarray of shape (n_samples,)
            As from :meth:`predict`.
        uncertainty_features : DataFrame
            See :class:`skhousing.base.SupportsUncertainty`.
        """
        homes = read_homes(self, X)
        return self.market_.predict_with_uncertainty(homes)

    def predict_contributions(self, X: TableLike, **kwargs: Any) -> Contributions:
        """Split the values by column, for :func:`~skhousing.inspection.explain_prices`.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.
        **kwargs : dict
            Ignored.

        Returns
        -------
        contributions : Contributions
            In currency.
        """
        homes = read_homes(self, X)
        return self.market_.predict_contributions(homes)

    @property
    def additive_(self) -> AdditiveRegressor:
        """The features and the location, on log price at the last sale's date."""
        return find_part(self.market_, AdditiveRegressor)

    @property
    def gam_(self) -> GAMRegressor:
        """The curves of the features, on log price."""
        return self.additive_.gam_

    @property
    def nearby_(self) -> NearbySalesEncoder | None:
        """The nearby sales, whose target is the GAM's residuals."""
        return self.additive_.nearby_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags
