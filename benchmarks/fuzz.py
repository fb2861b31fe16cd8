"""Damage files at random, and read and screen each within 2 GB and 30 seconds.

Any outcome but a table or a one-line ValueError is printed, and the file is kept.
"""

import argparse
import faulthandler
import os
import resource
import sys
import traceback
import warnings
from collections import Counter
from pathlib import Path
from tempfile import mkdtemp
from time import perf_counter

from common import peak_gigabytes

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "io"))
from test_damaged import damage, try_file

MAX_BYTES, MAX_SECONDS = 2 * 10**9, 30

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("count", type=int, nargs="?", default=5000)
parser.add_argument("--first", type=int, default=0, help="the first seed")
arguments = parser.parse_args()

resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
warnings.simplefilter("ignore")
folder, outcomes, slowest = Path(mkdtemp()), Counter(), 0.0
print(f"Files go in {folder}", flush=True)
for seed in range(arguments.first, arguments.first + arguments.count):
    path = folder / str(seed)
    path.write_bytes(damage(seed))
    faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)
    start = perf_counter()
    try:
        outcomes[try_file(path)] += 1
        os.remove(path)
    except BaseException:  # A panic in Rust is no Exception.
        outcomes["fault"] += 1
        print(seed, traceback.format_exc(limit=-3), flush=True)
    slowest = max(slowest, perf_counter() - start)
print(f"{dict(outcomes)}; at most {slowest:.1f} s and {peak_gigabytes():.2f} GB")
sys.exit(bool(outcomes["fault"]))
