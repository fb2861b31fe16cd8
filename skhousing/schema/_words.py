"""Split text into words, in any script, whatever its case, accents and signs."""

import re
import unicodedata
from collections.abc import Iterable

from skhousing.schema.numerals import fold

# These scripts have no spaces, so each pair of neighbouring characters is a word.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")
_ACCENTS_AND_APOSTROPHES = re.compile("[\u0300-\u036f'’]")
# Python does not count the vowel signs of Indian scripts, or of Thai, as letters.
_NOT_IN_WORDS = re.compile("[^\\w \u0900-\u0e7f\n.]+|_")
_BREAKS = re.compile("[.,;:!?|()、。]")


def to_words(texts: Iterable[str], keep_breaks: bool = False) -> list[str]:
    """Reduce each text to its words and numbers, with one space between them.

    Parameters
    ----------
    texts : list of str
        Addresses or descriptions.
    keep_breaks : bool, default=False
        Whether to put "." between clauses, and between the items of a list.

    Returns
    -------
    words : list of str
        One string for each text.

    Examples
    --------
    >>> from skhousing.schema import to_words
    >>> to_words(["12a St. Brigid's Place,Dún Laoghaire"])
    ['12a st brigids place dun laoghaire']
    """
    # One long string is several times quicker than a call for each text.
    text = "".join(text.replace("\n", " ") + "\n" for text in texts)
    text = unicodedata.normalize("NFD", fold(text).casefold())
    text = unicodedata.normalize("NFC", _ACCENTS_AND_APOSTROPHES.sub("", text))
    text = _BREAKS.sub(" . " if keep_breaks else " ", text)
    text = _NOT_IN_WORDS.sub(" ", _UNSPACED.sub(_character_pairs, text))
    return [" ".join(line.split()) for line in text.split("\n")[:-1]]


def _character_pairs(match: re.Match) -> str:
    run = match[0]
    return f" {' '.join(run[i : i + 2] for i in range(max(len(run) - 1, 1)))} "
