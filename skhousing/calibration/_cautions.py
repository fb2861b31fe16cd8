"""Say which of a home's facts are not known."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from skhousing.base import BLANK_EFFECT
from skhousing.schema import Schema

# A blank is named if its column moves log prices by this standard deviation.
_MATTERS = 0.015
_MAX_NAMED = 5


def blank_effects(features: pd.DataFrame) -> pd.DataFrame:
    """Select, from uncertainty features, how far each unknown fact moves prices."""
    names = [name for name in features if name.startswith(BLANK_EFFECT)]
    effects = features[names].fillna(0)
    return effects.set_axis([name.removeprefix(BLANK_EFFECT) for name in names], axis=1)


def cautions_of_blanks(
    features: pd.DataFrame, schema: Schema, absent: Collection[str]
) -> Iterator[tuple[np.intp, str]]:
    """Name each home's unknown facts that matter, the most important first.

    A column that the homes lack altogether is always counted.
    """
    effects = blank_effects(features)
    effects = effects.reindex(
        columns=list(dict.fromkeys([*effects, *absent])), fill_value=0.0
    )
    effects[list(absent)] = effects[list(absent)].clip(lower=_MATTERS)
    # The rest of a place tells most of what a blank part of it would.
    place = [name for name in schema.place_columns if name in effects]
    placed = features["blank_error"].to_numpy()[:, None] < _MATTERS
    given = [name for name in place if name not in absent]
    effects[given] = effects[given].mask(
        np.broadcast_to(placed, (len(effects), len(given))), 0
    )
    names, values = np.array(effects.columns), effects.to_numpy(float)
    for row in np.flatnonzero((values >= _MATTERS).any(axis=1)):
        order = np.argsort(-values[row], kind="stable")
        named = names[order[values[row, order] >= _MATTERS]].tolist()
        if len(named) > _MAX_NAMED + 1:
            named[_MAX_NAMED:] = [f"{len(named) - _MAX_NAMED} more"]
        listed = " and ".join(filter(None, [", ".join(named[:-1]), named[-1]]))
        yield row, f"{listed} {'are' if len(named) > 1 else 'is'} not known"
