"""An additive model, refined by boosted trees."""

from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_scalar

from skhousing._utils.frames import (
    RawTableMixin,
    TableLike,
    as_table,
    column_names,
    in_blocks,
)
from skhousing._utils.meta import optional_weights
from skhousing._utils.progress import Progress
from skhousing._utils.stats import robust_scale, weighted_quantile
from skhousing._utils.validation import check_target, check_weights
from skhousing._utils.wrappers import fitted_parts
from skhousing.base import (
    Contributions,
    find_part,
    predict_contributions,
    trace_contributions,
)
from skhousing.schema import Schema, fit_schema, hand_down, read_homes
from skhousing.valuation._additive import AdditiveRegressor
from skhousing.valuation._any_booster import (
    explain_booster,
    fit_boosters,
)
from skhousing.valuation._booster import HuberBoostingRegressor
from skhousing.valuation._features import ADDITIVE_PREDICTION, TreeFeatureEncoder

# In standard deviations of the noise. A price further than this from the baseline is a
# mistake, and is clipped for the sake of boosters that are not robust.
_OUTLIER_THRESHOLD = 15.0
# A baseline that leaves less than this share of the spread has overfitted.
_MIN_NOISE = 0.1
_BACKGROUND_ROWS = 50  # kept for shap, to explain a booster that is not made of trees
# Features of the trees that also tell how uncertain a prediction is.
_KRIGING_VARIANCE, _RESIDUAL_SPREAD = (
    "nearby__kriging_variance",
    "nearby__residual_spread",
)


class BlendRegressor(RawTableMixin, RegressorMixin, BaseEstimator):
    """Refine an additive model of log price with boosted trees, in two ways at once.

    An additive model is smooth and needs few sales, but cannot find interactions. One
    booster therefore corrects its errors. A second booster learns log price itself from
    the same features, and need not keep the additive model's shape. Their errors
    differ, so their weighted average is better than either::

        additive_share * (additive + correction) + (1 - additive_share) * trees

    Parameters
    ----------
    features : transformer, default=None
        Turns the table into the trees' features. None means a
        :class:`~skhousing.TreeFeatureEncoder`, which also holds the additive model. A
        pipeline that starts with one can add further features.
    booster : estimator, default=None
        Any regressor that takes NaN. Two copies are fitted. None means a
        :class:`~skhousing.HuberBoostingRegressor`.
    baseline : estimator, default=None
        A regressor of log price on the table, for the trees to correct in place of the
        additive model. It should be too stiff to fit its training rows' noise.
    additive_share : float, default=0.4
        The weight of the corrected model against the second booster.
    verbose : bool, default=False
        Report each stage on the ``skhousing`` logger, or else on standard error.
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
    features_ : transformer
        The fitted features.
    baseline_ : estimator
        The fitted baseline, or else the additive model within ``features_``.
    boosters_ : list of estimator
        The booster of corrections, and the booster of log price. Both predict in units
        of ``noise_``, the second as a difference from ``median_``.
    noise_ : float
        The robust standard deviation of the baseline's residuals.
    median_ : float
        The median of y.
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
    HousePriceRegressor : This model on log price, inside a price index.

    Examples
    --------
    >>> from sklearn.ensemble import HistGradientBoostingRegressor
    >>> from skhousing import BlendRegressor, LogTargetRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> X, y = make_house_sales(1000, random_state=0)
    >>> blend = BlendRegressor(booster=HistGradientBoostingRegressor(max_iter=30))
    >>> LogTargetRegressor(blend).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.8
    True
    """

    def __init__(
        self,
        features: BaseEstimator | None = None,
        booster: BaseEstimator | None = None,
        *,
        baseline: BaseEstimator | None = None,
        additive_share: float = 0.4,
        verbose: bool = False,
        date_column: Any = "auto",
        coordinate_columns: Any = "auto",
        coordinate_units: str = "auto",
        id_column: Any = "auto",
        address_columns: Any = "auto",
        text_columns: Any = "auto",
        categorical_features: Any = "auto",
        schema: Schema | None = None,
    ) -> None:
        self.features = features
        self.booster = booster
        self.baseline = baseline
        self.additive_share = additive_share
        self.verbose = verbose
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
        """Fit the features with their additive model, and then both boosters.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,)
            Their log prices.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts a row twice.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        check_scalar(self.additive_share, "additive_share", Real, min_val=0, max_val=1)
        table = fit_schema(self, X, sample_weight)
        y = check_target(y, len(table))
        weights = check_weights(sample_weight, len(table))
        if not weights.all():
            table, y, weights = table[weights > 0], y[weights > 0], weights[weights > 0]
        progress = Progress(self.verbose)

        progress("Fitting features and location")
        # The weights go to every part that takes them, so no part need request them.
        with config_context(enable_metadata_routing=False):
            baseline, matrix = self._fit_inputs(table, y, weights)
            self.median_ = float(weighted_quantile(y, weights, 0.5))
            noise = robust_scale(y - baseline, weights)
            self.noise_ = max(noise, _MIN_NOISE * y.std(), 1e-6)
            reach = _OUTLIER_THRESHOLD * self.noise_
            y = y.clip(baseline - reach, baseline + reach)

            progress("Boosting")
            booster = HuberBoostingRegressor() if self.booster is None else self.booster
            targets = [(y - start) / self.noise_ for start in (baseline, self.median_)]
            self.boosters_ = fit_boosters(
                booster, matrix, targets, weights, self._directions()
            )
        self._background = matrix[:: 1 + len(matrix) // _BACKGROUND_ROWS].copy()
        return self

    def _fit_inputs(
        self, table: pd.DataFrame, y: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Fit the features and the baseline, and return what they make of the sales."""
        encoder = TreeFeatureEncoder() if self.features is None else self.features
        self.features_ = hand_down(self.schema_, encoder)
        params = optional_weights(encoder, weights)
        features = as_table(self.features_.fit_transform(table, y, **params))
        self._columns = list(features)
        if _KRIGING_VARIANCE in features:
            variances = features[_KRIGING_VARIANCE].to_numpy()
            self._usual_variance = float(weighted_quantile(variances, weights, 0.5))
        if self.baseline is not None:
            self.baseline_ = hand_down(self.schema_, self.baseline)
            self.baseline_.fit(table, y, **optional_weights(self.baseline, weights))
        elif ADDITIVE_PREDICTION in features:
            self.baseline_ = find_part(self.features_, AdditiveRegressor)
        else:
            raise ValueError(
                f"features must give a DataFrame with {ADDITIVE_PREDICTION!r} in it, "
                "as TreeFeatureEncoder does. Otherwise, give a baseline."
            )
        baseline, matrix = self._inputs(table, features)
        # Some boosters refuse a feature that has no values at all.
        if (empty := np.isnan(matrix).all(axis=0)).any():
            matrix = np.where(empty, np.float32(0), matrix)
        return baseline, matrix

    def _directions(self) -> list[int]:
        constraints: dict[str, int] = {}
        for part in fitted_parts(self.features_):
            if isinstance(part, TreeFeatureEncoder):
                constraints |= part.monotonic_cst_
        return [constraints.get(name, 0) for name in self._columns]

    def _inputs(
        self, table: pd.DataFrame, features: pd.DataFrame
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the baseline's predictions, and the boosters' matrix."""
        matrix = self._matrix(features)
        if self.baseline is None:
            return features[ADDITIVE_PREDICTION].to_numpy(), matrix
        return np.ravel(self.baseline_.predict(table)), matrix

    def _matrix(self, features: pd.DataFrame) -> np.ndarray:
        # scikit-learn's trees refuse the read-only view that pandas would give.
        return features[self._columns].to_numpy(np.float32, copy=True)

    def predict(self, X: TableLike) -> np.ndarray:
        """Predict log prices.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            On the scale of the y given to :meth:`fit`.
        """
        return self.predict_with_uncertainty(X)[0]

    def predict_with_uncertainty(self, X: TableLike) -> tuple[np.ndarray, pd.DataFrame]:
        """Predict, with how far the parts disagree and what nearby sales leave unknown.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            As from :meth:`predict`.
        uncertainty_features : DataFrame
            The size of the ``correction``, the ``disagreement`` between the two models
            and, with coordinates, the spread of the nearby sales, and their kriging
            variance over the usual one.
        """
        blocks = in_blocks(read_homes(self, X))
        found = pd.concat(map(self._predict_block, blocks), ignore_index=True)
        return found.pop("y").to_numpy(), found

    def _predict_block(self, table: pd.DataFrame) -> pd.DataFrame:
        features = as_table(self.features_.transform(table))
        baseline, matrix = self._inputs(table, features)
        correction, difference = (
            self.noise_ * np.ravel(booster.predict(matrix)).astype(float)
            for booster in self.boosters_
        )
        corrected, trees = baseline + correction, self.median_ + difference
        share = self.additive_share
        columns = {
            "y": share * corrected + (1 - share) * trees,
            "correction": np.abs(correction),
            "disagreement": np.abs(corrected - trees),
        }
        if _KRIGING_VARIANCE in features:
            # Its level varies by chance between fits, and would move every range.
            variances = features[_KRIGING_VARIANCE].to_numpy()
            columns[_KRIGING_VARIANCE] = variances / self._usual_variance
        if _RESIDUAL_SPREAD in features:
            columns[_RESIDUAL_SPREAD] = features[_RESIDUAL_SPREAD].to_numpy()
        return pd.DataFrame(columns)

    def predict_contributions(self, X: TableLike, **kwargs: Any) -> Contributions:
        """Split the predictions by column of X.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.
        **kwargs : dict
            Passed to :func:`skhousing.base.predict_contributions`, for the baseline.

        Returns
        -------
        contributions : Contributions
            On the scale of y.
        """
        table, share = read_homes(self, X), self.additive_share
        if kwargs.get("background") is not None:
            kwargs["background"] = read_homes(self, kwargs["background"])
        baseline = predict_contributions(self.baseline_, table, **kwargs)
        blocks = [self._explain_boosters(block) for block in in_blocks(table)]
        boosters = Contributions(
            np.concatenate([np.ravel(block.base_value) for block in blocks]),
            pd.concat([block.values for block in blocks]),
        )
        return baseline * share + boosters + (1 - share) * self.median_

    def _explain_boosters(self, table: pd.DataFrame) -> Contributions:
        features = as_table(self.features_.transform(table))
        matrix = self._matrix(features)
        correction, trees = (
            explain_booster(booster, matrix, self._background) * self.noise_
            for booster in self.boosters_
        )
        blended = correction * self.additive_share + trees * (1 - self.additive_share)
        names = dict(zip(column_names(matrix), self._columns, strict=True))
        return trace_contributions(self.features_, table, blended.rename(names))
