import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor

from skhousing import GAMRegressor, plotting
from skhousing.inspection import explain_prices


@pytest.fixture
def ax():
    return Figure().subplots()


def texts(labels):
    return [label.get_text() for label in labels]


@pytest.mark.parametrize(
    ("kind", "n_panels"), [("hist", 3), ("box", 3), ("scatter", 2)]
)
def test_overview(town, ax, kind, n_panels):
    columns = ["area", "bedrooms"]
    display = plotting.OverviewDisplay.from_data(
        *town[:2], columns=columns, kind=kind, ax=ax
    )
    assert [axes.get_xlabel() for axes in display.axes_] == [*columns, "price"][
        :n_panels
    ]
    assert len(display.figure_.axes) == n_panels


def test_correlations_keep_odd_names_as_text(town):
    X = town[0][["area"]].rename(columns={"area": r"$\bad{ to $"})
    display = plotting.CorrelationDisplay.from_data(X, town[1])
    display.figure_.canvas.draw()
    assert_allclose(
        display.ax_.images[0].get_array()[0, 1], town[0]["area"].corr(town[1])
    )


def test_residuals(town, valuer, ax):
    X, y = town[0][2400:], town[1][2400:]
    display = plotting.ResidualDisplay.from_estimator(
        valuer, X, y, by="district", ax=ax, currency="€"
    )
    points = np.vstack([dots.get_offsets() for dots in ax.collections])
    assert_allclose(np.sort(points[:, 1]), np.sort(np.log(y / valuer.predict(X))))
    assert (
        0.93
        < np.mean((display.band_[0] < points[:, 1]) & (points[:, 1] < display.band_[1]))
        < 0.97
    )
    assert ax.xaxis.get_major_formatter()(1_250_000, 0) == "€1.25M"


def test_sales_ratios():
    prices = np.arange(1.0, 101)
    display = plotting.SalesRatioDisplay.from_predictions(
        prices, np.where(prices <= 10, 2, 1) * prices
    )
    assert display.deciles["median"].tolist() == [2] + [1] * 9


def test_every_kind_of_gam_term(town):
    pairs = [
        ("area", "property_type"),
        ("latitude", "longitude"),
        ("district", "property_type"),
    ]
    gam = GAMRegressor(interactions=pairs, n_splines=5).fit(town[0], np.log(town[1]))
    display = plotting.GAMCurvesDisplay.from_estimator(gam, list(gam.terms_))
    display.figure_.canvas.draw()
    area = display.axes_[list(gam.terms_).index("area")]
    assert_allclose(area.lines[0].get_ydata(), gam.term_curve("area")["effect"])
    assert len(plotting.GAMCurvesDisplay.from_estimator(gam).axes_) == 12
    with pytest.raises(TypeError, match="no part with the protocol SupportsCurves"):
        plotting.GAMCurvesDisplay.from_estimator(DummyRegressor().fit(*town[:2]))


def test_model_comparison(ax):
    estimates = {"good": [101, 202], "bad": [150, 300]}
    plotting.ModelComparisonDisplay.from_predictions(
        [100, 200], estimates, metric="mdape", ax=ax
    )
    assert texts(ax.get_yticklabels()) == ["bad", "good"]
    assert texts(ax.texts) == ["50.0%", "1.0%"]


def test_price_index(valuer):
    display = plotting.PriceIndexDisplay.from_estimator(valuer)
    assert_allclose(
        [display.history["index"].iloc[-1], display.forecast["index"][0]], 100
    )


def test_the_waterfall_ends_at_the_value(town, valuer, ax):
    plotting.ReasonsDisplay.from_estimator(valuer, town[0][-1:], max_reasons=3, ax=ax)
    last = ax.patches[-1]
    assert len(ax.patches) == 4
    assert_allclose(last.get_x() + last.get_width(), valuer.predict(town[0][-1:]))
    with pytest.raises(ValueError, match="one row"):
        plotting.ReasonsDisplay.from_estimator(valuer, town[0][:2])


def test_maps(town, valuer):
    X, y = town[0][:2400], town[1][:2400]
    display = plotting.ComparablesDisplay.from_estimator(valuer, town[0][-1:], X, y)
    drawn = np.hypot(*display.places[display.comparables["sale"]].T)
    assert_allclose(1000 * drawn, display.comparables["distance"], rtol=1e-3)
    errors = plotting.ErrorMapDisplay.from_predictions(y, 1.1 * y, X)
    assert_allclose(errors.ax_.collections[0].get_array(), 0.1)
    with pytest.raises(ValueError, match="needs coordinates"):
        plotting.ErrorMapDisplay.from_predictions(y, y, X[["area"]])


def test_average_effects(town, valuer, ax):
    homes = town[0][-50:]
    plotting.AverageEffectsDisplay.from_estimator(valuer, homes, ax=ax, max_reasons=3)
    assert len(ax.patches) == 3
    assert texts(ax.get_yticklabels())[0] == "area"
    assert_allclose(
        ax.patches[0].get_width(), explain_prices(valuer, homes)["area"].abs().mean()
    )


def test_plots_name_the_home_and_its_comparables(town, valuer):
    X, y, _ = town
    home, sales = X[2400:2401], X[:2400]
    name = str(home["property_id"].item())
    assert plotting.ReasonsDisplay.from_estimator(valuer, home).ax_.get_title() == name
    shown = plotting.ComparablesDisplay.from_estimator(valuer, home, sales, y[:2400])
    _, own, first, *_ = (text.get_text() for text in shown.ax_.get_legend().texts)
    assert own == f"This home\n{name}"
    assert first.startswith(
        f"1: {sales['property_id'][shown.comparables['sale'][0]]}\n"
    )
    unnamed = shown.comparables.select_dtypes("number")
    legend = plotting.ComparablesDisplay(unnamed, shown.places).plot().ax_.get_legend()
    assert legend.texts[2].get_text().startswith("1: sale ")
