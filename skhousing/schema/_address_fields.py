"""Read one column of an address: as words with numbers, as a code, or as a number."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from sys import intern
from typing import Self

import numpy as np
import pandas as pd

from skhousing._utils.keys import hash_text
from skhousing._utils.memo import parse_each_once
from skhousing.schema import levels, names
from skhousing.schema._abbreviations import Abbreviations
from skhousing.schema._words import to_words

_NUMBER = re.compile(r"\b\d{1,6}[a-z]?\b")
_LEADING_NUMBER = re.compile(rf"({_NUMBER.pattern}) (.+)")
_FLAT = re.compile(rf"\b(?:{'|'.join(sorted(names.FLAT))}) (?:no )?(\w?\d\w*|\w)\b")
# A letter and a digit, and perhaps a second short group of both: "m18 7rh", "v94".
_LETTER_CODE = r"\b[a-z]{1,2}\d\w*(?: (?=\w*\d)(?=\w*[a-z])\w{3,4}\b)?"
_CODE_WIDTH = 4  # characters; house numbers are mostly shorter, and postcodes are not
_MOST, _NEARLY_ALL = 0.6, 0.9
_PROBE = 2000  # distinct values
_N_PREFIXES = 4  # a postcode's sector, district and region are within its last four
_MAX_WORDS = 8  # which make 28 pairs
_MAX_DEPTH = 4  # of the areas within one text, before the whole of it
# With fewer different names than this, as in "Sector 7", a lone number is no house's.
_MIN_STREETS = 5
# A column's numbers are house numbers if more than this share of the sales have one.
_MIN_NUMBERED = 0.1


@dataclass
class Area:
    """A way to divide the map. Row i is in ``labels[codes[i]]``, where "" is none."""

    codes: np.ndarray
    labels: np.ndarray
    keys: np.ndarray
    is_partial: bool  # whether it is only some of the words of a name

    @classmethod
    def of(cls, codes: np.ndarray, labels: list[str], is_partial: bool = False) -> Self:
        """Key the areas by their labels."""
        keys = hash_text(labels)[codes]
        return cls(codes, np.array(labels, dtype=object), keys, is_partial)


@dataclass
class Reading:
    """What one column says of each row. Keys are 0, and numbers NaN, for nothing."""

    # By the suffix that each adds to the column's name.
    areas: dict[str, Area] = field(default_factory=dict)
    has_names: bool = False
    # Keys that tell streets apart.
    street: list[np.ndarray] = field(default_factory=list)
    words: np.ndarray | None = None
    number: np.ndarray | None = None
    # The keys of the house's number, and then of any others.
    numbers: list[np.ndarray] = field(default_factory=list)

    @property
    def numbered_share(self) -> float:
        """The share of the rows that have a number."""
        return 0.0 if self.number is None else float(np.mean(~np.isnan(self.number)))

    @property
    def has_numbers(self) -> bool:
        """Whether the column tells homes apart, and not only areas."""
        return self.numbered_share > _MIN_NUMBERED


def _distinct(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's position among the distinct cells, and their words."""
    codes, cells = levels.factorize(column)
    texts = ["" if cell == levels.MISSING else cell for cell in cells]
    return codes, parse_each_once(to_words, texts)


def choose_field(column: pd.Series) -> "Field":
    """Learn how to read a column."""
    name = str(column.name)
    texts = sorted(set(filter(None, _distinct(column)[1])))
    sample = texts[:: 1 + len(texts) // _PROBE] or [""]
    if names.is_house_number(name):
        return NumberField()
    is_code = [bool(re.fullmatch(r"\w*\d\w*(?: \w{1,4})?", text)) for text in sample]
    has_name = [bool(re.search(r"[^\W\d]{3}", text)) for text in sample]
    if names.is_postcode(name) or np.mean(np.greater(is_code, has_name)) > _NEARLY_ALL:
        is_long = np.mean([len(text) >= _CODE_WIDTH for text in sample]) > _NEARLY_ALL
        return CodeField() if is_long or names.is_place(name) else NumberField()
    return TextField(texts, may_have_houses=not names.is_place(name))


class NumberField:
    """A house or flat number, or the name that stands for one."""

    def read(self, column: pd.Series) -> Reading:
        """Read the numbers."""
        codes, texts = _distinct(column)
        keys = hash_text(text.replace(" ", "") for text in texts)
        return Reading(number=_values(texts)[codes], numbers=[keys[codes]])


class CodeField:
    """A postcode, or any code whose last characters tell its smallest areas apart."""

    def read(self, column: pd.Series) -> Reading:
        """Read the code and its prefixes."""
        reading = _read_codes(*_distinct(column))
        areas = {name.removeprefix(" code"): one for name, one in reading.areas.items()}
        return replace(reading, areas=areas)


def _read_codes(codes: np.ndarray, texts: list[str]) -> Reading:
    # Counted from the end, prefixes need neither the spaces nor the leading zeros.
    texts = [text.replace(" ", "").lstrip("0") or text[:1] for text in texts]
    areas = {}
    for cut in range(_N_PREFIXES, -1, -1):
        labels = [t[: len(t) - cut] + "*" * cut if len(t) > cut else "" for t in texts]
        areas[f" code less {cut}" if cut else " code"] = Area.of(codes, labels)
    # A long street may cross sectors, but one of the same name is in another district.
    return Reading(areas, street=[areas[" code less 3"].keys])


class TextField:
    """Names of places, perhaps with a house number, a flat number and a postcode.

    Each word has one rank, from its usual distance to the broad end of an address. Any
    address is put in that order, so its commas and its own order do not matter.
    """

    def __init__(self, texts: list[str], may_have_houses: bool) -> None:
        sample = texts[:: 1 + len(texts) // _PROBE]
        self.code_pattern = _find_code_pattern([_FLAT.sub("", text) for text in sample])
        sample = self._split_codes(sample)[0]
        self.has_houses = may_have_houses and (
            len({_NUMBER.sub("", text) for text in sample}) >= _MIN_STREETS
            or any(
                text[:1].isdigit() or len(_NUMBER.findall(text)) > 1 for text in sample
            )
        )
        named = {parts[0] for parts in self._split(self._split_codes(texts)[0])}
        streets = [text.split() for text in sorted(named) if text]
        # Fewer different words stand at the broad end than at the narrow one.
        ends = [len({street[end] for street in streets}) for end in (0, -1)]
        self.step = 1 if ends[0] < ends[1] else -1
        places = defaultdict(list)
        for street in streets:
            for place, word in enumerate(street[:: self.step]):
                places[word].append(place)
        self.ranks = {word: sum(found) / len(found) for word, found in places.items()}
        # A word in nearly every address, such as "County", tells none apart.
        enough = max(_NEARLY_ALL * len(streets), _MIN_STREETS)
        self.ignored = {word for word, found in places.items() if len(found) > enough}
        streets = [sorted(set(street) - self.ignored) for street in streets]
        self.abbreviations = Abbreviations(streets)
        n_words = np.quantile([len(street) for street in streets] or [0], _NEARLY_ALL)
        self.depth = int(min(np.ceil(n_words) - 1, _MAX_DEPTH))

    def _split_codes(self, texts: list[str]) -> tuple[list[str], list[str]]:
        """Take the last postcode out of each text."""
        if self.code_pattern is None:
            return texts, []
        pattern = re.compile(f"(.*)({self.code_pattern})(.*)")
        found = [pattern.fullmatch(text) for text in texts]
        rest = [
            m[1] + m[3] if m else text for m, text in zip(found, texts, strict=True)
        ]
        return rest, [match[2] if match else "" for match in found]

    def _split(self, texts: list[str]) -> list[tuple[str, str, str]]:
        return parse_each_once(_split_all_numbers, texts, self.has_houses)

    def _spell(self, named: Sequence[str]) -> list[list[str]]:
        """Return the words of each street, in its known spelling and in order."""
        streets = [sorted(set(text.split()) - self.ignored) for text in named]
        return list(map(self._order, self.abbreviations.respell(streets)))

    def _order(self, words: list[str]) -> list[str]:
        """Sort words from the broadest to the narrowest. Unseen ones come last."""
        words = sorted(words, key=lambda word: (self.ranks.get(word, np.inf), word))
        if len(words) > _MAX_WORDS:
            return words[: _MAX_WORDS // 2] + words[-_MAX_WORDS // 2 :]
        return words

    def read(self, column: pd.Series) -> Reading:
        """Read the areas, the words and the numbers."""
        codes, texts = _distinct(column)
        texts, postcodes = self._split_codes(texts)
        reading = _read_codes(codes, postcodes) if postcodes else Reading()
        named, houses, flats = zip(*self._split(texts), strict=True)
        street_of, distinct = pd.factorize(np.array(named, dtype=object))
        streets = parse_each_once(self._spell, distinct.tolist())
        self._read_words(reading, street_of[codes], streets)
        reading.number = _values(houses)[codes]
        reading.numbers = [hash_text(houses)[codes], hash_text(flats)[codes]]
        return reading

    def _read_words(
        self, reading: Reading, codes: np.ndarray, streets: list[list[str]]
    ) -> None:
        for depth in range(1, self.depth + 1):
            labels = [" ".join(words[:depth][:: self.step]) for words in streets]
            reading.areas[f" to depth {depth}"] = Area.of(
                codes, labels, is_partial=True
            )
        whole = Area.of(codes, [" ".join(words[:: self.step]) for words in streets])
        reading.areas[""] = whole
        reading.street.append(whole.keys)
        reading.has_names = True
        if self.depth > 0:
            lengths = np.array([len(words) for words in streets])
            words = np.zeros((len(streets), _MAX_WORDS), dtype=np.uint64)
            filled = np.arange(_MAX_WORDS) < lengths[:, None]
            words[filled] = hash_text(word for one in streets for word in one)
            reading.words = words[:, : lengths.max()][codes]


Field = CodeField | NumberField | TextField


def _split_all_numbers(
    texts: Sequence[str], has_houses: bool
) -> list[tuple[str, str, str]]:
    """Do as :func:`_split_numbers` does, but only once for the houses of a street."""
    split = cache(partial(_split_numbers, has_houses=has_houses))

    def split_house(text: str) -> tuple[str, str, str]:
        if has_houses and (found := _LEADING_NUMBER.fullmatch(text)):
            named, other_number, _ = split(found[2])
            if not other_number:
                return named, intern(found[1]), ""
        return _split_numbers(text, has_houses)

    return list(map(split_house, texts))


def _split_numbers(text: str, has_houses: bool) -> tuple[str, str, str]:
    """Return an address's names, the house's number, and the flat's."""
    tokens, flats = text.split(), []
    if not names.FLAT.isdisjoint(tokens):
        tokens, flats = _FLAT.sub("", text).split(), _FLAT.findall(text)
    numbers = [
        at
        for at, token in enumerate(tokens)
        if token[0].isdigit() and _NUMBER.fullmatch(token)
    ]
    house = ""
    if has_houses and numbers:
        at = numbers[0]
        if len(numbers) > 1:
            # In "3/12 High Street" and "Hauptstraße 12/3" it is the one beside a name.
            words = set(range(len(tokens))).difference(numbers)
            at = next((i for i in numbers if {i - 1, i + 1} & words), at)
        house, tokens[at] = tokens[at], ""
        numbers.remove(at)
    for at in numbers:
        # After a word it belongs to a name, as in "Avenue 3" or "Dublin 4".
        if at and tokens[at - 1].isalpha():
            tokens[at - 1] += "-" + tokens[at]
        elif has_houses:
            flats.append(tokens[at])
        else:
            continue
        tokens[at] = ""
    if flats and not house:
        house = flats.pop()
    # Streets and numbers recur, and one copy of each saves much of the memory.
    return intern(" ".join(filter(None, tokens))), intern(house), " ".join(flats)


def _values(numbers: Sequence[str]) -> np.ndarray:
    """Return the value of each number, such as 12 for "12a", or NaN."""
    codes, distinct = pd.factorize(np.array(numbers, dtype=object))
    found = (re.search(r"\d{1,6}", number) for number in distinct)
    return np.array([float(match[0]) if match else np.nan for match in found])[codes]


def _find_code_pattern(texts: list[str]) -> str | None:
    """Return the form of the postcode that most of the addresses have, if they do."""
    if sum(bool(re.search(_LETTER_CODE, t)) for t in texts) > _MOST * len(texts):
        return _LETTER_CODE
    longest = [
        max(found, key=len)
        for t in texts
        if len(found := re.findall(r"\b\d+\b", t)) > 1
    ]
    for width, count in Counter(map(len, longest)).most_common(1):
        if width >= _CODE_WIDTH and count > _MOST * len(texts):
            return rf"\b\d{{{width}}}\b"
    return None
