"""Shapley values of any regressor on any table, by shap."""

from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.frames import TableLike, as_table
from skhousing._utils.optional import import_extra
from skhousing._utils.roles import Roles
from skhousing.inspection._models import predict_table

_MAX_BACKGROUND = 50
_MAX_EXACT = 7  # columns, for which every subset is tried
_BLOCK = 500


def shapley_values(
    model: Any,
    X: TableLike,
    names: list[str],
    roles: Roles,
    background: TableLike | None,
) -> tuple[np.ndarray, pd.DataFrame]:
    """Return the mean prediction of the background, and what each column adds."""
    shap = import_extra("shap", "diagnostics")
    homes = as_table(X).set_axis(names, axis=1)
    others = (
        homes if background is None else as_table(background).set_axis(names, axis=1)
    )
    if background is None and len(homes) < 2:
        raise ValueError(
            f"{type(model).__name__} is explained by comparing homes, and there is "
            "only one. Give the training sales as background."
        )
    others = others.sample(min(len(others), _MAX_BACKGROUND), random_state=0)

    # Both coordinates move together. In a fixed order, so do the samples.
    player_of = {name: name for name in names}
    if set(place := roles["coordinate_columns"] or ["", ""]) <= set(names):
        player_of[place[1]] = place[0]
    players = sorted(set(player_of.values()))

    def explain(block: pd.DataFrame) -> Any:
        # shap mixes numbers, so it is given row numbers, and any dtype survives.
        pool = pd.concat([others, block], ignore_index=True)
        rows = np.repeat(
            np.arange(len(pool), dtype=float)[:, None], len(players), axis=1
        )

        def predict(mixed: np.ndarray) -> np.ndarray:
            source = dict(zip(players, mixed.astype(int).T, strict=True))
            columns = {n: pool[n].array.take(source[player_of[n]]) for n in names}
            return predict_table(model, pd.DataFrame(columns), X)

        masker, explained = np.split(rows, [len(others)])
        if len(players) <= _MAX_EXACT:
            return shap.ExactExplainer(predict, masker)(explained, silent=True)
        explainer = shap.PermutationExplainer(predict, masker, seed=0)
        return explainer(explained, max_evals=6 * (2 * len(players) + 1), silent=True)

    # shap seeds NumPy's global generator, which is the user's.
    state = np.random.get_state()  # noqa: NPY002
    try:
        found = [explain(homes[i : i + _BLOCK]) for i in range(0, len(homes), _BLOCK)]
    finally:
        np.random.set_state(state)  # noqa: NPY002
    baseline = np.concatenate([np.ravel(part.base_values) for part in found])
    return baseline, pd.DataFrame(np.vstack([p.values for p in found]), columns=players)
