"""Log price as the sum of a home's features and its location."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import lsq_linear
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_scalar

from skhousing._utils.columns import read_directions
from skhousing._utils.frames import RawTableMixin, TableLike, in_blocks, index_of
from skhousing._utils.stats import (
    huber_weights,
    unit_weight,
    weighted_quantile,
    weighted_std,
    winsorize,
)
from skhousing._utils.validation import check_target, check_weights, is_auto
from skhousing.base import Contributions
from skhousing.gam import GAMRegressor, discount_outliers
from skhousing.linear_model import WideColumns
from skhousing.preprocessing import list_phrases
from skhousing.schema import Addresses, Gazetteer, Schema, fit_schema, read_homes
from skhousing.spatial import NearbySalesEncoder, Neighbors
from skhousing.valuation._decomposition import Decomposition
from skhousing.valuation._sparse import SparseEffects, SparseModel

# Residuals are clipped before kriging, so that a mistaken price spoils no neighbour's.
_CLIP_SD = 3.0
# Registers give each flat of a portfolio the whole price. A low threshold keeps such
# clusters of mistakes from passing for dear streets.
_SPARSE_HUBER_SD = 2.0
# Further columns add little to likeness, and each slows the kriging.
_MAX_LIKENESS_COLUMNS = 12
# Among many sales, fewer neighbours validated as well, and take a quarter less time.
_NEIGHBORS, _FEWER_NEIGHBORS, _MANY_SALES = 35, 30, 5000


class AdditiveRegressor(RawTableMixin, RegressorMixin, BaseEstimator):
    """Fit log price as a sum of a home's features and its location.

    It is smooth, needs few sales, and can be read term by term. A GAM gives each
    feature a curve, with outliers discounted. From its residuals, one sparse model
    learns the address, the texts and the categories with many levels, as
    :class:`~skhousing.AddressEncoder` and :class:`~skhousing.DescriptionEncoder` do.
    Where there are coordinates, the residuals are also kriged (averaged over nearby,
    similar sales). The GAM is then fitted again on log price less all these, which is
    one round of backfitting.

    It has no term for the date. Give it prices with the market taken out, as in
    ``MarketIndexRegressor(LogTargetRegressor(AdditiveRegressor()))``.

    Parameters
    ----------
    n_neighbors : int or "auto", default="auto"
        Number of nearby sales for each home. 0 uses none. "auto" is 35, or 30 from
        5,000 sales.
    monotonic_cst : dict of {str or int: int} or array-like, default=None
        1 makes the prediction rise with a column, and -1 fall, exactly.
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
    gam_ : GAMRegressor
        The curves of the features and the coordinates.
    nearby_ : NearbySalesEncoder or None
        Finds and weighs the nearby sales. It was fitted on the first GAM's residuals.
    wide_columns_ : WideColumns
        Which features the sparse model has, in place of the GAM or beside it.
    gazetteer_ : Gazetteer
        Reads the addresses, and fills in blank coordinates from them.
    residuals_ : ndarray of shape (n_samples,)
        The training rows' residuals from ``gam_`` and the texts, clipped, for kriging.
    monotonic_cst_ : dict of {str: int}
        The constrained columns, by name.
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
    BlendRegressor : This model, refined by boosted trees.

    References
    ----------
    Kammann, E. E. and Wand, M. P. (2003). Geoadditive models. Journal of the Royal
    Statistical Society C, 52(1), 1-18.

    Examples
    --------
    >>> import numpy as np
    >>> from skhousing import AdditiveRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> X, y = make_house_sales(500, random_state=0)
    >>> model = AdditiveRegressor().fit(X, np.log(y))
    >>> model.predict_terms(X).std().idxmax()
    'area'
    """

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        *,
        monotonic_cst: Any = None,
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
        self.n_neighbors = n_neighbors
        self.monotonic_cst = monotonic_cst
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
        """Fit the features and the location.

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
        self.fit_decompose(X, y, sample_weight)
        return self

    def fit_decompose(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Decomposition:
        """Fit, and decompose the training rows without searching for neighbours again.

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
        decomposition : Decomposition
            As from :meth:`decompose`.
        """
        if not is_auto(self.n_neighbors):
            check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=0)
        table = fit_schema(self, X, sample_weight)
        y = check_target(y, len(table))
        weights = check_weights(sample_weight, len(table))
        schema = self.schema_
        kinds = {name: schema.columns[name].kind for name in schema.features}
        self.monotonic_cst_ = read_directions(self.monotonic_cst, list(table), kinds)

        used = weights > 0
        self.gazetteer_ = Gazetteer(schema)
        addresses = self.gazetteer_.fit_locate(table, weights)
        table = self.gazetteer_.standardize(table, addresses)
        sales, constrained = table[used], tuple(self.monotonic_cst_)
        wide = self.wide_columns_ = WideColumns(
            sales, schema, y[used], weights[used], keep=constrained
        )

        gam = GAMRegressor(monotonic_cst=self.monotonic_cst_, schema=wide.narrow)
        first = clone(gam).fit(table, y, discount_outliers(gam, table, y, weights))
        residuals = y - first.predict(table)

        wide.add_codes(
            sales, winsorize(residuals, weights, _CLIP_SD)[used], weights[used]
        )
        free = [name for name in schema.features if name not in constrained]
        self._sparse = SparseModel(sales, schema, wide, first, free, weights[used])
        robust = huber_weights(residuals, weights, _SPARSE_HUBER_SD)
        sparse = self._sparse.cross_fit(table, addresses, residuals, robust)

        self.nearby_, neighbors, kriged = None, None, np.zeros(len(y))
        if schema.coordinate_columns and self.n_neighbors:
            clipped = winsorize(residuals - self._of_texts(sparse), weights, _CLIP_SD)
            self.nearby_ = self._make_nearby(first, table, weights)
            neighbors = self.nearby_.fit(table, clipped, weights).neighbors(table)
            kriged = neighbors.krige(clipped)
            self._usual_variance = weighted_quantile(neighbors.variances, weights, 0.5)
        self._weigh_evidence(kriged, sparse, residuals, weights)

        rest = self._nearby_share * kriged + sum(self._scale(sparse).values())
        self.gam_ = gam.fit(table, y - rest, huber_weights(residuals - rest, weights))
        residuals = y - gam.predict(table) - self._of_texts(sparse)
        self.residuals_ = winsorize(residuals, weights, _CLIP_SD)
        return self._decompose(table, addresses, sparse, neighbors)

    def _of_texts(self, sparse: SparseEffects) -> np.ndarray | float:
        return sum(sparse.effects[name] for name in self.schema_.with_role("text"))

    def _weigh_evidence(
        self,
        kriged: np.ndarray,
        sparse: SparseEffects,
        residuals: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        """Share the location between nearby sales and the effects that also tell it.

        Fitted one after the other, each would pass a sale's own price back to it
        through its neighbours' residuals. So both are fitted to the same residuals, and
        stacked.
        """
        self._nearby_share, self._shares = 1.0, {}
        rivals = [n for n in sparse.effects if n not in self.schema_.with_role("text")]
        if kriged.any() and rivals:
            columns = np.column_stack([kriged, *(sparse.effects[n] for n in rivals)])
            target = winsorize(residuals - self._of_texts(sparse), weights, _CLIP_SD)
            roots = np.sqrt(weights)
            shares = lsq_linear(
                columns * roots[:, None], target * roots, (0, 1), "bvls"
            ).x
            self._nearby_share = shares[0]
            self._shares = dict(zip(rivals, shares[1:], strict=True))

    def _scale(self, sparse: SparseEffects) -> dict[str, np.ndarray]:
        return {n: self._shares.get(n, 1) * one for n, one in sparse.effects.items()}

    def _make_nearby(
        self, gam: GAMRegressor, table: pd.DataFrame, weights: np.ndarray
    ) -> NearbySalesEncoder:
        """Compare homes by the GAM's terms for the features that matter most."""
        # Neighbours that changed with a constrained column could undo its direction.
        free = [
            name for name in gam.schema_.features if name not in self.monotonic_cst_
        ]
        terms = gam.predict_terms(table, free)
        spreads = {name: weighted_std(terms[name].to_numpy(), weights) for name in free}
        largest = pd.Series(spreads, dtype=float).nlargest(_MAX_LIKENESS_COLUMNS)
        n_neighbors: Any = self.n_neighbors
        if is_auto(n_neighbors):
            is_dense = weights.sum() / unit_weight(weights) >= _MANY_SALES
            n_neighbors = _FEWER_NEIGHBORS if is_dense else _NEIGHBORS
        return NearbySalesEncoder(
            n_neighbors,
            likeness_columns=largest.to_dict(),
            likeness_model=FrozenEstimator(gam),
            n_jobs=self.n_jobs,
            schema=self.schema_,
        )

    def decompose(self, X: TableLike) -> Decomposition:
        """Predict, and keep the terms and neighbours for another model to build on.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        decomposition : Decomposition
            The predictions and their pieces.
        """
        table, addresses, sparse = self._read(X)
        neighbors = None if self.nearby_ is None else self.nearby_.neighbors(table)
        return self._decompose(table, addresses, sparse, neighbors)

    def _read(self, X: TableLike) -> tuple[pd.DataFrame, Addresses, SparseEffects]:
        table = read_homes(self, X)
        addresses = self.gazetteer_.locate(table)
        table = self.gazetteer_.standardize(table, addresses)
        return table, addresses, self._sparse.predict(table, addresses)

    def _terms(self, table: pd.DataFrame, sparse: SparseEffects) -> pd.DataFrame:
        columns = self.schema_.features + self.schema_.with_role(
            "north", "east", "text"
        )
        terms = self.gam_.predict_terms(table, columns)
        scaled = self._scale(sparse)
        return terms.assign(**{n: terms[n] + scaled[n] for n in columns if n in scaled})

    def _decompose(
        self,
        table: pd.DataFrame,
        addresses: Addresses,
        sparse: SparseEffects,
        neighbors: Neighbors | None,
    ) -> Decomposition:
        terms, kriged = self._terms(table, sparse), np.zeros(len(table))
        if neighbors is not None:
            kriged += self._nearby_share * neighbors.krige(self.residuals_)
        location = sum(
            (e for n, e in self._scale(sparse).items() if n not in terms), kriged
        )
        # Summed a column at a time, a row's total does not depend on its batch.
        total = sum(terms.to_numpy().T, np.full(len(table), self.gam_.intercept_))
        return Decomposition(
            total + location,
            terms,
            location,
            kriged,
            neighbors,
            table,
            addresses,
            **vars(sparse),
        )

    def _decompose_blocks(self, X: TableLike) -> Iterator[Decomposition]:
        return map(self.decompose, in_blocks(read_homes(self, X)))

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
        return np.concatenate([part.prediction for part in self._decompose_blocks(X)])

    def predict_terms(self, X: TableLike) -> pd.DataFrame:
        """Give the effect of each feature, text and coordinate.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        terms : DataFrame
            Each averages zero over the training rows. The nearby sales, and the
            finer parts of the address, are not in them.
        """
        table, _, sparse = self._read(X)
        terms = self._terms(table, sparse)
        return terms if index_of(X) is None else terms.set_axis(index_of(X))

    def predict_phrases(self, X: TableLike) -> pd.DataFrame:
        """Give the effect of each phrase in some homes' texts.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        phrases : DataFrame
            See :class:`skhousing.base.SupportsPhrases`.
        """
        table = read_homes(self, X)
        return list_phrases(self._sparse.texts, table, self._sparse.effects)

    def predict_contributions(self, X: TableLike, **kwargs: Any) -> Contributions:
        """Split the predictions by column. The location goes to its first column.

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
        blocks = []
        for part in self._decompose_blocks(X):
            for name in self.schema_.place_columns[:1]:
                part.terms[name] = part.terms.get(name, 0) + part.location
            blocks.append(part.terms)
        return Contributions(self.gam_.intercept_, pd.concat(blocks))

    def predict_with_uncertainty(self, X: TableLike) -> tuple[np.ndarray, pd.DataFrame]:
        """Predict, with what the nearby sales leave uncertain.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            As from :meth:`predict`.
        uncertainty_features : DataFrame
            With coordinates, ``kriging_variance`` over the usual one, and the
            ``residual_spread`` among the nearby sales.
        """
        blocks = []
        for part in self._decompose_blocks(X):
            columns = {"y": part.prediction}
            if part.neighbors is not None:
                columns["kriging_variance"] = (
                    part.neighbors.variances / self._usual_variance
                )
                columns["residual_spread"] = part.neighbors.spread(self.residuals_)
            blocks.append(pd.DataFrame(columns))
        features = pd.concat(blocks, ignore_index=True)
        return features.pop("y").to_numpy(), features
