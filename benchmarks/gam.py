"""GAMRegressor beside pyGAM and R's mgcv."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pygam
from common import peak_megabytes, show, timed
from sklearn.model_selection import KFold, cross_val_score

from skhousing import GAMRegressor
from skhousing.datasets import load_ames

BAM = """
library(mgcv)
cells <- readBin(commandArgs(TRUE), "double", 12 * 2e5)
d <- as.data.frame(matrix(cells, ncol = 12, byrow = TRUE))
model <- reformulate(sprintf("s(V%d, bs = 'ps', k = 20)", 1:10), "V11")
seconds <- Inf
for (threads in c(1, 1, 2)) {
  took <- system.time(fit <- bam(model, data = d, discrete = TRUE, nthreads = threads))
  seconds <- min(seconds, took[["elapsed"]])
}
cat(seconds, sqrt(mean((fitted(fit) - d$V12)^2)))
"""


def sines(n_samples):
    random, j = np.random.default_rng(0), np.arange(10)
    X = random.uniform(size=(n_samples, 10))
    truth = (np.sin((j + 1) * X) / (1 + 0.3 * j)).sum(axis=1)
    return X, truth + random.normal(0, 0.5, n_samples), truth


def run_bam(X, y, truth):
    """Return bam's seconds and error, or None without R and mgcv."""
    if shutil.which("Rscript") is None:
        return None
    with TemporaryDirectory() as folder:
        rows, script = Path(folder, "rows.bin"), Path(folder, "bam.R")
        np.column_stack([X, y, truth]).tofile(rows)
        script.write_text(BAM)
        done = subprocess.run(["Rscript", script, rows], capture_output=True, text=True)
    return None if done.returncode else [float(word) for word in done.stdout.split()]


def compare_on_sines():
    X, y, truth = sines(200_000)
    rows = {}
    for name, make, repeats in [
        ("GAMRegressor", GAMRegressor, 5),
        ("pyGAM", pygam.LinearGAM, 1),
    ]:
        seconds, model = timed(
            lambda make=make: make(n_splines=20).fit(X, y), repeats=repeats
        )
        rows[name] = [seconds, np.sqrt(np.mean((model.predict(X) - truth) ** 2))]
    if bam := run_bam(X, y, truth):
        rows["mgcv bam"] = bam
    else:
        print("Skipping bam: R with mgcv is not installed.")
    table = pd.DataFrame(rows, index=["seconds", "rmse to the truth"]).T
    show(table.assign(**{"times ours": table["seconds"] / table["seconds"].iloc[0]}), 4)

    ours = rows["GAMRegressor"][0]
    predicting = timed(GAMRegressor().fit(X, y).predict, X, repeats=3)[0]
    print(f"Predicting takes {predicting / ours:.2f} of the fit's time.")
    X, y, _ = sines(2_000_000)
    seconds = timed(GAMRegressor().fit, X, y, repeats=3)[0]
    memory = peak_megabytes(GAMRegressor().fit, X, y)
    print(
        f"2,000,000 rows take {seconds / ours:.1f} times as long, and {memory:.0f} MB "
        "more."
    )


def compare_on_ames():
    X, y = load_ames(return_X_y=True)
    y = np.log(y)
    ours, model = timed(GAMRegressor().fit, X, y, repeats=3)
    terms = [
        {"spline": pygam.s, "factor": pygam.f, "linear": pygam.l}[model.terms_[name]](i)
        for i, name in enumerate(X)
    ]
    for term, fitted in zip(terms, model.gam_.terms, strict=False):
        if type(term) is pygam.terms.SplineTerm:
            term.n_splines = fitted.n_splines
    peer = pygam.LinearGAM(pygam.terms.TermList(*terms))
    theirs = timed(lambda: peer.gridsearch(model.encode(X), y, progress=False))[0]
    cv, scoring = KFold(5, shuffle=True, random_state=0), "neg_root_mean_squared_error"
    error = -cross_val_score(GAMRegressor(), X, y, cv=cv, scoring=scoring).mean()
    print(
        f"Ames: {ours:.2f} s, {ours / theirs:.3f} of pyGAM's gridsearch; RMSLE "
        f"{error:.4f}."
    )


compare_on_sines()
compare_on_ames()
