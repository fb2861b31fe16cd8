"""Timing, memory and the markets, for every benchmark."""

import argparse
import resource
import sys
import tracemalloc
import warnings
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

from skhousing.schema import ScreeningWarning

warnings.simplefilter("ignore", ScreeningWarning)

CLEAN = ["ames", "king", "lucas", "california", "wexford"]
REGISTERS = ["ireland", "milwaukee", "manchester", "singapore", "coachella"]
RSS_UNIT = 1 if sys.platform == "darwin" else 1024  # bytes


def timed(function, *arguments, repeats=1):
    """Return the shortest time of some calls, and the last result."""
    times = []
    for _ in range(repeats):
        start = perf_counter()
        result = function(*arguments)
        times.append(perf_counter() - start)
    return min(times), result


def peak_megabytes(function, *arguments):
    """Return the most that a call allocates through Python and NumPy."""
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def peak_gigabytes():
    """Return the most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT / 1e9


def markets_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="holds the markets' Parquet files")
    return parser


def load_market(folder, name):
    """Return the training sales, their prices, the test sales and theirs."""
    table = pd.read_parquet(folder / f"{name}.parquet")
    train, X = table["split"] == "train", table.drop(columns=["price", "split"])
    prices = table["price"].to_numpy(float)
    return X[train], prices[train], X[~train], prices[~train]


def geometric_mean(values):
    return np.exp(np.log(values).mean(axis=0))


def show(table, digits=3):
    print(table.round(digits).to_string(), end="\n\n", flush=True)
