"""Location from addresses, without coordinates."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.keys import hash_text, mix, within
from skhousing.linear_model import BaseEffectsEncoder, SparseTerm
from skhousing.schema import Addresses, Area, Gazetteer, Schema, hash_ids

#: The outputs of :func:`address_terms`, which add up to the effect of an address.
AREA_EFFECT, STREET_EFFECT = "address_area", "address_street"
# Stretches of a street, in house numbers: a few doors, and a city block.
_STRETCHES = (10, 100)
_RUN = 4  # letters


def address_terms(addresses: Addresses) -> dict[str, SparseTerm]:
    """Make a term for each way in which addresses can be near each other.

    Parameters
    ----------
    addresses : Addresses
        From :meth:`skhousing.schema.Gazetteer.locate`.

    Returns
    -------
    terms : dict of {str: SparseTerm}
        The street and what lies in it have the output ``"address_street"``, and the
        wider areas and single words ``"address_area"``.
    """
    if not addresses.areas:
        return {}
    # The areas within one text are better told by its words, which need no order.
    areas = {name: one for name, one in addresses.areas.items() if not one.is_partial}
    terms = {name: SparseTerm.of(one.keys, AREA_EFFECT) for name, one in areas.items()}
    terms["(street)"] = SparseTerm.of(addresses.street, STREET_EFFECT)
    numbered = ~np.isnan(addresses.number)
    numbers = np.nan_to_num(addresses.number)
    for length in _STRETCHES:
        stretches = within(addresses.street, (1 + numbers // length) * numbered)
        terms[f"(stretch of {length})"] = SparseTerm.of(stretches, STREET_EFFECT)
    # With one home, it would be that home's own history.
    terms["(building)"] = SparseTerm.of(addresses.building, STREET_EFFECT, min_homes=2)

    for column, words in addresses.words.items():
        terms[f"{column} (each word)"] = SparseTerm.of(words, AREA_EFFECT)
        # Around a village, homes without numbers are another kind: they are rural.
        terms[f"{column} (each word, if no number)"] = SparseTerm.of(
            words * ~numbered[:, None], AREA_EFFECT, min_homes=2
        )
        # A pair tells the Main Street of one town from that of the next, wherever the
        # two words stand. A long address has many, which share one effect.
        first, second = (words[:, side] for side in np.triu_indices(words.shape[1], 1))
        pairs = mix(np.minimum(first, second), np.maximum(first, second))
        of_pairs = SparseTerm.of(pairs * (second != 0), AREA_EFFECT, min_homes=2)
        terms[f"{column} (pairs of words)"] = of_pairs.normalized()
        if column in areas:
            terms[f"{column} (parts of words)"] = _parts_of_words(areas[column])
    return terms


def _parts_of_words(area: Area) -> SparseTerm:
    """Make a term of runs of letters, most of which survive a misspelling."""
    rows = pd.DataFrame({"row": np.arange(len(area.codes)), "label": area.codes})
    words = pd.Series(area.labels).str.split().explode().dropna()
    codes, vocabulary = pd.factorize(words)
    runs = [
        (code, word[start : start + _RUN])
        for code, word in enumerate(vocabulary.tolist())
        for start in range(len(word) - _RUN + 1)
    ]
    of_words = pd.DataFrame(
        {
            "word": np.array([code for code, _ in runs], dtype=int),
            "key": hash_text(run for _, run in runs),
        }
    )
    of_labels = pd.DataFrame({"label": words.index, "word": codes}).merge(of_words)
    found = rows.merge(of_labels[["label", "key"]].drop_duplicates())
    return SparseTerm.of_pairs(found["row"], found["key"], AREA_EFFECT, 2).normalized()


class AddressEncoder(BaseEffectsEncoder):
    """Replace an address by what its place adds to the price, without a map.

    From one column or several, it finds nested areas: the county, town, postcode
    prefixes, estate, street, stretch of street and building. Each gets an effect on top
    of those around it, which is shrunk the more, the fewer sales it has. So an unseen
    address gets the level of the finest area that is known. Case, punctuation, word
    order and abbreviations hardly matter, and there are no rules for one country.

    ``address_area`` is the effect of the wider areas, and ``address_street`` what the
    street and building add to it. Both are on the scale of y, for which log prices work
    best.

    A sale's own price never enters its encoding, as :meth:`fit_transform` is
    cross-fitted.

    Parameters
    ----------
    address_columns : "auto", str, int, list of them, or None, default="auto"
        The address, in one column or in parts such as the street, town and postcode.
    text_columns : "auto", str, int, list of them, or None, default="auto"
        Any descriptions, which are passed on as they are.
    date_column, coordinate_columns, coordinate_units, id_column : default="auto"
        The columns' roles, as for :func:`~skhousing.schema.infer_schema`.
    categorical_features : "auto" or list of str or int, default="auto"
        Further columns to treat as categories, such as codes stored as numbers.
    schema : Schema, default=None
        The kinds and roles, if already decided. The parameters above overrule it.

    Attributes
    ----------
    gazetteer_ : Gazetteer
        Reads the addresses.
    effects_ : ShrunkenEffects
        Their effects. ``effects_.model.variances_`` says how much each kind of area
        matters.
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
    NearbySalesEncoder : Location from coordinates.
    RandomEffectsRegressor : The model of the effects.

    References
    ----------
    Goodman, A. C. and Thibodeau, T. G. (1998). Housing market segmentation. Journal of
    Housing Economics, 7(2), 121-143.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from skhousing import AddressEncoder
    >>> streets = {"Oak Road, Bray": 0.3, "Elm Way, Bray": 0.1, "Ash Lane, Trim": -0.4}
    >>> addresses = [f"{number} {street}" for street in streets for number in range(30)]
    >>> y = np.repeat(list(streets.values()), 30)
    >>> encoder = AddressEncoder().fit(pd.DataFrame({"address": addresses}), y)
    >>> homes = pd.DataFrame({"address": ["BRAY, OAK RD 77", "5 Ash Ln. Trim"]})
    >>> encoder.transform(homes).sum(axis=1).round(1).tolist()
    [0.3, -0.4]
    """

    role = "address"

    def __init__(
        self,
        address_columns: Any = "auto",
        *,
        text_columns: Any = "auto",
        date_column: Any = "auto",
        coordinate_columns: Any = "auto",
        coordinate_units: str = "auto",
        id_column: Any = "auto",
        categorical_features: Any = "auto",
        schema: Schema | None = None,
    ) -> None:
        self.address_columns = address_columns
        self.text_columns = text_columns
        self.date_column = date_column
        self.coordinate_columns = coordinate_columns
        self.coordinate_units = coordinate_units
        self.id_column = id_column
        self.categorical_features = categorical_features
        self.schema = schema

    def learn_terms(self, table: pd.DataFrame, weights: np.ndarray) -> dict[str, str]:
        """Learn how the addresses nest, and name the column that gets the credit."""
        if not (columns := self.schema_.with_role(self.role)):
            warnings.warn(
                "AddressEncoder found no address, so its features are constant. Name "
                "the columns with address_columns.",
                UserWarning,
                stacklevel=4,
            )
        self.gazetteer_ = Gazetteer(self.schema_)
        self.gazetteer_.fit_locate(table, weights)
        outputs = AREA_EFFECT, STREET_EFFECT
        return {name: columns[0] if columns else name for name in outputs}

    def describe(
        self, table: pd.DataFrame
    ) -> tuple[dict[str, SparseTerm], np.ndarray, dict[str, np.ndarray]]:
        """Return some rows' terms, and the keys of their homes."""
        addresses, ids = self.gazetteer_.locate(table), hash_ids(table, self.schema_)
        return address_terms(addresses), np.where(ids != 0, ids, addresses.home), {}
