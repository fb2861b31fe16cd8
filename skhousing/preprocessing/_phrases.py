"""The phrases and the quantities in a column of text."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd

from skhousing._utils.columns import as_text
from skhousing._utils.keys import hash_text, mix
from skhousing._utils.memo import parse_each_once, parse_once
from skhousing.linear_model import ShrunkenEffects, SparseTerm
from skhousing.schema import numerals, to_words
from skhousing.schema.units import kind_of

# A word that one home has could only repeat that home's price. Pairs are far more.
_MIN_HOMES = {"words": 2, "pairs of words": 3}
# A phrase counts for less in a long text, but little more in one of only a few words.
# Weighing rare words up, as TF-IDF does, validated worse.
_PADDING = 20
_MAX_CHARACTERS = 5000  # of a text; few listings are half as long
# A quantity gets a column if it is in this share of the texts, and takes a few values.
_MIN_SHARE, _MIN_VALUES, _MAX_QUANTITIES = 0.2, 2, 8
# A number without a known unit could be a price, in any language's thousands or
# millions. So it must be a count: mostly small, and whole or half.
_MAX_COUNT, _MAX_USUAL_COUNT, _USUAL_SHARE = 100, 10, 0.9
_PROBE = 2000  # distinct texts
_N_KNOTS = 6  # of the curve of a quantity


class TextTerms:
    """Turn a column of descriptions, or of lists of features, into sparse terms.

    A word or a pair of neighbouring words counts once in each text. Digits and amounts
    of money are never a part of a phrase. A quantity that many texts give, such as
    "3 beds" or "1,250 sq ft", gets a curve.

    Parameters
    ----------
    column : pandas.Series
        The sales' texts.
    output : str
        The name of the terms' output.

    Attributes
    ----------
    units : list of str
        The units of the quantities, or the words beside them.
    """

    def __init__(self, column: pd.Series, output: str) -> None:
        self.name, self.output = str(column.name), output
        texts = sorted(set(filter(None, parse_once(_distinct, column)[1])))
        texts = texts[:: 1 + len(texts) // _PROBE]
        self._decimal = numerals.find_decimal_mark(texts)
        found = self._find(texts)
        areas = Counter(q.unit for q in chain(*found) if kind_of(q.unit) == "area")
        self._area_unit = max(areas, key=areas.__getitem__, default="")
        read = [self._by_unit(quantities) for quantities in found]
        counts = Counter(chain(*read)).most_common()
        common = [unit for unit, count in counts if count >= _MIN_SHARE * len(texts)]
        table = pd.DataFrame(read, columns=common, dtype=float)
        self.units = [unit for unit in common if _is_usable(table[unit])]
        self.units = self.units[:_MAX_QUANTITIES]
        shares = np.linspace(0, 1, _N_KNOTS)
        self._knots = {
            unit: np.unique(np.nanquantile(np.arcsinh(table[unit]), shares))
            for unit in self.units
        }

    def _find(self, texts: list[str]) -> list[list[numerals.Quantity]]:
        return parse_each_once(_find_quantities, texts, self._decimal)

    def _by_unit(self, quantities: list[numerals.Quantity]) -> dict[str, float]:
        """Return a text's first quantity in each unit, and its second area."""
        found: dict[str, float] = {}
        for quantity in quantities:
            if kind_of(quantity.unit) == "area" and self._area_unit:
                unit = self._area_unit
                name = f"second {unit}" if unit in found else unit
                found.setdefault(name, numerals.convert(quantity, unit))
            elif quantity.unit and abs(quantity.value) <= _MAX_COUNT:
                found.setdefault(quantity.unit, quantity.value)
        return found

    def read(
        self, table: pd.DataFrame
    ) -> tuple[dict[str, SparseTerm], dict[str, np.ndarray]]:
        """Make the terms of some rows, and find their quantities.

        Parameters
        ----------
        table : pandas.DataFrame
            With the column of text.

        Returns
        -------
        terms : dict of {str: SparseTerm}
            Of the words, the pairs of words and the quantities.
        quantities : dict of {str: ndarray}
            By unit, with NaN where a text has none.
        """
        codes, texts = parse_once(_distinct, table[self.name])
        terms = {
            f"{self.name} ({kind})": _make_term(kind, phrases, self.output)
            for kind, phrases in _find_phrases(codes, texts)
        }
        # So that the words do not also have to say that there is any text at all.
        is_blank = np.array([not text for text in texts])[codes]
        terms[f"{self.name} (blank)"] = SparseTerm.of_numbers(is_blank.astype(float))

        read = list(map(self._by_unit, self._find(texts))) if self.units else []
        quantities = {}
        for unit, knots in self._knots.items():
            values = np.array([found.get(unit, np.nan) for found in read])[codes]
            quantities[unit] = values
            scaled = np.arcsinh(values).clip(knots[0], knots[-1])
            bends = [np.interp(scaled, knots, height) for height in np.eye(len(knots))]
            for part, columns in [
                ("slope", scaled - knots.mean()),
                ("bends", np.column_stack([*bends, np.isnan(values)])),
            ]:
                name = f"{self.name} ({unit}, {part})"
                terms[name] = SparseTerm.of_numbers(columns, self.output)
        return terms, quantities


def _is_usable(values: pd.Series) -> bool:
    """Return whether a quantity varies, and is a measure or a count."""
    if values.nunique() < _MIN_VALUES:
        return False
    if kind_of(str(values.name).removeprefix("second ")) in ("area", "duration"):
        return True
    usual = (values % 0.5 == 0) & (values <= _MAX_USUAL_COUNT)
    return usual.sum() >= _USUAL_SHARE * values.count()


def list_phrases(
    texts: list[TextTerms], table: pd.DataFrame, effects: ShrunkenEffects
) -> pd.DataFrame:
    """List the phrases of some rows that have an effect.

    Parameters
    ----------
    texts : list of TextTerms
        One for each column of text.
    table : pandas.DataFrame
        With those columns.
    effects : ShrunkenEffects
        Fitted on their terms.

    Returns
    -------
    phrases : DataFrame
        See :class:`skhousing.base.SupportsPhrases`.
    """
    found = []
    for text in texts:
        for kind, phrases in _find_phrases(*_distinct(table[text.name]), spelled=True):
            term = _make_term(kind, phrases, text.output)
            effect = effects.deviations(f"{text.name} ({kind})", term)
            listed = phrases.assign(
                home=phrases["row"], column=text.name, effect=effect
            )
            found.append(listed[effect != 0])
    columns = ["home", "column", "phrase", "effect"]
    if not found:
        return pd.DataFrame(columns=columns).astype({"home": int, "effect": float})
    return pd.concat(found)[columns].sort_values(
        "home", kind="stable", ignore_index=True
    )


def _make_term(kind: str, phrases: pd.DataFrame, output: str) -> SparseTerm:
    term = SparseTerm.of_pairs(phrases["row"], phrases["key"], output, _MIN_HOMES[kind])
    return term.normalized(_PADDING)


def _distinct(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's position among the distinct texts, and those without money."""
    codes, cells = pd.factorize(as_text(column))
    return codes, parse_each_once(_remove_money, cells.tolist())


def _remove_money(texts: list[str]) -> list[str]:
    return [numerals.remove_money(numerals.fold(t[:_MAX_CHARACTERS])) for t in texts]


def _find_quantities(texts: list[str], decimal: str) -> list[list[numerals.Quantity]]:
    return [list(numerals.find_quantities(text, decimal)) for text in texts]


def _find_phrases(
    codes: np.ndarray, texts: list[str], spelled: bool = False
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each kind of phrase, with the ``row`` and ``key`` of each that is used."""
    keep_breaks = True
    tokens = [text.split() for text in parse_each_once(to_words, texts, keep_breaks)]
    text_of = np.repeat(np.arange(len(texts)), [len(one) for one in tokens])
    flat = np.array([token for one in tokens for token in one], dtype=object)
    positions, vocabulary = pd.factorize(flat)
    is_word = [not any(c.isdigit() or c == "." for c in word) for word in vocabulary]
    words = (hash_text(vocabulary) * np.array(is_word, dtype=bool))[positions]
    paired = (words[:-1] != 0) & (words[1:] != 0) & (np.diff(text_of) == 0)
    rows = pd.DataFrame({"row": np.arange(len(codes)), "text": codes})
    for kind, keys in [
        ("words", words),
        ("pairs of words", mix(words[:-1], words[1:]) * paired),
    ]:
        at = np.flatnonzero(keys)
        phrases = pd.DataFrame({"text": text_of[at], "key": keys[at]})
        if spelled:
            phrases["phrase"] = (
                flat[at] if kind == "words" else flat[at] + " " + flat[at + 1]
            )
        yield kind, rows.merge(phrases.drop_duplicates(["text", "key"]))
