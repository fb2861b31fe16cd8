"""Valuing from a saved market beside fitting it, and the memory of a large roll.

python benchmarks/market_file.py FOLDER

Each command is timed whole, in a process of its own.
"""

import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from common import RSS_UNIT, load_market, markets_parser, show

N_HOMES, N_ROLL = 200, 100_000


def run(arguments):
    start = perf_counter()
    command = [sys.executable, "-m", "skhousing", *arguments.split(), "--quiet"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"skhousing {arguments} failed.")
    return {"seconds": perf_counter() - start, "GB": usage.ru_maxrss * RSS_UNIT / 1e9}


def make_roll(homes):
    """Copy homes, each with an id of its own and moved by about 50 m."""
    roll = homes.sample(N_ROLL, replace=True, random_state=0)
    roll[["latitude", "longitude"]] += np.random.default_rng(0).normal(
        0, 5e-4, (N_ROLL, 2)
    )
    return roll.assign(property_id=[f"R{number}" for number in range(N_ROLL)])


def main():
    X, y, homes, _ = load_market(markets_parser(__doc__).parse_args().folder, "king")
    with TemporaryDirectory() as folder, chdir(folder):
        X.assign(price=y).to_csv("sales.csv", index=False)
        homes[:N_HOMES].to_csv("homes.csv", index=False)
        make_roll(homes).to_csv("roll.csv", index=False)
        commands = [
            "fit sales.csv -o market.skh",
            "value market.skh homes.csv -o saved.csv",
            "value sales.csv homes.csv -o fitted.csv",
            "value market.skh roll.csv",
        ]
        table = pd.DataFrame(map(run, commands), index=commands)
        show(table.assign(over_fit=table["seconds"] / table["seconds"].iloc[0]), 2)
        is_same = Path("saved.csv").read_bytes() == Path("fitted.csv").read_bytes()
        print(f"The two tables are {'the same' if is_same else 'different'}.")
        print(f"The market file has {Path('market.skh').stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
