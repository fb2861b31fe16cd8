"""Shapley values of any regressor on any table, by shap."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.frames import TableLike, as_table, to_container
from skhousing._utils.optional import import_extra
from skhousing.base._contributions import Contributions

# The time grows with each of these. Up to 7 players, trying every subset costs about
# as much as sampling.
_MAX_BACKGROUND = 50
_MAX_EXACT_PLAYERS = 7
_N_PERMUTATIONS = 6
_BLOCK = 500  # rows explained at once


def shapley_contributions(
    model: Any, X: TableLike, background: TableLike | None, together: Sequence[str]
) -> Contributions:
    """Return the mean prediction of the background, and what each column adds."""
    shap = import_extra("shap", "diagnostics")
    homes = as_table(X)
    names = list(homes)
    if background is None and len(homes) < 2:
        raise ValueError(
            f"{type(model).__name__} is explained by comparing homes, and there is "
            "only one. Give the training sales as background."
        )
    others = homes if background is None else as_table(background)
    others = others.set_axis(names, axis=1)
    others = others.sample(min(len(others), _MAX_BACKGROUND), random_state=0)

    player_of = {name: name for name in names}
    if together and set(together) <= set(names):
        player_of |= dict.fromkeys(together, together[0])
    # Sorted, so that the sampling does not depend on the order of the columns.
    players = sorted(set(player_of.values()))

    def explain(block: pd.DataFrame) -> Any:
        # shap can mix only numbers, so it mixes row numbers, and any dtype survives.
        pool = pd.concat([others, block], ignore_index=True)
        rows = np.tile(np.arange(len(pool), dtype=float)[:, None], len(players))

        def predict(mixed: np.ndarray) -> np.ndarray:
            source = dict(zip(players, mixed.astype(int).T, strict=True))
            columns = {n: pool[n].array.take(source[player_of[n]]) for n in names}
            hybrids = to_container(pd.DataFrame(columns), X)
            return np.ravel(model.predict(hybrids)).astype(float)

        masker, explained = np.split(rows, [len(others)])
        if len(players) <= _MAX_EXACT_PLAYERS:
            return shap.ExactExplainer(predict, masker)(explained, silent=True)
        explainer = shap.PermutationExplainer(predict, masker, seed=0)
        max_evals = _N_PERMUTATIONS * (2 * len(players) + 1)
        return explainer(explained, max_evals=max_evals, silent=True)

    # shap seeds NumPy's global generator, which is the user's.
    state = np.random.get_state()  # noqa: NPY002
    try:
        found = [explain(homes[i : i + _BLOCK]) for i in range(0, len(homes), _BLOCK)]
    finally:
        np.random.set_state(state)  # noqa: NPY002
    base_value = np.concatenate([np.ravel(part.base_values) for part in found])
    values = np.vstack([part.values for part in found])
    return Contributions(base_value, pd.DataFrame(values, columns=players))
