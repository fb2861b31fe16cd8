import runpy
from pathlib import Path

import pytest

pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(
        str(Path(__file__).parents[1] / "examples" / "plot_07_automl.py")
    )


def test_flaml_fits_and_tunes_our_gam(example):
    automl = example["automl"]
    assert automl.best_estimator == "gam"
    assert automl.best_config["n_splines"] != 4, "the search never left its start"
    gam = automl.model.estimator.regressor_
    assert gam.n_splines == automl.best_config["n_splines"]
    assert gam.terms_["area"] == "spline"


def test_optuna_fits_and_tunes_our_model(example):
    errors = [trial.value for trial in example["study"].trials]
    assert len(set(errors)) == 8
    assert min(errors) < 0.14
