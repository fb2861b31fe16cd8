"""Settings and fixtures for the tests, and for the examples in docstrings."""

import os
from functools import partial
from pathlib import Path

import matplotlib
import pytest
from threadpoolctl import threadpool_limits

from skhousing import HousePriceRegressor
from skhousing.datasets import make_house_sales, make_register

matplotlib.use("agg")


def pytest_configure():
    """Give each parallel test process one thread, or they crowd each other out."""
    if "PYTEST_XDIST_WORKER" in os.environ:
        threadpool_limits(1)
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    from matplotlib import pyplot

    pyplot.close("all")


@pytest.fixture(scope="module")
def few_trees():
    """Give the markets of reports fewer trees. The manual's tests use them all."""
    quick = partial(HousePriceRegressor, n_estimators=40, learning_rate=0.2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("skhousing.report._market.HousePriceRegressor", quick)
        yield


@pytest.fixture(scope="session")
def shared():
    """Give the folder of third-party data, which is not part of the repository."""
    folder = Path(__file__).parent.parent / "shared"
    if not (folder / "studies").is_dir():
        pytest.skip("the folder of third-party data, ../shared, is absent")
    return folder


@pytest.fixture(scope="session")
def town():
    """Give 3,000 made-up sales in order of date: X, y and the true effects."""
    return make_house_sales(3000, random_state=0, return_effects=True)


@pytest.fixture(scope="session")
def valuer(town):
    """Give the default model, fitted on the town's first 2,400 sales."""
    X, y, _ = town
    return HousePriceRegressor().fit(X[:2400], y[:2400])


@pytest.fixture(scope="session")
def register():
    """Give 3,000 made-up sales with addresses and text: X, y and the true effects."""
    return make_register(3000, random_state=0, return_effects=True)


@pytest.fixture(scope="session")
def register_valuer(register):
    """Give the default model, fitted on the register's first 2,500 sales."""
    X, y, _ = register
    return HousePriceRegressor().fit(X[:2500], y[:2500])
