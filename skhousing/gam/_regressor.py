"""The GAM estimator."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, check_scalar

from skhousing._utils.frames import (
    Column,
    RawTableMixin,
    TableLike,
    check_columns,
    find_column,
    find_columns,
    index_of,
    input_names,
)
from skhousing._utils.validation import check_option, check_target, check_weights
from skhousing.base import Contributions, Partitions
from skhousing.gam._bands import band, term_curve
from skhousing.gam._cross_products import CrossProducts
from skhousing.gam._design import Design, TermOptions
from skhousing.gam._estimates import centre_coefficients, summarize_terms
from skhousing.gam._family import Family
from skhousing.gam._fit import WorkingProblem, fit_design
from skhousing.gam._inference import goodness_of_fit, tabulate_terms
from skhousing.gam._options import read_lam, read_options, read_schema
from skhousing.gam._profile import Profile
from skhousing.schema import Schema, fit_schema, read_homes


class GAMRegressor(RawTableMixin, RegressorMixin, BaseEstimator):
    """A generalised additive model on a raw table: ``g(E[y]) = b + sum(f_j(x_j))``.

    It gives each column a curve that can be plotted and read, without being told the
    curve's shape. The model is pyGAM's: cubic P-splines, ridge-penalised factors and
    tensor products. A category becomes a factor, a number with two values a line, and
    any other number or date a spline. Curves are flat beyond the values seen. A gap has
    an effect of its own, and an unseen level has the average effect.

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
    schema : Schema, default=None
        From :func:`~skhousing.schema.infer_schema`. With it, only the features and the
        coordinates get terms, and frames are matched by column name.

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
    term_importances_ : dict of {str: float}
        Roughly how far each term moves the training rows' predictions, on average.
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

    See Also
    --------
    AdditiveRegressor : A robust GAM together with location.
    skhousing.inspection.summarize : Test the terms.
    skhousing.plotting.GAMCurvesDisplay : Draw the terms.

    References
    ----------
    Eilers, P. H. C. and Marx, B. D. (1996). Flexible smoothing with B-splines and
    penalties. Statistical Science, 11(2), 89-121.

    Wood, S. N. (2011). Fast stable restricted maximum likelihood and marginal
    likelihood estimation of semiparametric generalized linear models. Journal of the
    Royal Statistical Society B, 73(1), 3-36.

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
        schema: Schema | None = None,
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
        self.schema = schema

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
        options = self._read_parameters(X)
        table, target, weights = self._check_rows(X, y, sample_weight)
        profile = Profile.of(table, options.kinds, target, weights)
        design = Design(table.columns, options, profile)
        rows = design.encode(table), target, weights
        self._fit_sums(design, profile, lambda problem: problem(*rows))
        if self.solver == "pygam":
            from skhousing.gam._pygam import solve

            fit, family = self._fit, (self.distribution, self._family.link)
            if weights is not None:
                rows = rows[0], target, weights * profile.weight_factor
            coef = solve(design, *family, fit.lam, rows, self.max_iter, self.tol)
            fit.coef = centre_coefficients(fit.equations, coef)
            self.intercept_ = float(fit.coef[-1])
        return self

    def fit_partitions(self, partitions: Partitions) -> Self:
        """Fit on rows that are held in pieces, in two or three passes over them.

        A distribution other than the normal takes one more for each reweighting step.

        Parameters
        ----------
        partitions : Partitions
            The rows. See :func:`skhousing.distributed.fit_partitions`.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        if self.solver != "cholesky":
            raise ValueError("fit_partitions needs the default solver, 'cholesky'.")
        options = self._read_parameters(partitions.head[0])
        profile = partitions.sum(partial(self._profile_partition, options))
        self._fit_sums(
            Design(input_names(self), options, profile),
            profile,
            lambda problem: partitions.sum(partial(self._sum_partition, problem)),
        )
        return self

    def _profile_partition(self, options: TermOptions, *rows: Any) -> Profile:
        table, y, weights = self._check_rows(*rows)
        return Profile.of(table, options.kinds, y, weights)

    def _sum_partition(self, problem: WorkingProblem, *rows: Any) -> CrossProducts:
        table, y, weights = self._check_rows(*rows)
        return problem(problem.design.encode(table), y, weights)

    def _read_parameters(self, X: TableLike) -> TermOptions:
        check_option(self.solver, "solver", ["cholesky", "pygam"])
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        check_scalar(self.tol, "tol", Real, min_val=0)
        self._family = Family(self.distribution, self.link)
        params = self.get_params(deep=False)
        if self.schema is None:
            self._schema = read_schema(params, check_columns(self, X, reset=True))
        else:
            fit_schema(self, X)
            self._schema = self.schema_
        return read_options(params, self._schema)

    def _read_table(self, X: TableLike) -> pd.DataFrame:
        if self.schema is not None:
            return read_homes(self, X)
        return self._schema.read(check_columns(self, X, reset=False))

    def _check_rows(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[pd.DataFrame, np.ndarray, np.ndarray | None]:
        """Drop rows of zero weight, so that they set no knots or levels."""
        table = self._read_table(X)
        target = check_target(y, len(table))
        self._family.check_target(target)
        if sample_weight is None:
            return table, target, None
        weights = check_weights(sample_weight, len(table))
        if weights.all():
            return table, target, weights
        return table[weights > 0], target[weights > 0], weights[weights > 0]

    def _fit_sums(
        self,
        design: Design,
        profile: Profile,
        sum_rows: Callable[[WorkingProblem], CrossProducts],
    ) -> None:
        self._design = design
        # A column without a term is never read, so it may hold anything later.
        unused = set(design.names) - {*design.margins, *design.with_gaps}
        self._schema = self._schema.ignore(unused)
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
        self.terms_, self.lam_, self.edf_, self.term_importances_ = summarize_terms(fit)
        self.knots_ = {n: m.knots for n, m in design.margins.items() if m.degree == 3}

    def _columns(self, X: TableLike) -> list[np.ndarray]:
        check_is_fitted(self)
        return self._design.encode(self._read_table(X))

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

    def predict_terms(self, X: TableLike, columns: Any = None) -> pd.DataFrame:
        """Split each prediction by term, on the scale of the link.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The rows.
        columns : list of str or int, default=None
            The columns whose terms are wanted. None means all.

        Returns
        -------
        terms : DataFrame
            A column for each input column and each interaction. A row's sum plus
            ``intercept_`` is the link of its prediction.
        """
        check_is_fitted(self)
        table = self._read_table(X)
        if columns is not None:
            table = table[find_columns(columns, list(table), "columns")]
        terms = self._design.predict_terms(table, self._fit.coef)
        return pd.DataFrame(terms, table.index if index_of(X) is None else index_of(X))

    @available_if(
        lambda gam: Family(gam.distribution, gam.link).link in ("identity", "log")
    )
    def predict_contributions(self, X: TableLike, **kwargs: Any) -> Contributions:
        """Split the predictions by column, under the identity or the log link.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The rows.
        **kwargs : dict
            Ignored.

        Returns
        -------
        contributions : Contributions
            On the scale of the target. An interaction is shared between its columns.
        """
        terms = self.predict_terms(X)
        for term in self._design.terms:
            if term.kind == "interaction":
                half = terms.pop(term.name) / 2
                for name in self._design.columns_of(term):
                    terms[name] += half
        found = Contributions(self.intercept_, terms)
        return found.exp() if self._family.link == "log" else found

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
        bounds = band(self._fit, columns, confidence_level)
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
        return term_curve(self._fit, name, confidence_level, n_points)

    def tabulate_effects(
        self,
        X: TableLike,
        y: ArrayLike,
        *,
        cov_type: str = "auto",
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        **kwargs: Any,
    ) -> pd.DataFrame:
        """Test whether each term could be chance.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The rows that it was fitted on.
        y : array-like of shape (n_samples,)
            Their target.
        cov_type, groups, sample_weight
            As for :func:`~skhousing.inspection.summarize`.
        **kwargs : dict
            Ignored.

        Returns
        -------
        effects : DataFrame
            As from that function.
        """
        check_is_fitted(self)
        if cov_type not in ("auto", "nonrobust") or groups is not None:
            raise ValueError(
                "A GAM's tests take no groups, and no cov_type but 'nonrobust'. Give "
                "the model the groups as a factor, and weights for unequal variances."
            )
        table, target, weights = self._check_rows(X, y, sample_weight)
        linear = self._design.predict(self._design.encode(table), self._fit.coef)
        effects = pd.DataFrame({"kind": self.terms_, "edf": self.edf_})
        effects = effects.join(tabulate_terms(self._fit))
        effects.attrs = goodness_of_fit(
            self._fit, self._family, target, linear, weights
        )
        effects.attrs["cov_type"] = "nonrobust"
        return effects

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

        return fitted(self._fit, self.distribution, self._family.link)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "intercept_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.distribution != "normal"
        return tags
