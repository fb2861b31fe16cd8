"""The GAM estimator."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_scalar

from skhousing._utils.frames import (
    Column,
    RawTableMixin,
    TableLike,
    check_table,
    find_column,
    index_of,
    input_names,
)
from skhousing._utils.validation import check_option, check_target, check_weights
from skhousing.gam._bands import band, term_curve
from skhousing.gam._design import Design, Request
from skhousing.gam._family import Family
from skhousing.gam._fit import Pass, centre_coefficients, fit_design
from skhousing.gam._profile import Profile
from skhousing.gam._request import read_lam, read_request
from skhousing.gam._sums import Sums


class GAMRegressor(RawTableMixin, RegressorMixin, BaseEstimator):
    """A generalised additive model on a raw table: ``g(E[y]) = b + sum(f_j(x_j))``.

    The model is pyGAM's: cubic P-splines, ridge-penalised factors and tensor
    products. Text becomes a factor, a number with two values a line, and any other
    number or date a spline. Curves are flat beyond the values seen. A gap has an
    effect of its own, and an unseen level has the average effect.

    Parameters
    ----------
    terms : dict of {str or int: {"spline", "linear", "factor", "drop"}}, default=None
        Overrides the term of the columns that it names.
    interactions : list of pairs of str or int, default=None
        Pairs of columns with a joint term besides their own. A number paired with a
        factor is a smooth that differs by level. The term is named ``"a:b"``.
    monotonic_cst : dict of {str or int: int} or array-like, default=None
        1 makes the sum of the terms rise with a column, and -1 fall, exactly.
    categorical_features : "auto" or list of str or int, default="auto"
        Columns to treat as factors besides the text and categorical ones.
    n_splines : int, default=20
        The most bases in a spline. Interactions use at most 8 for each column.
    lam : "auto", float or dict of {str: float}, default="auto"
        The smoothing. "auto" chooses each term's by REML, and also shrinks its slope.
        A number fixes it on pyGAM's scale, and a dict fixes that of some terms.
    knots : dict of {str or int: array-like}, default=None
        A column's values at even steps along its spline, as in ``knots_``. By default
        bases are evenly spaced, on a log-like scale where the column is skewed.
    distribution : {"normal", "gamma", "inv_gauss", "poisson", "binomial"}, \
default="normal"
        The distribution of the target.
    link : {"auto", "identity", "log", "logit", "inverse", "inv_squared"}, \
default="auto"
        "auto" is identity for normal, logit for binomial, and otherwise log.
    solver : {"cholesky", "pygam"}, default="cholesky"
        "cholesky" sums cross-products in blocks of rows. "pygam" is the slow
        reference: pyGAM finds the coefficients, for the same terms and smoothing.
    max_iter : int, default=100
        The most reweighting steps, for models other than least squares.
    tol : float, default=1e-8
        The relative change in the fit at which reweighting stops.

    Attributes
    ----------
    gam_ : pygam.GAM
        The fitted model as a pyGAM object. It takes the output of :meth:`encode`.
    intercept_ : float
        The intercept. Each term averages zero over the training rows.
    terms_ : dict of {str: str}
        The kind of each term. Constant columns and identifiers have none.
    edf_ : dict of {str: float}
        The effective degrees of freedom of each term.
    lam_ : dict of {str: float}
        The smoothing of each term.
    knots_ : dict of {str: ndarray}
        The knots of each spline.
    scale_ : float
        The dispersion: for least squares, the variance of the noise.
    n_iter_ : int
        Number of reweighting steps.
    n_features_in_ : int
        Number of columns seen during ``fit``.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, when X is a frame with text column names.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from skhousing import GAMRegressor
    >>> X = pd.DataFrame({"area": np.linspace(50, 250, 200), "town": ["a", "b"] * 100})
    >>> y = np.sqrt(X["area"]) + 2 * (X["town"] == "b")
    >>> gam = GAMRegressor(monotonic_cst={"area": 1}).fit(X, y)
    >>> gam.terms_
    {'area': 'spline', 'town': 'factor'}
    >>> gam.predict(pd.DataFrame({"area": [100, 100], "town": ["b", "new"]})).round(2)
    array([12., 11.])
    """

    def __init__(
        self,
        terms: Mapping[Column, str] | None = None,
        *,
        interactions: Sequence[Sequence[Column]] | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        n_splines: int = 20,
        lam: Any = "auto",
        knots: Mapping[Column, ArrayLike] | None = None,
        distribution: str = "normal",
        link: str = "auto",
        solver: str = "cholesky",
        max_iter: int = 100,
        tol: float = 1e-8,
    ) -> None:
        self.terms = terms
        self.interactions = interactions
        self.monotonic_cst = monotonic_cst
        self.categorical_features = categorical_features
        self.n_splines = n_splines
        self.lam = lam
        self.knots = knots
        self.distribution = distribution
        self.link = link
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol

    def fit(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Choose the terms and their smoothing, and fit them.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Numbers, dates and text, with or without gaps.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts a row twice. Weights that average less than 1 are
            taken as relative.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        table = check_table(self, X, reset=True)
        request = self._read_parameters(table)
        table, target, weights = self._check_rows(table, y, sample_weight)
        profile = Profile.of(table, request.kinds, target, weights)
        design = Design(table.columns, request, profile)
        rows = design.encode(table), target, weights
        self._fit_sums(design, profile, lambda one_pass: one_pass(*rows))
        if self.solver == "pygam":
            from skhousing.gam._pygam import solve

            fit = self._fit
            coef = solve(design, self._family, fit.lam, *rows, self.max_iter, self.tol)
            fit.coef = centre_coefficients(design, fit.shares, coef)
            self.intercept_ = float(fit.coef[-1])
        return self

    def _read_parameters(self, table: pd.DataFrame) -> Request:
        check_option(self.solver, "solver", ["cholesky", "pygam"])
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        check_scalar(self.tol, "tol", Real, min_val=0)
        self._family = Family(self.distribution, self.link)
        return read_request(self, table)

    def _check_rows(
        self, table: pd.DataFrame, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[pd.DataFrame, np.ndarray, np.ndarray | None]:
        """Drop rows of zero weight, so that they set no knots or levels."""
        target = check_target(y, len(table))
        self._family.check_target(target)
        if sample_weight is None:
            return table, target, None
        weights = check_weights(sample_weight, len(table))
        if weights.all():
            return table, target, weights
        return table[weights > 0], target[weights > 0], weights[weights > 0]

    def _fit_sums(
        self, design: Design, profile: Profile, sum_rows: Callable[[Pass], Sums]
    ) -> None:
        self._design = design
        self._fit = fit = fit_design(
            design,
            self._family,
            profile,
            sum_rows,
            fixed=read_lam(self.lam, design),
            max_iter=self.max_iter,
            tol=self.tol,
        )
        self.intercept_ = float(fit.coef[-1])
        self.scale_, self.n_iter_ = fit.scale, fit.n_iter
        self.terms_: dict[str, str] = {}
        self.edf_: dict[str, float] = {}
        self.lam_: dict[str, float] = {}
        for term, edf, lam in zip(design.terms, fit.edf, fit.lam, strict=True):
            # The indicator of a column's gaps counts towards that column.
            self.terms_.setdefault(term.name, term.kind)
            self.lam_.setdefault(term.name, float(lam[int(term.kind == "linear")]))
            self.edf_[term.name] = self.edf_.get(term.name, 0.0) + float(edf)
        self.knots_ = {n: m.knots for n, m in design.margins.items() if m.degree == 3}

    def _columns(self, X: TableLike) -> list[np.ndarray]:
        table = check_table(self, X, reset=False)
        return self._design.encode(table)

    def predict(self, X: TableLike) -> np.ndarray:
        """Predict the mean of the target.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            The predictions.
        """
        columns = self._columns(X)
        return self._family.mean_of(self._design.predict(columns, self._fit.coef))

    def predict_terms(self, X: TableLike) -> pd.DataFrame:
        """Split each prediction by term, on the scale of the link.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        contributions : DataFrame
            A column for each input column and each interaction. A row's sum plus
            ``intercept_`` is the link of its prediction.
        """
        parts = self._terms_of(check_table(self, X, reset=False))
        return pd.DataFrame(parts, index=index_of(X))

    def _terms_of(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        """Return the terms of a table with any of the input columns."""
        return self._design.predict_terms(table, self._fit.coef)

    def confidence_interval(
        self, X: TableLike, confidence_level: float = 0.95
    ) -> np.ndarray:
        """Bound the mean of the target. This is not a range for a single sale.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The rows.
        confidence_level : float, default=0.95
            The coverage of the interval.

        Returns
        -------
        interval : ndarray of shape (n_samples, 2)
            The lower and upper bounds.
        """
        columns = self._columns(X)
        bounds = band(self._design, self._fit, self._family, columns, confidence_level)
        return np.sort(self._family.mean_of(bounds[:, 1:]), axis=1)

    def term_curve(
        self, term: Column, confidence_level: float = 0.95, n_points: int = 100
    ) -> pd.DataFrame:
        """Tabulate a term with its confidence band, on the scale of the link.

        Parameters
        ----------
        term : str or int
            A column's name or position, or ``"a:b"`` for an interaction.
        confidence_level : float, default=0.95
            The coverage of the band, on average along the curve.
        n_points : int, default=100
            Number of values of each numeric column.

        Returns
        -------
        curve : DataFrame
            The values or levels of the term's columns, then ``effect``, ``low`` and
            ``high``.
        """
        check_is_fitted(self)
        known = list(dict.fromkeys([*input_names(self), *self.terms_]))
        name = find_column(term, known, "term")
        if name not in self.terms_:
            raise ValueError(
                f"Column {name!r} has no term: it is dropped, constant or an "
                "identifier."
            )
        return term_curve(
            self._design, self._fit, self._family, name, confidence_level, n_points
        )

    def _importances(self) -> pd.Series:
        """Return roughly how far each term moves the training rows, on average."""
        sizes = [
            (term.name, self._fit.shares[place] @ np.abs(self._fit.coef[place]))
            for term, place in self._design
        ]
        return pd.DataFrame(sizes).groupby(0)[1].sum()

    def encode(self, X: TableLike) -> np.ndarray:
        """Encode a table for ``gam_``. Complete numeric columns are unchanged.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        X_encoded : ndarray
            The columns, with levels as codes, dates as days and gaps filled, and then
            an indicator for each numeric column that had gaps in :meth:`fit`.
        """
        return np.column_stack(self._columns(X)).astype(float)

    @property
    def gam_(self) -> Any:
        """The fitted model as a pyGAM object, built anew on each access."""
        check_is_fitted(self)
        from skhousing.gam._pygam import fitted

        return fitted(self._design, self._family, self._fit)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "intercept_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.distribution != "normal"
        return tags
