"""Name the homes of a roll, and find those that a user names."""

import warnings
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from skhousing._utils.cells import name_rows
from skhousing._utils.options import option, setting
from skhousing.report._prepared import PreparedSales
from skhousing.schema import find_label_columns, hash_ids, label_homes, to_words
from skhousing.schema.levels import level_names, loose_name
from skhousing.schema.names import plain_name


def label_roll(
    homes: pd.DataFrame, aligned: pd.DataFrame, sales: PreparedSales
) -> pd.DataFrame:
    """Label homes by the sales' id and address or, failing those, by their own."""
    schema = sales.schema
    of_sales = {plain_name(name) for name in [*sales.X, sales.price_column]}
    own = find_label_columns(n for n in homes if plain_name(n) not in of_sales)
    labels = label_homes(aligned, schema)
    lacking = [role for role in ("id", "address") if (labels[role] == "").all()]
    if not (found := {name: own.columns[name] for name in own.with_role(*lacking)}):
        return labels
    kept = schema.drop(schema.with_role("id") if "id" in lacking else []).columns
    table = pd.concat([aligned, homes[list(found)]], axis=1)
    return label_homes(table, replace(schema, columns=kept | found))


def check_ids_linked(
    labels: pd.DataFrame, aligned: pd.DataFrame, sales: PreparedSales, strict: bool
) -> None:
    """Say if the homes seem to have the sales' ids, in a column of another name.

    They are not linked, as two lists that count from 1 would agree by chance.
    """
    schema = sales.schema
    if not (name := schema.id_column) or aligned[name].notna().any():
        return
    ids = hash_ids(pd.DataFrame({name: labels["id"]}), schema)
    if n_shared := np.isin(ids[ids != 0], hash_ids(sales.X, schema)).sum():
        message = (
            f"The homes have no {name!r}, which links a home to its own sales, but "
            f"{n_shared:,} of their ids in another column are among the sales'. Name "
            f"that column {name!r} if they are the same ids, or else remove it."
        )
        if strict:
            raise ValueError(message)
        warnings.warn(message, UserWarning, stacklevel=3)


def find_homes(labels: pd.DataFrame, wanted: Iterable[object]) -> np.ndarray:
    """Return the position of the one home that each id, address or label names."""
    # Each is tried as it is written, and then whatever its case, signs and zeros.
    known_by = [
        labels["id"],
        labels["label"],
        labels["address"],
        labels["address"].str.partition(",")[0],
        [f"row {position + 1}" for position in labels.index],
    ]
    columns = np.array([*known_by, *map(_loosen, known_by)], dtype=object)
    texts, positions = level_names(pd.Series(list(wanted), dtype=object)), []
    if not len(texts):
        raise ValueError(f"{option('select')} names no home. None values them all.")
    for text, key in zip(texts, _loosen(texts), strict=True):
        typed = np.repeat(np.array([text, key], dtype=object), len(known_by))
        matches = (columns == typed[:, None]) & (columns != "")
        rows = np.flatnonzero(matches[matches.any(axis=1).argmax()])
        if not len(rows):
            example = next(filter(None, labels.iloc[0][["id", "address", "label"]]))
            raise ValueError(
                f"No home goes by {text!r}. Give {option('select')} an id or an "
                f"address as the homes have it, such as {example!r}."
            )
        if len(rows) > 1:
            numbers = (labels.index[rows] + 1).tolist()
            raise ValueError(
                f"{len(rows)} homes go by {text!r}, in {name_rows(numbers)}. "
                f"Choose one, as with {setting('select', f'row {numbers[0]}')}."
            )
        positions.append(rows[0])
    return pd.unique(np.array(positions, dtype=int))


def _loosen(texts: Iterable[str]) -> np.ndarray:
    loose = [loose_name(words) or words for words in to_words(texts)]
    return np.array(loose, dtype=object)
