"""Every use of pyGAM. The parity tests check that it agrees with our own solver."""

import contextlib
import io
import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from pygam import GAM, LinearGAM
from pygam.distributions import DISTRIBUTIONS
from pygam.links import LINKS
from pygam.terms import FactorTerm, SplineTerm, TensorTerm, TermList
from pygam.utils import b_spline_basis
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from skhousing.gam._basis import Margin, Term
from skhousing.gam._design import Design
from skhousing.gam._estimates import Estimates

_CONSTRAINTS = {1: "monotonic_inc", -1: "monotonic_dec", 0: None}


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
        return LinearGAM(terms, callbacks=["diffs"], **params)
    return GAM(
        terms,
        distribution=distribution,
        link=link,
        callbacks=["diffs"],
        **params,
    )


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


def fitted(design: Design, distribution: str, link: str, fit: Estimates) -> GAM:
    """Return a pyGAM model in the state that fitting would leave it in."""
    n_columns = len(design.names) + len(design.with_gaps)
    gam = _unfitted(design, distribution, link, fit.lam)
    gam._validate_params()
    gam._validate_data_dep_params(np.zeros((1, n_columns)))
    gam.coef_, gam.logs_ = fit.coef.copy(), defaultdict(list)
    gam.distribution.scale = np.sqrt(fit.scale)
    covariance = fit.root @ fit.root.T + np.diag(fit.level_variances)
    sizes = np.array([term.n_coefs for term in design.terms], dtype=int)
    edof = fit.edf.sum() + 1
    gam.statistics_ = {
        "n_samples": max(fit.n_observations, edof + 1),
        "m_features": n_columns,
        "edof": edof,
        "edof_per_coef": np.append(np.repeat(fit.edf / sizes, sizes), 1),
        "scale": gam.distribution.scale,
        "cov": covariance,
        "se": np.sqrt(np.diag(covariance)),
    }
    return gam
