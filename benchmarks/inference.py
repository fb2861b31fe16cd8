"""The GAM's p-values, on simulated noise and beside mgcv's on Ames."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import show

from skhousing import GAMRegressor
from skhousing.datasets import load_ames
from skhousing.inspection import summarize

N_TABLES, LEVEL = 500, 0.05
# mgcv's own thin-plate splines and smoothing, with the factors as random effects.
MGCV = """
library(mgcv)
d <- read.csv(commandArgs(TRUE), stringsAsFactors = TRUE)
term <- function(name) {
  if (is.factor(d[[name]])) return(sprintf("s(%s, bs = 're')", name))
  sprintf("s(%s, k = %d)", name, min(10, length(unique(d[[name]]))))
}
fit <- bam(reformulate(sapply(setdiff(names(d), "y"), term), "y"), data = d)
cat(summary(fit)$s.table[, "p-value"])
"""


def simulate(n_samples, random):
    X = pd.DataFrame(
        {
            "real curve": random.uniform(size=n_samples),
            "real factor": random.choice(list("abcd"), n_samples),
            "noise, even": random.uniform(size=n_samples),
            "noise, skewed": random.lognormal(size=n_samples),
            "noise, 0 or 1": random.integers(2, size=n_samples),
            "noise, 10 levels": random.integers(10, size=n_samples).astype(str),
        }
    )
    X["noise, correlated"] = X["real curve"] + random.normal(0, 0.3, n_samples)
    signal = np.sin(6 * X["real curve"]) + (X["real factor"] == "a")
    y = signal + random.normal(size=n_samples)
    gam = GAMRegressor(
        interactions=[("real curve", "real factor")],  # which is noise too
        categorical_features=["noise, 10 levels"],
    ).fit(X, y)
    return summarize(gam, X, y)["p_value"]


def rejection_rates():
    random = np.random.default_rng(0)
    rates = {
        n: (pd.DataFrame(simulate(n, random) for _ in range(N_TABLES)) < LEVEL).mean()
        for n in (200, 1000, 5000)
    }
    print(f"Percentage of {N_TABLES} tables with p < {LEVEL}, by their number of rows:")
    show(100 * pd.DataFrame(rates), 1)


def compare_on_ames():
    if shutil.which("Rscript") is None:
        print("Skipping Ames: R with mgcv is not installed.")
        return
    X, prices = load_ames(return_X_y=True)
    X, y = X.dropna(axis=1).drop(columns="sale_date"), np.log(prices)
    X["MSSubClass"] = "class " + X["MSSubClass"]  # or R would read the codes as numbers
    table = summarize(GAMRegressor().fit(X, y), X, y).loc[list(X), ["edf", "p_value"]]
    with TemporaryDirectory() as folder:
        rows, script = Path(folder, "rows.csv"), Path(folder, "gam.R")
        X.assign(y=y).to_csv(rows, index=False)
        script.write_text(MGCV)
        printed = subprocess.check_output(["Rscript", script, rows], text=True)
    table["mgcv"] = [float(word) for word in printed.split()]
    show(table, 4)
    agree = (table["p_value"] < LEVEL) == (table["mgcv"] < LEVEL)
    print(f"The verdicts agree on {agree.sum()} of {len(agree)} terms.")


if __name__ == "__main__":
    rejection_rates()
    compare_on_ames()
