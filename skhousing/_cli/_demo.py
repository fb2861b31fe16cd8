"""The demo: a valuer's whole job on real sales, and then a grid search."""

from argparse import Namespace

import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline

from skhousing._cli._commands import save, write_report
from skhousing._cli._outputs import say_written
from skhousing._cli._progress import say
from skhousing._utils.progress import Progress
from skhousing.datasets import load_ames
from skhousing.evaluation import standard_models
from skhousing.metrics import get_scorer
from skhousing.report import fit_market, load_market, prepare_sales, value_homes

_N_HOMES, _TITLE = 10, "Ames, Iowa"
_CANDIDATES = ["normal_equation", "gam", "ridge", "lasso", "elastic_net", "xgboost"]


def demo(arguments: Namespace) -> None:
    """Run ``skhousing demo``."""
    ames, folder = load_ames(include_id=True), arguments.output
    verbose = not arguments.quiet
    folder.mkdir(parents=True, exist_ok=True)
    table = ames.frame.sort_values("sale_date", kind="stable", ignore_index=True)
    table.attrs["units"] = {"SalePrice": "$"}
    sales, homes = prepare_sales(table[:-_N_HOMES]), table[-_N_HOMES:]
    say(f"{ames.DESCR}\n\n{sales.describe()}")

    say("\n1. Fit once, as `skhousing fit` does.")
    save(fit_market(sales, verbose=verbose), folder / "market.skh")

    say(f"\n2. Value the last {_N_HOMES} sales, which were kept out, from that file.")
    valuation = value_homes(load_market(folder / "market.skh"), homes)
    shown = valuation.table()[["home", "value", "low", "high"]].assign(
        sold_for=homes["SalePrice"].to_numpy()
    )
    say(shown.to_string(index=False, float_format="{:,.0f}".format))
    paths = folder / "values.csv", folder / "values.html"
    valuation.write(*paths, homes, _TITLE)
    say_written(paths, valuation)

    home = shown["home"].iloc[0]
    say(f"\n3. Answer an appeal, as `skhousing value --home {home}` does.")
    valuation.write_appeal(folder / "appeal.html", home)
    say(f"Wrote {folder / 'appeal.html'}")

    say("\n4. Test the model on later sales, as `skhousing evaluate` does.")
    write_report(sales, folder / "report.html", _TITLE, verbose=verbose)
    Progress(verbose)("Searching")
    say(f"\n{_search_models(*load_ames(return_X_y=True))}")


def _search_models(X: pd.DataFrame, y: pd.Series) -> str:
    """Search on shuffled folds, and describe the result."""
    models = standard_models()
    search = GridSearchCV(
        Pipeline([("model", models["ridge"])]),
        {"model": [models[name] for name in _CANDIDATES]},
        scoring=get_scorer("root_mean_squared_log_ratio"),
        cv=KFold(5, shuffle=True, random_state=0),
        refit=False,
        n_jobs=-1,
    ).fit(X, y)
    errors = pd.Series(
        -search.cv_results_["mean_test_score"], _CANDIDATES
    ).sort_values()
    return (
        f"GridSearchCV on 5 shuffled folds, by rmsle:\n{errors.round(4).to_string()}\n"
        f"The winner is {errors.index[0]}."
    )
