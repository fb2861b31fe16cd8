"""Every use of pyGAM. The parity tests check that it agrees with our own solver."""

import contextlib
import io
import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pygam import GAM, LinearGAM
from pygam.distributions import DISTRIBUTIONS, InvGaussDist
from pygam.links import LINKS
from pygam.terms import FactorTerm, SplineTerm, TensorTerm, TermList
from pygam.utils import b_spline_basis
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from skhousing.gam._basis import Margin, Term
from skhousing.gam._design import Design
from skhousing.gam._estimates import Estimates
from skhousing.gam._significance import Statistic

_CONSTRAINTS = {1: "monotonic_inc", -1: "monotonic_dec", 0: None}
_GCV_COST = 1.4  # of each degree of freedom, as in pyGAM, against GCV's undersmoothing


class _SlopePenalty:
    """Add a penalty on the directions that pyGAM's own leaves free."""

    _extra_penalty: Any = None

    def build_penalties(self) -> sparse.csc_array:
        penalty = super().build_penalties()  # type: ignore[misc]
        if self._extra_penalty is None:
            return penalty
        return sparse.csc_array(penalty + self._extra_penalty)


class _Spline(_SlopePenalty, SplineTerm):
    """pyGAM's spline, on the margin's knots and flat beyond them."""

    def __init__(self, margin: Margin, lam: float) -> None:
        super().__init__(
            margin.position,
            n_splines=margin.n_bases,
            spline_order=margin.degree,
            lam=lam,
            penalties="derivative" if margin.degree == 3 else "none",
            constraints=_CONSTRAINTS[margin.direction],
            edge_knots=margin.knots[[0, -1]],
        )
        self._margin = margin

    def build_columns(self, X: np.ndarray, verbose: bool = False) -> sparse.csc_array:
        return b_spline_basis(
            self._margin.stretch(X[:, self.feature], 1),
            edge_knots=np.array([0.0, 1.0]),
            n_splines=self.n_splines,
            spline_order=self.spline_order,
            periodic=False,
        )


class _Factor(FactorTerm):
    """pyGAM's factor, with its levels set beforehand and not read from the rows."""

    def __init__(self, margin: Margin, lam: float) -> None:
        super().__init__(margin.position, lam=lam)
        self.n_splines = margin.n_bases
        self.edge_knots_ = np.array([-0.5, margin.n_bases - 0.5])

    def compile(self, X: np.ndarray, verbose: bool = False) -> "_Factor":
        return self


class _Tensor(_SlopePenalty, TensorTerm):
    """pyGAM's tensor product."""


class _InverseGaussian(InvGaussDist):
    """pyGAM's draws take the scale for its reciprocal, and so have the wrong spread."""

    def sample(self, mu: np.ndarray) -> np.ndarray:
        return np.random.wald(mu, 1 / self.scale)  # noqa: NPY002  It is pyGAM's stream.


class _OwnInference:
    """Keep pyGAM's p-values, which are known to be too small, out of a model."""

    statistics_: dict[str, Any]
    terms: TermList
    distribution: Any
    link: Any
    _term_names: list[str]

    def _estimate_p_values(self) -> list[float]:
        """Give none, once pyGAM itself has fitted the model again."""
        return [np.nan] * len(self.terms)

    def sample(self, *args: Any, **kwargs: Any) -> np.ndarray:
        """Draw from the posterior, with the arguments of ``pygam.GAM.sample``."""
        with warnings.catch_warnings():
            # NumPy's tolerance is absolute, and below the rounding of squared prices.
            warnings.filterwarnings("ignore", "covariance is not", RuntimeWarning)
            return super().sample(*args, **kwargs)  # type: ignore[misc]

    def summary(self) -> None:
        """Print the fit's statistics and each term's test, under its column's name."""
        found = self.statistics_
        criterion = "UBRE" if found["GCV"] is None else "GCV"
        overall = {
            "Distribution": repr(self.distribution),
            "Link Function": repr(self.link),
            "Number of Samples": f"{found['n_samples']:,}",
            "Effective DoF": f"{found['edof']:.4f}",
            "Log Likelihood": f"{found['loglikelihood']:.4f}",
            **{name: f"{found[name]:.4f}" for name in ("AIC", "AICc", criterion)},
            "Scale": f"{found['scale']:.4f}",
            "Pseudo R-Squared": f"{found['pseudo_r2']['explained_deviance']:.4f}",
        }
        places = [self.terms.get_coef_indices(i) for i in range(len(self.terms))]
        # After its own fit to fewer rows than coefficients, pyGAM lacks some of these.
        edof = pd.Series(found["edof_per_coef"])
        terms = {
            "Feature Function": [repr(term) for term in self.terms],
            "Rank": [len(place) for place in places],
            "EDoF": [edof.reindex(one).sum(skipna=False).round(1) for one in places],
            "P > x": [f"{p_value:.2e}" for p_value in found["p_values"]],
        }
        tables = pd.Series(overall), pd.DataFrame(terms, self._term_names)
        print(*(table.to_string() for table in tables), sep="\n\n")  # noqa: T201


class _GAM(_OwnInference, GAM):
    """pyGAM's model of any distribution."""


class _LinearGAM(_OwnInference, LinearGAM):
    """pyGAM's model of least squares."""


def distribution_and_link(distribution: str, link: str) -> tuple[Any, Any]:
    """Return pyGAM's objects of these names."""
    return DISTRIBUTIONS[distribution](), LINKS[link]()


def _translate(term: Term, lam: float, slope_lam: float) -> Any:
    level_lam = lam if term.rotation is None else 0.0
    margins = [
        _Spline(margin, lam) if margin.degree else _Factor(margin, level_lam)
        for margin in term.margins
    ]
    translated = margins[0] if len(margins) == 1 else _Tensor(*margins)
    if term.rotation is not None:
        slopes = term.rotation[:, term.roughness == 0]
        # Penalising the constant only moves it to the intercept.
        constant = np.eye(term.n_coefs) - term.rotation @ term.rotation.T
        translated._extra_penalty = slope_lam * slopes @ slopes.T + (1 + lam) * constant
    return translated


def _unfitted(
    design: Design, distribution: str, link: str, lam: np.ndarray, **params: Any
) -> GAM:
    pairs = zip(design.terms, lam.tolist(), strict=True)
    terms = TermList(*(_translate(term, *values) for term, values in pairs))
    if (distribution, link) == ("normal", "identity"):
        gam = _LinearGAM(terms, callbacks=["diffs"], **params)
    else:
        family = _InverseGaussian() if distribution == "inv_gauss" else distribution
        gam = _GAM(terms, distribution=family, link=link, callbacks=["diffs"], **params)
    gam._term_names = [*map(design.label, design.terms), "intercept"]
    return gam


def solve(
    design: Design,
    distribution: str,
    link: str,
    lam: np.ndarray,
    rows: tuple[Sequence[np.ndarray], np.ndarray, np.ndarray | None],
    max_iter: int,
    tol: float,
) -> np.ndarray:
    """Return the coefficients that pyGAM finds for encoded columns, y and weights."""
    columns, y, weights = rows
    X = np.column_stack(columns).astype(float)
    weights = np.ones(len(y)) if weights is None else weights
    # pyGAM is wrong with fewer rows than coefficients; two half rows are one row.
    while len(y) < design.n_coefs:
        X, y, weights = np.vstack([X, X]), np.tile(y, 2), np.tile(weights / 2, 2)
    gam = _unfitted(design, distribution, link, lam, max_iter=max_iter, tol=tol)
    # It prints when it does not converge, and its unused statistics may divide by zero.
    with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
        gam.fit(X, y, weights)
    if gam.logs_["diffs"][-1] >= tol:
        warnings.warn(
            f"pyGAM did not converge in max_iter={max_iter} iterations.",
            ConvergenceWarning,
            stacklevel=3,
        )
    return gam.coef_


def fitted(fit: Estimates, distribution: str, link: str) -> GAM:
    """Return a pyGAM model in the state that fitting would leave it in."""
    design = fit.design
    n_columns = len(design.names) + len(design.with_gaps)
    gam = _unfitted(design, distribution, link, fit.lam)
    gam._validate_params()
    gam._validate_data_dep_params(np.zeros((1, n_columns)))
    gam.coef_, gam.logs_ = fit.coef.copy(), defaultdict(list)
    # pyGAM reads the scale of a normal as its standard deviation.
    gam.distribution.scale = fit.scale ** (0.5 if distribution == "normal" else 1)
    gam.statistics_ = _statistics(fit) | {
        "m_features": n_columns,
        "scale": gam.distribution.scale,
    }
    return gam


def _statistics(fit: Estimates) -> dict[str, Any]:
    """Return pyGAM's statistics, by its definitions but for the p-values."""
    root, level_variances = fit.covariance
    covariance = root @ root.T + np.diag(level_variances)
    errors = np.sqrt(np.diag(covariance))
    sizes = np.array([term.n_coefs for term in fit.design.terms], dtype=int)
    edof, likelihood = fit.total_edf, fit.log_likelihood
    n_samples = np.float64(max(fit.n_observations, edof + 1))
    # An exact fit, or one with hardly more rows than edof, has infinite statistics.
    with np.errstate(divide="ignore", invalid="ignore"):
        deviance, cost = np.float64(fit.deviance), _GCV_COST * edof
        aic = 2 * (edof + (not fit.known_scale) - likelihood)
        null_likelihood = np.float64(fit.null_log_likelihood)
        of_intercept = np.full(2, (fit.coef[-1] / errors[-1]) ** 2)
        tests = [*fit.statistics, Statistic(of_intercept, 1, fit.scale_freedom)]
        gcv = n_samples * deviance / (n_samples - cost) ** 2
        return {
            "n_samples": int(n_samples) if n_samples.is_integer() else n_samples,
            "edof": edof,
            "edof_per_coef": np.append(np.repeat(fit.edf / sizes, sizes), 1),
            "cov": covariance,
            "se": errors,
            "loglikelihood": likelihood,
            "deviance": deviance / fit.scale,
            "AIC": aic,
            "AICc": aic + 2 * (edof + 1) * (edof + 2) / (n_samples - edof - 2),
            "GCV": None if fit.known_scale else gcv,
            "UBRE": (deviance + 2 * cost) / n_samples - 1 if fit.known_scale else None,
            "pseudo_r2": {
                "explained_deviance": 1 - deviance / fit.null_deviance,
                "McFadden": 1 - likelihood / null_likelihood,
                "McFadden_adj": 1 - (likelihood - edof) / null_likelihood,
            },
            "p_values": [one.f_test()[1] for one in tests],
        }
