"""A regressor that stays right where facts or nearby sales are lacking."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from skhousing._utils.frames import TableLike
from skhousing._utils.meta import MetaRegressor, accept_weights
from skhousing._utils.validation import check_target, check_weights
from skhousing._utils.wrappers import fitted_parts
from skhousing.base import (
    BLANK_EFFECT,
    Contributions,
    predict_contributions,
    predict_with_uncertainty,
)
from skhousing.evidence._imputation import Imputations
from skhousing.evidence._imputer import FactImputer
from skhousing.evidence._new_places import ClusterModel, MarketExtent
from skhousing.evidence._reasons import credit_known_facts
from skhousing.gam import GAMRegressor
from skhousing.schema import (
    Clusters,
    Gazetteer,
    Schema,
    fit_schema,
    hand_down,
    read_homes,
)

_BLOCK_HOMES = 5000  # with unknown facts; each is copied up to twelve times


class ThinEvidenceRegressor(MetaRegressor):
    """Let a model of log price value homes with few facts, or in places without sales.

    A model fitted on complete sales does not know what to make of a blank, and says
    something confident and wrong. This gives about what it would say if it had been
    fitted on only the known columns, with no refit. Each home is completed several
    times with the facts of like sales, and the predictions are averaged (multiple
    imputation by predictive mean matching). A ridge regression corrects for how those
    sales differ from the home. A blank that like sales have too is left as it is.

    Far from every sale, the place fades to unknown. Where the sales are in a few
    buildings, a home in another is mostly valued by a GAM with an effect for each.
    Every other home gets exactly the regressor's prediction.

    Parameters
    ----------
    regressor : estimator, default=None
        Predicts log price from the table, which it gets as a pandas frame. None means
        a :class:`~skhousing.GAMRegressor` of the features and the coordinates.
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
    regressor_ : estimator
        The fitted regressor.
    imputer_ : FactImputer
        Holds the latest 60,000 sales, and completes homes from them.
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
    HousePriceRegressor : This around the blend, inside a price index.

    References
    ----------
    Little, R. J. A. (1988). Missing-data adjustments in large surveys. Journal of
    Business and Economic Statistics, 6(3), 287-296.

    Examples
    --------
    >>> import numpy as np
    >>> from skhousing import ThinEvidenceRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> X, y = make_house_sales(1000, random_state=0)
    >>> model = ThinEvidenceRegressor().fit(X, np.log(y))
    >>> homes = X[:2].assign(area=np.nan, bedrooms=[2, 6], latitude=52, longitude=-7)
    >>> small, large = np.exp(model.predict(homes.assign(property_id=None)))
    >>> bool(large > 1.3 * small)
    True
    """

    def __init__(
        self,
        regressor: BaseEstimator | None = None,
        *,
        date_column: Any = "auto",
        coordinate_columns: Any = "auto",
        coordinate_units: str = "auto",
        id_column: Any = "auto",
        address_columns: Any = "auto",
        text_columns: Any = "auto",
        categorical_features: Any = "auto",
        schema: Schema | None = None,
    ) -> None:
        self.regressor = regressor
        self.date_column = date_column
        self.coordinate_columns = coordinate_columns
        self.coordinate_units = coordinate_units
        self.id_column = id_column
        self.address_columns = address_columns
        self.text_columns = text_columns
        self.categorical_features = categorical_features
        self.schema = schema

    def _default_regressor(self) -> BaseEstimator:
        return accept_weights(GAMRegressor())

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        **fit_params: Any,
    ) -> Self:
        """Fit the regressor, and keep the sales.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,)
            Their log prices.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts a row twice. It is passed to the regressor.
        **fit_params : dict
            Passed to the regressor's ``fit``.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        table = fit_schema(self, X, sample_weight)
        schema, y = self.schema_, check_target(y, len(table))
        weights = check_weights(sample_weight, len(table))
        params, _ = self._route(None if sample_weight is None else weights, fit_params)
        regressor = hand_down(schema, self._get_regressor())
        if self.regressor is None:
            regressor.set_params(schema=schema)
        self.regressor_ = regressor.fit(table, y, **params)

        directions = _find_directions(self.regressor_, schema)
        found = (getattr(p, "gazetteer_", None) for p in fitted_parts(self.regressor_))
        gazetteer = next((one for one in found if isinstance(one, Gazetteer)), None)
        self.imputer_ = FactImputer(table, schema, y, weights, directions, gazetteer)
        if not weights.all():
            table, y, weights = table[weights > 0], y[weights > 0], weights[weights > 0]
        self._cluster_model, self._extent = None, None
        if clusters := Clusters.find(table, schema):
            self._cluster_model = ClusterModel(clusters, table, y, weights, directions)
        points = schema.points(table)
        if (placed := ~np.isnan(points[:, 0])).any():
            self._extent = MarketExtent(points[placed])
        return self

    def _fading(self, table: pd.DataFrame) -> np.ndarray:
        if self._extent is None:
            return np.zeros(len(table))
        return self._extent.fading(self.schema_.points(table))

    def _are_ordinary(self, table: pd.DataFrame, unknown: pd.DataFrame) -> bool:
        """Return whether the regressor can value all these homes by itself."""
        marks = unknown.to_numpy(), self._fading(table), self._new_shares(table)
        return not any(one.any() for one in marks)

    def _cases(
        self, table: pd.DataFrame, unknown: pd.DataFrame
    ) -> Iterator[tuple[np.ndarray, np.ndarray, pd.DataFrame, pd.DataFrame | None]]:
        """Yield some homes' positions, shares, rows and unknown facts, if any.

        A home's shares add up to 1. One whose place is fading is yielded twice: as it
        is, and with its place unknown.
        """
        fading, lacking = self._fading(table), unknown.to_numpy().any(axis=1)

        def select(frame: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
            return frame.iloc[rows].reset_index(drop=True)

        if len(rows := np.flatnonzero(~lacking & (fading < 1))):
            yield rows, 1 - fading[rows], select(table, rows), None
        nowhere = unknown.assign(**dict.fromkeys(self.schema_.place_columns, True))
        for shares, marks in ((1 - fading) * lacking, unknown), (fading, nowhere):
            chosen = np.flatnonzero(shares)
            for start in range(0, len(chosen), _BLOCK_HOMES):
                rows = chosen[start : start + _BLOCK_HOMES]
                yield rows, shares[rows], select(table, rows), select(marks, rows)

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
        table = read_homes(self, X)
        unknown = self.imputer_.find_unknown(table)
        if self._are_ordinary(table, unknown):
            return np.ravel(self.regressor_.predict(table))
        return self._predict(table, unknown)[0]

    def predict_with_uncertainty(self, X: TableLike) -> tuple[np.ndarray, pd.DataFrame]:
        """Predict, with what the unknown facts add to the error.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            As from :meth:`predict`.
        uncertainty_features : DataFrame
            The regressor's, ``blank_error``, and the effect of each unknown fact. See
            :class:`skhousing.base.SupportsUncertainty`.
        """
        table = read_homes(self, X)
        unknown = self.imputer_.find_unknown(table)
        if self._are_ordinary(table, unknown):
            y, features = predict_with_uncertainty(self.regressor_, table)
            return y, features.assign(blank_error=0.0)
        y, features = self._predict(table, unknown)
        effects = self.imputer_.effect_spreads(unknown).add_prefix(BLANK_EFFECT)
        return y, pd.concat([features, effects], axis=1)

    def _predict(
        self, table: pd.DataFrame, unknown: pd.DataFrame
    ) -> tuple[np.ndarray, pd.DataFrame]:
        parts = []
        for rows, shares, homes, marks in self._cases(table, unknown):
            if marks is None:
                found = self._predict_complete(homes, self._new_shares(homes)).assign(
                    blank_error=0.0
                )
            else:
                found = self._pool(
                    self.imputer_.impute(homes, marks), self._new_shares(homes)
                )
            parts.append(found.mul(shares, axis=0).set_axis(rows))
        found = (
            pd.concat(parts).groupby(level=0).sum(min_count=1).reset_index(drop=True)
        )
        return found.pop("(y)").to_numpy(), found

    def _new_shares(self, table: pd.DataFrame) -> np.ndarray:
        """Return the share in each home's value of the model for new clusters."""
        model = self._cluster_model
        return np.zeros(len(table)) if model is None else model.shares(table)

    def _predict_complete(
        self, table: pd.DataFrame, shares: np.ndarray
    ) -> pd.DataFrame:
        """Return the uncertainty features, with the prediction as ``(y)``."""
        y, features = predict_with_uncertainty(self.regressor_, table)
        if (model := self._cluster_model) and shares.any():
            y = y + shares * (model.contributions(table).total() - y)
        return features.assign(**{"(y)": y})

    def _pool(self, imputed: Imputations, shares: np.ndarray) -> pd.DataFrame:
        """Average what :meth:`_predict_complete` gives for each home's copies."""
        copies = self._predict_complete(imputed.table, shares[imputed.homes])
        # The regression knows the mean effect of the borrowed facts better than a few
        # copies do. They are left to tell what it cannot see.
        copies["(y)"] -= imputed.borrowed
        by_home = copies.groupby(imputed.homes)
        found, unseen = by_home.mean(), by_home["(y)"].var().fillna(0).to_numpy()
        found["(y)"] += imputed.expected
        return found.assign(blank_error=np.sqrt(imputed.variances + unseen))

    def predict_contributions(self, X: TableLike, **kwargs: Any) -> Contributions:
        """Split the predictions by column. A fact that is not known gets nothing.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.
        **kwargs : dict
            Passed to :func:`skhousing.base.predict_contributions`.

        Returns
        -------
        contributions : Contributions
            On the scale of y.
        """
        table, parts = read_homes(self, X), []
        if kwargs.get("background") is not None:
            kwargs["background"] = read_homes(self, kwargs["background"])
        unknown = self.imputer_.find_unknown(table)
        for rows, shares, homes, marks in self._cases(table, unknown):
            if marks is None:
                found = self._explain_complete(homes, self._new_shares(homes), kwargs)
            else:
                found = self._explain_incomplete(homes, marks, kwargs)
            values = found.values.assign(**{"(base)": found.base_value})
            parts.append(values.mul(shares, axis=0).set_axis(rows))
        values = pd.concat(parts).groupby(level=0).sum()
        return Contributions(values.pop("(base)").to_numpy(), values)

    def _explain_complete(
        self, table: pd.DataFrame, shares: np.ndarray, kwargs: dict[str, Any]
    ) -> Contributions:
        found = predict_contributions(self.regressor_, table, **kwargs)
        if (model := self._cluster_model) and shares.any():
            return found * (1 - shares) + model.contributions(table) * shares
        return found

    def _explain_incomplete(
        self, table: pd.DataFrame, unknown: pd.DataFrame, kwargs: dict[str, Any]
    ) -> Contributions:
        imputed, shares = self.imputer_.impute(table, unknown), self._new_shares(table)
        first = np.searchsorted(imputed.homes, np.arange(len(table)))
        likeliest = imputed.table.iloc[first].reset_index(drop=True)
        return credit_known_facts(
            self._explain_complete(likeliest, shares, kwargs),
            imputed.stand_ins,
            self._pool(imputed, shares)["(y)"].to_numpy(),
            unknown,
            self.schema_,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = False
        return tags


def _find_directions(model: BaseEstimator, schema: Schema) -> dict[str, int]:
    """Collect the monotonic constraints of a model's parts on the table's columns."""
    found: dict[str, int] = {}
    for part in fitted_parts(model):
        given = getattr(part, "monotonic_cst_", getattr(part, "monotonic_cst", None))
        if isinstance(given, dict):
            found |= {
                name: one for name, one in given.items() if name in schema.columns
            }
    return {name: int(direction) for name, direction in found.items() if direction}
