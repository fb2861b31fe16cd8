"""The phrases of a description that moved a value most."""

from numbers import Integral
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_scalar

from skhousing._utils.frames import TableLike
from skhousing.base import SupportsPhrases, find_part


def explain_phrases(model: Any, homes: TableLike, n_phrases: int = 3) -> pd.DataFrame:
    """Name the phrases in each home's texts that counted most, for or against it.

    :func:`explain_prices` credits a description as a whole. This looks inside it.

    Parameters
    ----------
    model : estimator
        A fitted model with a part that has :class:`~skhousing.base.SupportsPhrases`,
        as a :class:`~skhousing.HousePriceRegressor` or a pipeline with a
        :class:`~skhousing.DescriptionEncoder` has.
    homes : array-like or DataFrame of shape (n_homes, n_features)
        The homes.
    n_phrases : int, default=3
        Number of phrases for each home and column.

    Returns
    -------
    phrases : DataFrame
        ``home`` (a row position), ``column``, ``phrase`` and ``effect``, the largest
        first. On log price, an effect of 0.02 is about 2%. It is the text model's own,
        before any trees refine it.

    Examples
    --------
    >>> from skhousing import HousePriceRegressor
    >>> from skhousing.datasets import make_register
    >>> from skhousing.inspection import explain_phrases
    >>> X, y = make_register(1000, random_state=0)
    >>> model = HousePriceRegressor(booster=False).fit(X, y)
    >>> home = X[:1].assign(description="Quiet home, in need of renovation")
    >>> bool(explain_phrases(model, home)["effect"].max() < 0)
    True
    """
    check_scalar(n_phrases, "n_phrases", Integral, min_val=1)
    phrases = find_part(model, SupportsPhrases).predict_phrases(homes)
    largest = phrases.sort_values("effect", key=abs, ascending=False, kind="stable")
    largest = largest.groupby(["home", "column"]).head(n_phrases)
    return largest.sort_values("home", kind="stable", ignore_index=True)
