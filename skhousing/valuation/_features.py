"""The trees' features: the columns, and what a valuer would work out from them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skhousing._utils.columns import to_float32, to_floats, to_numbers
from skhousing._utils.frames import (
    RawTableMixin,
    TableLike,
    input_names,
    replace_columns,
)
from skhousing._utils.stats import unit_weight, weighted_std
from skhousing._utils.validation import check_target, check_weights
from skhousing.base import Contributions
from skhousing.schema import (
    Schema,
    fit_schema,
    hand_down,
    last_sale_year,
    levels,
    quantities,
    read_homes,
)
from skhousing.valuation._additive import AdditiveRegressor
from skhousing.valuation._decomposition import Decomposition
from skhousing.valuation._neighborhood import NeighborhoodFeatures

#: The output that holds the additive model's prediction.
ADDITIVE_PREDICTION = "additive__prediction"

# A rarer level's effect is mostly its own rows' prices, which the trees would learn.
_MIN_LEVEL_COUNT = 5
_MAX_RATIO_COLUMNS = 5  # which make ten ratios
# A sum whose square is under this share of its variance is near zero because its terms
# cancel. See _share_out.
_CANCELLING = 0.05


class _Output(NamedTuple):
    """One output column, and the share of its effect that is due to each input."""

    name: tuple[str, ...]
    values: np.ndarray
    sources: dict[str, float]
    direction: int = 0


class TreeFeatureEncoder(RawTableMixin, TransformerMixin, BaseEstimator):
    """Turn a raw table into the numbers from which trees learn prices best.

    Trees split on one column at a time, so they find a ratio, a diagonal boundary or a
    neighbourhood's level only slowly. This works such things out for them, with the
    help of an :class:`~skhousing.AdditiveRegressor`. Each output's name starts with its
    group:

    ============ =======================================================================
    ``feature``  each number and date, and each category as the effect of its level
    ``effect``   the shrunken effect of each text, wide category and column of codes
    ``quantity`` the numbers inside each text
    ``ratio``    the ratios between the five sizes that matter most
    ``additive`` ``quality`` (the sum of the numeric features' effects), and the
                 ``prediction``
    ``date``     the time of sale, in years
    ``age``      the years from each year of building or renovation to the sale
    ``place``    metres north and east, and along both diagonals
    ``nearby``   the nearby sales' residuals, site values, quality and distances
    ``address``  the effects of the address, its number, and the sales in its areas
    ``street``   the earlier sales in the street
    ``history``  the home's own earlier sales, found by its id or else its address
    ============ =======================================================================

    No sale is its own neighbour, so the training rows can be transformed as they are.

    Parameters
    ----------
    additive : AdditiveRegressor, default=None
        None means one with the defaults.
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
    additive_ : AdditiveRegressor
        The fitted additive model.
    monotonic_cst_ : dict of {str: int}
        The outputs that trees must be monotone in, to keep that model's constraints.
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
    BlendRegressor : Boosted trees on these features.

    Examples
    --------
    >>> import numpy as np
    >>> from skhousing import TreeFeatureEncoder
    >>> from skhousing.datasets import make_house_sales
    >>> X, y = make_house_sales(500, random_state=0)
    >>> features = TreeFeatureEncoder().fit_transform(X, np.log(y))
    >>> list(features.filter(like="year_built"))
    ['feature__year_built', 'age__year_built']
    """

    def __init__(
        self,
        additive: AdditiveRegressor | None = None,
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
        self.additive = additive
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
        """Fit the additive model, and choose the features.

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
        self.fit_transform(X, y, sample_weight)
        return self

    def fit_transform(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> TableLike:
        """Fit, and transform the sales without searching for their neighbours again.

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
        X_new : ndarray or DataFrame of shape (n_samples, n_outputs)
            As from :meth:`transform`.
        """
        table = fit_schema(self, X, sample_weight)
        y = check_target(y, len(table))
        weights = check_weights(sample_weight, len(table))
        additive = AdditiveRegressor() if self.additive is None else self.additive
        if not hasattr(additive, "fit_decompose"):
            raise TypeError(
                f"additive must be an AdditiveRegressor, got {additive!r}. To have the "
                "trees correct another model, give it to BlendRegressor as baseline."
            )
        self.additive_ = hand_down(self.schema_, additive)
        parts = self.additive_.fit_decompose(table, y, weights)
        self._choose_columns(parts.table, parts.terms, weights)
        qualities = self._quality_terms(parts.terms).sum(axis=1)
        self._quality_variance = weighted_std(qualities, weights) ** 2
        self._neighborhood = NeighborhoodFeatures(
            self.additive_, parts, y, weights, qualities
        )

        outputs = list(self._outputs(parts))
        self._names = [output.name for output in outputs]
        self._sources = {"__".join(one.name): one.sources for one in outputs}
        self.monotonic_cst_ = {
            "__".join(one.name): one.direction for one in outputs if one.direction
        }
        if self.monotonic_cst_:
            self.monotonic_cst_[ADDITIVE_PREDICTION] = 1
        return self._stack(X, outputs, parts)

    def _choose_columns(
        self, table: pd.DataFrame, terms: pd.DataFrame, weights: np.ndarray
    ) -> None:
        schema = self.schema_
        self._common_levels = {}
        # A category without a term in the GAM has its shrunken effect instead.
        wide = self.additive_.wide_columns_
        narrow = wide.narrow.categorical_features
        # Among hundreds of columns of noise, trees would find patterns by chance.
        left_out = set(schema.categorical_features).difference(narrow).union(wide.weak)
        self._features = [name for name in schema.features if name not in left_out]
        own_effects = set(wide.factors).difference(wide.weak)
        self._effects = sorted(own_effects) + schema.with_role("text")
        for name in narrow:
            counts = levels.count_levels(table[name], weights / unit_weight(weights))
            common = [level for level in counts if counts[level] >= _MIN_LEVEL_COUNT]
            self._common_levels[name] = levels.sort_levels(common)

        numbers = {
            name: to_numbers(table[name])
            for name in self._features
            if schema.columns[name].kind == "number"
        }
        # A sum or a ratio of a constrained column could undo its direction.
        self._free = [n for n in numbers if n not in self.additive_.monotonic_cst_]
        importances = {
            # Never quite zero, as a ratio's effect is shared out by them.
            name: weighted_std(terms[name].to_numpy(), weights) + 1e-9
            for name in self._free
            if quantities.is_size(numbers[name], weights)
        }
        largest = pd.Series(importances, dtype=float).nlargest(_MAX_RATIO_COLUMNS)
        self._size_importances = largest.to_dict()

        self._building_years = []
        if schema.date_columns and schema.clock.calendar_years:
            self._building_years = [
                name
                for name, values in numbers.items()
                if quantities.is_building_year(values[weights > 0])
            ]
        # The trees know what an undated row means only if they were shown some.
        years = schema.years(table)
        some_undated = np.isnan(years[weights > 0]).any()
        self._default_year = np.nan if some_undated else last_sale_year(years, weights)

    def _quality_terms(self, terms: pd.DataFrame) -> np.ndarray:
        return terms[self._free].to_numpy(dtype=float)

    def _outputs(self, parts: Decomposition) -> Iterator[_Output]:
        """Yield every output but the prediction.

        Those made from the quality have no fixed sources, as their effect is shared
        among each home's own terms.
        """
        schema, directions = self.schema_, self.additive_.monotonic_cst_
        table = parts.table
        values = {name: self._feature(parts, name) for name in self._features}
        for name, column in values.items():
            yield _Output(("feature", name), column, {name: 1}, directions.get(name, 0))
        for name in self._effects:
            yield _Output(("effect", name), parts.effects[name], {name: 1})
        for (name, unit), column in parts.quantities.items():
            yield _Output(("quantity", name, unit), column, {name: 1})
        for (a, a_weight), (b, b_weight) in combinations(
            self._size_importances.items(), 2
        ):
            ratios = values[a] / np.where(values[b] > 0, values[b], np.nan)
            share = a_weight / (a_weight + b_weight)
            yield _Output(("ratio", a, b), ratios, {a: share, b: 1 - share})
        quality = self._quality_terms(parts.terms).sum(axis=1)
        yield _Output(("additive", "quality"), quality, {})

        years = np.nan_to_num(schema.years(table), nan=self._default_year)
        for name in schema.date_columns[:1]:
            yield _Output(("date", "year"), years, {name: 1})
        for name in self._building_years:
            ages = np.floor(years) - values[name]
            yield _Output(("age", name), ages, {name: 1}, -directions.get(name, 0))

        # Without a place, a home's history can be credited only to its id.
        place = dict.fromkeys([*schema.place_columns, *schema.with_role("id")][:1], 1.0)
        for group, features in self._neighborhood.groups(parts, years):
            for name, column in features.items():
                yield _Output((group, name), column, place)
            if group == "nearby":
                yield _Output(
                    (group, "relative_quality"), quality - features["quality"], {}
                )

    def _feature(self, parts: Decomposition, name: str) -> np.ndarray:
        table = parts.table
        if (common := self._common_levels.get(name)) is None:
            return to_floats(table[name], self.schema_.columns[name].kind)
        is_common = levels.encode_levels(table[name], common) < len(common)
        return parts.terms[name].to_numpy() * is_common

    def _stack(
        self, X: TableLike, outputs: Sequence[_Output], parts: Decomposition
    ) -> TableLike:
        # Trees work in single precision, which also halves the memory.
        matrix = np.empty((len(parts.prediction), len(outputs)), dtype=np.float32)
        for position, output in enumerate(outputs):
            matrix[:, position] = to_float32(output.values)
        features = pd.DataFrame(matrix, columns=list(self._sources), copy=False)
        features[ADDITIVE_PREDICTION] = parts.prediction
        return replace_columns(X, features)

    def transform(self, X: TableLike) -> TableLike:
        """Work out the features.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Homes, or the training sales.

        Returns
        -------
        X_new : ndarray or DataFrame of shape (n_samples, n_outputs)
            Numbers, with NaN where they are not known, in X's kind of container.
        """
        table = read_homes(self, X)
        parts = self.additive_.decompose(table)
        return self._stack(X, list(self._outputs(parts)), parts)

    def trace_contributions(
        self, X: TableLike, contributions: Contributions
    ) -> Contributions:
        """Credit the effects of the outputs to the columns that they come from.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.
        contributions : Contributions
            By output column.

        Returns
        -------
        contributions : Contributions
            By column of X. The place, the nearby sales and the home's history go to the
            first coordinate, or else to the address.
        """
        table = read_homes(self, X)
        effects: dict[str, Any] = defaultdict(float)
        of_quality = np.zeros(len(table))
        for output, column in contributions.values.items():
            effect = column.to_numpy()
            if output == ADDITIVE_PREDICTION:
                terms = self.additive_.predict_contributions(table).values
                shares = _share_out(effect, terms, self._quality_variance)
            elif sources := self._sources.get(output, {output: 1.0}):
                shares = {name: share * effect for name, share in sources.items()}
            else:
                of_quality, shares = of_quality + effect, {}
            for name, share in shares.items():
                effects[name] += share
        terms = self.additive_.predict_terms(table)[self._free]
        for name, share in _share_out(
            of_quality, terms, self._quality_variance
        ).items():
            effects[name] += share
        return Contributions(
            contributions.base_value, pd.DataFrame(effects, table.index)
        )

    def get_feature_names_out(
        self, input_features: Sequence[str] | None = None
    ) -> np.ndarray:
        """Name the output columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Names of the input columns.

        Returns
        -------
        feature_names_out : ndarray of str
            Each is a group and what it holds, such as ``"ratio__area__lot"``.
        """
        check_is_fitted(self)
        given = dict(
            zip(input_names(self), input_names(self, input_features), strict=True)
        )
        names = [
            "__".join([group, *(given.get(part, part) for part in parts)])
            for group, *parts in self._names
        ]
        return np.array([*names, ADDITIVE_PREDICTION], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _share_out(
    effect: np.ndarray, terms: pd.DataFrame, variance: float
) -> dict[str, np.ndarray]:
    """Divide the effect of a sum among its terms, in proportion to each.

    Where the terms nearly cancel, those proportions would be huge. The effect is then
    divided by their absolute sizes instead.
    """
    if terms.empty:
        return {}
    values = terms.to_numpy(dtype=float)
    total, magnitudes = values.sum(axis=1), np.abs(values) + 1e-12
    slope = effect * total / (total**2 + _CANCELLING * variance + 1e-12)
    rest = (effect - slope * total) / magnitudes.sum(axis=1)
    shares = slope[:, None] * values + rest[:, None] * magnitudes
    return dict(zip(terms, shares.T, strict=True))
