"""Boosted trees under a Huber loss."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_scalar

from skhousing._utils.columns import read_directions, to_float32, to_floats
from skhousing._utils.frames import RawTableMixin, TableLike
from skhousing._utils.stats import weighted_quantile, weighted_std
from skhousing._utils.threads import count_threads
from skhousing._utils.validation import check_target, check_weights, is_auto
from skhousing.base import Contributions
from skhousing.schema import Schema, fit_schema, levels, read_homes

# XGBoost's settings, chosen on validation folds for a target in units of its noise.
_TREE_PARAMETERS = {"base_score": 0.0, "gamma": 3.0, "max_bin": 128}
# Trees of few sales are noisy but quick, so more are averaged, from smaller samples.
_FOR_FEW_SALES = {"n_estimators": 500, "learning_rate": 0.025, "subsample": 0.5}
_FOR_MANY_SALES = {"n_estimators": 200, "learning_rate": 0.06, "subsample": 0.8}
_MANY_SALES = 5000
# A leaf must hold one in this many sales, within limits, and is shrunk by as many.
_SALES_PER_LEAF_SALE, _LEAF_SALES = 300, (3, 10)
# Each split chooses among this share of the columns, but among no fewer than this.
_COLUMN_SHARE, _MIN_COLUMNS = 0.15, 3
# Huber's threshold is floor + slope * mean absolute error. It starts high, while large
# errors are still signal, and falls to about 2.5 once only noise is left.
_HUBER_FLOOR, _HUBER_SLOPE = 1.5, 1.25
# Noise over the standard deviation of the target, where a model explains nine tenths.
_TYPICAL_NOISE = 0.3


class HuberBoostingRegressor(RawTableMixin, RegressorMixin, BaseEstimator):
    """Boost trees so that a few mistaken prices cannot pull them far.

    This is XGBoost under Huber's loss, which is squared for ordinary errors and linear
    for large ones. It takes a raw table, with text, dates and gaps, but does best on
    the output of a :class:`~skhousing.TreeFeatureEncoder`.

    Parameters
    ----------
    n_estimators : int or "auto", default="auto"
        Number of trees. "auto" is 500, or 200 from 5,000 sales.
    learning_rate : float or "auto", default="auto"
        The share of each tree that is added. "auto" is 0.025, or 0.06 from 5,000 sales.
    max_depth : int, default=7
        The depth of each tree.
    monotonic_cst : dict of {str or int: int} or array-like, default=None
        1 makes the prediction rise with a column, and -1 fall, exactly.
    standardize : bool, default=True
        Whether to centre y, and scale it by a typical noise. The loss and penalties
        assume noise of about 1. :class:`~skhousing.BlendRegressor` measures the noise
        itself, and turns this off.
    random_state : int, RandomState instance or None, default=0
        Seeds the samples of rows and columns.
    n_jobs : int, default=None
        Number of threads. None means all that the process may use.
    date_column, coordinate_columns, coordinate_units, id_column : default="auto"
        The columns' roles, as for :func:`~skhousing.schema.infer_schema`.
    address_columns, text_columns : default="auto"
        The address or its parts, and any descriptions, likewise.
    categorical_features : "auto" or list of str or int, default="auto"
        Further columns to treat as categories, such as codes stored as numbers.
    schema : Schema, default=None
        The kinds and roles, if already decided. The parameters above overrule it.

    Attributes
    ----------
    booster_ : xgboost.Booster
        The trees.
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
    BlendRegressor : Two of these around an additive model.

    References
    ----------
    Friedman, J. H. (2001). Greedy function approximation: a gradient boosting machine,
    section 4.4. Annals of Statistics, 29(5), 1189-1232.

    Chen, T. and Guestrin, C. (2016). XGBoost: a scalable tree boosting system.
    Proceedings of KDD, 785-794.

    Examples
    --------
    >>> import numpy as np
    >>> from skhousing import HuberBoostingRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> X, y = make_house_sales(1000, random_state=0)
    >>> model = HuberBoostingRegressor().fit(X[::2], np.log(y[::2]))
    >>> model.score(X[1::2], np.log(y[1::2])) > 0.8
    True
    """

    def __init__(
        self,
        n_estimators: int | str = "auto",
        *,
        learning_rate: float | str = "auto",
        max_depth: int = 7,
        monotonic_cst: Any = None,
        standardize: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
        date_column: Any = "auto",
        coordinate_columns: Any = "auto",
        coordinate_units: str = "auto",
        id_column: Any = "auto",
        address_columns: Any = "auto",
        text_columns: Any = "auto",
        categorical_features: Any = "auto",
        schema: Schema | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.monotonic_cst = monotonic_cst
        self.standardize = standardize
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.date_column = date_column
        self.coordinate_columns = coordinate_columns
        self.coordinate_units = coordinate_units
        self.id_column = id_column
        self.address_columns = address_columns
        self.text_columns = text_columns
        self.categorical_features = categorical_features
        self.schema = schema

    def fit(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit the trees.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,)
            The target, such as log price.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts a row twice.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        if not is_auto(self.n_estimators):
            check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        if not is_auto(rate := self.learning_rate):
            check_scalar(rate, "learning_rate", Real, min_val=0, max_val=1)
        check_scalar(self.max_depth, "max_depth", Integral, min_val=1)
        table = fit_schema(self, X, sample_weight)
        y = check_target(y, len(table))
        weights = check_weights(sample_weight, len(table))
        if not weights.all():
            table, y, weights = table[weights > 0], y[weights > 0], weights[weights > 0]

        schema, features = self.schema_, set(self.schema_.features)
        self._columns = [name for name in schema.columns if name in features]
        self._columns += schema.with_role("north", "east")
        self._columns += schema.date_columns
        if not self._columns:
            raise ValueError(
                "X has no feature to learn from, only an id or unused columns."
            )
        self._levels = {
            name: levels.learn_levels(table[name])
            for name in schema.categorical_features
        }
        self._centre, self._scale = 0.0, 1.0
        if self.standardize:
            self._centre = float(weighted_quantile(y, weights, 0.5))
            self._scale = _TYPICAL_NOISE * weighted_std(y, weights) or 1.0
        target = (y - self._centre) / self._scale
        self.booster_ = self._boost(self._encode(table), target, weights)
        return self

    def _size_ensemble(self, n_sales: int) -> dict[str, Any]:
        given = {"n_estimators": self.n_estimators, "learning_rate": self.learning_rate}
        usual = _FOR_MANY_SALES if n_sales >= _MANY_SALES else _FOR_FEW_SALES
        return usual | {name: one for name, one in given.items() if not is_auto(one)}

    def _boost(self, matrix: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
        import xgboost

        y, weights = y.astype(np.float32), weights.astype(np.float32)

        def huber(predicted: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
            errors = predicted - y
            threshold = _HUBER_FLOOR + _HUBER_SLOPE * np.abs(errors).mean()
            return weights * errors.clip(-threshold, threshold), weights

        n_threads = count_threads(self.n_jobs)
        leaf_sales = np.clip(len(y) / _SALES_PER_LEAF_SALE, *_LEAF_SALES)
        sized = self._size_ensemble(len(y))
        n_estimators = sized.pop("n_estimators")
        params: dict[str, Any] = {
            **_TREE_PARAMETERS,
            **sized,
            "min_child_weight": leaf_sales,
            "reg_lambda": leaf_sales,
            "colsample_bynode": np.clip(
                _MIN_COLUMNS / matrix.shape[1], _COLUMN_SHARE, 1
            ),
            "max_depth": self.max_depth,
            "nthread": n_threads,
            "seed": int(check_random_state(self.random_state).randint(2**31)),
        }
        kinds = {name: self.schema_.columns[name].kind for name in self._columns}
        names = list(self.schema_.columns)
        if directions := read_directions(self.monotonic_cst, names, kinds):
            params["monotone_constraints"] = tuple(directions.get(n, 0) for n in kinds)
        rows = xgboost.QuantileDMatrix(
            matrix, max_bin=params["max_bin"], nthread=n_threads, **self._types()
        )
        # The copy is without the caches of training.
        booster = xgboost.train(params, rows, n_estimators, obj=huber).copy()
        # Zero follows OpenMP's limit in whichever process predicts.
        booster.set_param({"nthread": 0 if self.n_jobs is None else n_threads})
        return booster

    def _types(self) -> dict[str, Any]:
        """Tell XGBoost which columns of the matrix are codes of levels."""
        if not self._levels:
            return {}
        types = ["c" if name in self._levels else "q" for name in self._columns]
        return {"feature_types": types, "enable_categorical": True}

    def _encode(self, table: pd.DataFrame) -> np.ndarray:
        """Return the columns as numbers. XGBoost's own coding varies with the batch."""
        if list(table) == self._columns and not self._levels:
            matrix = table.to_numpy()
            if matrix.dtype == np.float32 and not np.isinf(matrix).any():
                return matrix
        matrix = np.empty((len(table), len(self._columns)), dtype=np.float32)
        for position, name in enumerate(self._columns):
            if (known := self._levels.get(name)) is not None:
                codes = levels.encode_levels(table[name], known)
                values = np.where(codes < len(known), codes, np.nan)
            else:
                values = to_floats(table[name], self.schema_.columns[name].kind)
            matrix[:, position] = to_float32(values)
        return matrix

    def predict(self, X: TableLike) -> np.ndarray:
        """Predict the target.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            On the scale of the y given to :meth:`fit`.
        """
        table = read_homes(self, X)
        steps = self.booster_.inplace_predict(self._encode(table))
        return self._centre + self._scale * steps.astype(float)

    def predict_contributions(self, X: TableLike, **kwargs: Any) -> Contributions:
        """Split the predictions by column, as exact Shapley values of the trees.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.
        **kwargs : dict
            Ignored.

        Returns
        -------
        contributions : Contributions
            On the scale of y.
        """
        import xgboost

        table = read_homes(self, X)
        rows = xgboost.DMatrix(self._encode(table), **self._types())
        values = self.booster_.predict(rows, pred_contribs=True)
        by_column = pd.DataFrame(values[:, :-1], columns=self._columns)
        return Contributions(values[:, -1], by_column) * self._scale + self._centre
