"""Match "Oak Rd" with "Oak Road", in any language, from the addresses themselves."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice, product

# Only common words, such as the kinds of street, are abbreviated.
_COMMON_WORDS = 60
# The letters in an abbreviation, and in the word that it stands for.
_MAX_SHORT, _MIN_LONG = 4, 4
_MAX_ALTERNATIVES, _MAX_SPELLINGS = 4, 64  # tried for a word, and for an address


class Abbreviations:
    """The streets that were seen, to which other spellings of them are matched.

    A word is taken for another only where that gives a street that was seen. So "St"
    can be "Street" in one address and "Saint" in the next.
    """

    def __init__(self, streets: list[list[str]]) -> None:
        self.streets = {_spelling(street) for street in streets}
        counts = Counter(word for street in streets for word in street)
        self.common = [word for word, _ in counts.most_common(_COMMON_WORDS)]

    def respell(self, streets: list[list[str]]) -> list[list[str]]:
        """Give each street its fullest known spelling, or else leave its own."""
        by_initial = defaultdict(list)
        for word in self.common:
            by_initial[word[0]].append(word)
        related = {}
        for word in {word for street in streets for word in street}:
            others = by_initial[word[0]]
            if found := [w for w in others if _shortens(word, w) or _shortens(w, word)]:
                related[word] = [word, *found][:_MAX_ALTERNATIVES]
        return [
            street if related.keys().isdisjoint(street) else self._best(street, related)
            for street in streets
        ]

    def _best(self, street: list[str], related: dict[str, list[str]]) -> list[str]:
        choices = product(*(related.get(word, [word]) for word in street))
        known = self.streets.intersection(
            map(_spelling, islice(choices, _MAX_SPELLINGS))
        )
        return max(sorted(known), key=len).split() if known else street


def _spelling(words: Iterable[str]) -> str:
    return " ".join(sorted(words))


def _shortens(short: str, long: str) -> bool:
    """Return whether a word is another cut short ("Ave") or contracted ("Rd")."""
    if len(short) > _MAX_SHORT or len(long) < max(_MIN_LONG, len(short) + 2):
        return False
    letters = iter(long)
    ends_alike = long.endswith((short[-1], short[-1] + "e"))  # as "Ln" and "Lane" do
    contracts = ends_alike and all(letter in letters for letter in short)
    return short.isalpha() and (long.startswith(short) or contracts)
