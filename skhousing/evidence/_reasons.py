"""Reasons for a value that rests on borrowed facts."""

import numpy as np
import pandas as pd

from skhousing.base import Contributions
from skhousing.schema import Schema


def credit_known_facts(
    completed: Contributions,
    stand_ins: pd.DataFrame,
    y: np.ndarray,
    unknown: pd.DataFrame,
    schema: Schema,
) -> Contributions:
    """Give each known column its own effect, and that of what it stands in for.

    ``completed`` explains one completed copy of each home, and ``y`` is its prediction.
    What the two do not account for is shared among the known facts by their sizes. If
    no fact is known, it goes to the base value.
    """
    place = schema.place_columns
    # Models credit the whole place to its first column, whichever parts are known.
    is_known = ~unknown.assign(**dict.fromkeys(place, unknown[place].all(axis=1)))
    own = completed.values
    kept = is_known.reindex(columns=own.columns, fill_value=True)
    found = Contributions(completed.base_value, own * kept)
    # What the date stands in for is the mix of homes that sell, and not the market.
    found += Contributions(0.0, stand_ins.drop(columns=schema.date_columns[:1]))

    sizes = found.values.abs()
    sizes = sizes[[name for name in sizes if name in unknown]]
    totals, rest = sizes.sum(axis=1).to_numpy(), y - found.total()
    shares = np.divide(rest, totals, out=np.zeros(len(y)), where=totals > 0)
    return found + Contributions(rest * (totals == 0), sizes.mul(shares, axis=0))
