"""What a model says of the differences between homes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.frames import TableLike, column_names, has_names, to_container
from skhousing._utils.wrappers import fitted_parts
from skhousing.base import SupportsRestating, SupportsTerms, supports, unwrap
from skhousing.gam import GAMRegressor
from skhousing.schema import Schema, last_sale_year

_SAMPLE_ROWS, _SCALE_ROWS = 10_000, 500
_SURROGATE_SPLINES = 8  # a rough curve is enough to tell like from unlike


class Appraiser:
    """Any model, asked about tables made from the user's cells.

    Parameters
    ----------
    model : estimator
        A fitted regressor of prices.
    schema : Schema
        The schema of its input.
    like : array-like or DataFrame
        An input in the kind of container that the model takes.
    floor : float
        The lowest price. A regressor in currency may go below zero, which has no log.
    """

    def __init__(
        self, model: Any, schema: Schema, like: TableLike, floor: float
    ) -> None:
        self.model, self.schema, self.like, self.floor = model, schema, like, floor

    def log_values(self, cells: pd.DataFrame) -> np.ndarray:
        """Predict log prices."""
        values = self.model.predict(to_container(cells, self.like))
        return np.log(np.ravel(values).astype(float).clip(self.floor))

    def learn_effects(
        self, sales: pd.DataFrame
    ) -> Callable[[pd.DataFrame], pd.DataFrame]:
        """Return a function that gives the features' log effects, the largest first."""
        sample = sales.iloc[:: 1 + len(sales) // _SAMPLE_ROWS]
        predict_terms = self._find_terms(sample) or self._fit_surrogate(sample)
        not_features = self.schema.with_role("id") + self.schema.place_columns
        not_features += self.schema.date_columns
        terms = predict_terms(sample).drop(columns=not_features, errors="ignore")
        ranked = list(terms.std(ddof=0).sort_values(ascending=False).index)
        return lambda cells: predict_terms(cells)[ranked].reset_index(drop=True)

    def _find_terms(self, sample: pd.DataFrame) -> Callable[..., pd.DataFrame] | None:
        """Use the terms of a part of the model that takes the whole table, if any."""
        model, width = self.model, sample.shape[1]
        # Steps that leave the columns as they are named do not hide the terms.
        final, seen = unwrap(model, to_container(sample[:1], self.like))
        passes_through = has_names(seen) and column_names(seen) == list(sample)
        for part in fitted_parts(final if passes_through else model, transformed=False):
            if supports(part, SupportsTerms) and (
                getattr(part, "n_features_in_", width) == width
            ):
                break
        else:
            return None

        def own_terms(cells: pd.DataFrame) -> pd.DataFrame:
            X = to_container(cells, self.like)
            return part.predict_terms(unwrap(model, X)[1] if passes_through else X)

        # They may be in currency or in logs, so they are scaled to the log values.
        few = sample.iloc[:: 1 + len(sample) // _SCALE_ROWS]
        totals = own_terms(few).sum(axis=1).to_numpy()
        totals = totals - totals.mean()
        slope = totals @ self.log_values(few) / (totals @ totals) if totals.any() else 0
        return lambda cells: slope * own_terms(cells)

    def _fit_surrogate(self, sample: pd.DataFrame) -> Callable[..., pd.DataFrame]:
        """Fit a GAM to the model's own log values, and use its terms."""
        unread = self.schema.with_role("id", "text")
        without_id: dict[Any, str] = dict.fromkeys(unread, "drop")
        gam = GAMRegressor(without_id, n_splines=_SURROGATE_SPLINES)
        gam.fit(self.schema.read(sample), self.log_values(sample))
        return lambda cells: gam.predict_terms(self.schema.read(cells))

    def log_adjustments(
        self,
        homes: pd.DataFrame,
        sales: pd.DataFrame,
        pairs: pd.DataFrame,
        home_dates: pd.Series,
        sale_dates: pd.Series,
    ) -> np.ndarray:
        """Move each sale to its home's date, then its place, then its features."""
        schema = self.schema
        home, sale = pairs["home"].to_numpy(), pairs["sale"].to_numpy()

        def each_once(cells: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
            distinct, inverse = np.unique(rows, return_inverse=True)
            return self.log_values(cells.iloc[distinct])[inverse]

        def with_homes(columns: list[str]) -> np.ndarray:
            taken = {name: homes[name].array.take(home) for name in columns}
            moved = sales.iloc[sale].reset_index(drop=True).assign(**taken)
            return self.log_values(moved)

        start = dated = each_once(sales, sale)
        parts = fitted_parts(self.model)
        index = next((p for p in parts if supports(p, SupportsRestating)), None)
        sold_on = sale_dates.iloc[sale]
        if sold_on.notna().any() and index is not None:
            # Each sale moves with its own market, if the index has local ones.
            knows_homes = getattr(index, "schema_", None) == schema and (
                hasattr(index, "local_index")
            )
            local = {"homes": sales.iloc[sale]} if knows_homes else {}
            ones, dates = np.ones(len(sale)), home_dates.iloc[home]
            change = index.restate(ones, sold_on, dates, **local)
            dated = start + np.log(change)
        elif sold_on.notna().any():
            dated = with_homes(schema.date_columns)
        placed = dated
        if schema.place_columns:
            # The id goes with the place, as it links a home to its own earlier sales.
            place = schema.place_columns + schema.with_role("id")
            placed = with_homes(schema.date_columns + place)
        return np.diff([start, dated, placed, each_once(homes, home)], axis=0)


def date_undated(
    homes: pd.DataFrame, sales: pd.DataFrame, sale_years: np.ndarray, schema: Schema
) -> pd.DataFrame:
    """Give the homes that have no date that of the last sale, as it is written."""
    undated = np.isnan(schema.years(schema.read(homes)))
    if np.isnan(sale_years).all() or not undated.any():
        return homes
    last = np.argmax(sale_years == last_sale_year(sale_years))
    filled = {
        name: homes[name].astype(object).mask(undated, sales[name].iloc[last])
        for name in schema.date_columns
    }
    return homes.assign(
        **{name: dates.infer_objects() for name, dates in filled.items()}
    )
