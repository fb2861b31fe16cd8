"""Features from descriptions, and from lists of features in one cell."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skhousing._utils.frames import TableLike, as_table, has_names
from skhousing.linear_model import BaseEffectsEncoder, SparseTerm
from skhousing.preprocessing._phrases import TextTerms, list_phrases
from skhousing.schema import Schema, hash_ids, read_homes


class DescriptionEncoder(BaseEffectsEncoder):
    """Replace free text by what its words add to the price, and by its quantities.

    A listing says what no column does: "needs work", "lake view". Each word, and each
    pair of neighbouring words, gets a shrunken effect. A list such as "Pool; Garage" is
    read in the same way. Listings quote their price, so amounts of money are ignored.

    A column ``notes`` becomes ``notes_effect``, on the scale of y, for which log prices
    work best. A quantity that many texts give, such as "1,250 sq ft" or "3 beds", also
    becomes a column, such as ``notes_ft²`` or ``notes_bed``, with NaN where it is not
    given.

    A sale's own price never enters its encoding, as :meth:`fit_transform` is
    cross-fitted.

    Parameters
    ----------
    text_columns : "auto", str, int, list of them, or None, default="auto"
        The descriptions and lists. Only the first 5,000 characters of a cell are read.
    address_columns : "auto", str, int, list of them, or None, default="auto"
        Any address, which is passed on as it is.
    date_column, coordinate_columns, coordinate_units, id_column : default="auto"
        The columns' roles, as for :func:`~skhousing.schema.infer_schema`.
    categorical_features : "auto" or list of str or int, default="auto"
        Further columns to treat as categories, such as codes stored as numbers.
    schema : Schema, default=None
        The kinds and roles, if already decided. The parameters above overrule it.

    Attributes
    ----------
    effects_ : ShrunkenEffects
        The effects of the phrases and the quantities.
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
    skhousing.inspection.explain_phrases : The phrases that counted most for each home.
    RandomEffectsRegressor : The model of the effects.

    References
    ----------
    Nowak, A. and Smith, P. (2017). Textual analysis in real estate. Journal of Applied
    Econometrics, 32(4), 896-918.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhousing import DescriptionEncoder
    >>> states = ["Sea view", "Damp"]
    >>> notes = [f"{state}, {n} beds" for state in states for n in range(9)]
    >>> y = [0.2] * 9 + [-0.2] * 9
    >>> encoder = DescriptionEncoder("notes").fit(pd.DataFrame({"notes": notes}), y)
    >>> encoder.transform(pd.DataFrame({"notes": ["3 beds; damp. $99,000"]})).round(1)
       notes_effect  notes_bed
    0          -0.2        3.0
    """

    role = "text"

    def __init__(
        self,
        text_columns: Any = "auto",
        *,
        address_columns: Any = "auto",
        date_column: Any = "auto",
        coordinate_columns: Any = "auto",
        coordinate_units: str = "auto",
        id_column: Any = "auto",
        categorical_features: Any = "auto",
        schema: Schema | None = None,
    ) -> None:
        self.text_columns = text_columns
        self.address_columns = address_columns
        self.date_column = date_column
        self.coordinate_columns = coordinate_columns
        self.coordinate_units = coordinate_units
        self.id_column = id_column
        self.categorical_features = categorical_features
        self.schema = schema

    def learn_terms(self, table: pd.DataFrame, weights: np.ndarray) -> dict[str, str]:
        """Find the quantities that the texts give, and name each output's column."""
        self._texts = [
            TextTerms(table[name], f"{name}_effect")
            for name in self.schema_.with_role(self.role)
        ]
        return {
            f"{text.name}_{part}": text.name
            for text in self._texts
            for part in ["effect", *text.units]
        }

    def describe(
        self, table: pd.DataFrame
    ) -> tuple[dict[str, SparseTerm], np.ndarray, dict[str, np.ndarray]]:
        """Return some rows' terms, the keys of their homes, and their quantities."""
        terms: dict[str, SparseTerm] = {}
        outputs: dict[str, np.ndarray] = {}
        for text in self._texts:
            own_terms, quantities = text.read(table)
            terms |= own_terms
            outputs |= {f"{text.name}_{u}": values for u, values in quantities.items()}
        return terms, hash_ids(table, self.schema_), outputs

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
        check_is_fitted(self)
        # Only the texts are needed, so earlier steps of a pipeline need not be run.
        names, table = self.schema_.with_role(self.role), as_table(X)
        if not (has_names(X) and set(names) <= set(table)):
            table = read_homes(self, X)
        return list_phrases(self._texts, table, self.effects_)
