"""A distribution and a link, in the form that reweighted least squares needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln, xlogy

from skhousing._utils.validation import check_option, describe_rows

_DEFAULT_LINKS = {
    "normal": "identity",
    "gamma": "log",
    "inv_gauss": "log",
    "poisson": "log",
    "binomial": "logit",
}
# The variance is this power of the mean, times the scale.
_VARIANCE_POWERS = {"normal": 0, "gamma": 2, "inv_gauss": 3}
_MIN_SCALE = 1e-300  # so that an exact fit has a finite likelihood
_LINKS = ["auto", "identity", "log", "logit", "inverse", "inv_squared"]


@dataclass
class Family:
    """Names of a pyGAM distribution and link. Least squares never imports pyGAM."""

    distribution: str
    link: str

    def __post_init__(self) -> None:
        check_option(self.distribution, "distribution", _DEFAULT_LINKS)
        check_option(self.link, "link", _LINKS)
        if self.link == "auto":
            self.link = _DEFAULT_LINKS[self.distribution]
        if self.link == "logit" and self.distribution != "binomial":
            raise ValueError("link='logit' needs distribution='binomial'.")

    @property
    def is_least_squares(self) -> bool:
        """Whether one pass over the rows is enough."""
        return (self.distribution, self.link) == ("normal", "identity")

    @property
    def known_scale(self) -> bool:
        """Whether the variance follows from the mean, with no scale to estimate."""
        return self.distribution in ("poisson", "binomial")

    def _objects(self) -> tuple[Any, Any]:
        from skhousing.gam._pygam import distribution_and_link

        return distribution_and_link(self.distribution, self.link)

    def check_target(self, y: np.ndarray) -> None:
        """Refuse values that the distribution cannot produce."""
        if self.distribution == "normal":
            return
        if self.distribution == "binomial":
            outside, domain = (y < 0) | (y > 1), "between 0 and 1"
        elif self.distribution == "poisson":
            outside, domain = y < 0, "non-negative"
        else:
            outside, domain = y <= 0, "positive"
        if outside.any():
            raise ValueError(
                f"distribution={self.distribution!r} needs y to be {domain}, and it is "
                f"not in {describe_rows(outside)}. Drop or correct those rows."
            )

    def link_of(self, mean: float) -> float:
        """Return the intercept that predicts the target's mean."""
        if self.link == "identity":
            return mean
        distribution, link = self._objects()
        with np.errstate(all="ignore"):
            linear = float(link.link(np.float64(mean), distribution))
        if not np.isfinite(linear):
            raise ValueError(
                f"link={self.link!r} cannot reach the mean of y, {mean:g}."
            )
        return linear

    def mean_of(self, linear: np.ndarray) -> np.ndarray:
        """Apply the inverse link."""
        if self.link == "identity":
            return linear
        distribution, link = self._objects()
        return link.mu(linear, distribution)

    def deviance(
        self, y: np.ndarray, mean: np.ndarray, weights: np.ndarray | None
    ) -> float:
        """Return the deviance, which for least squares is the sum of squares."""
        distribution = self._objects()[0]
        return float(
            distribution.deviance(y, mean, weights=weights, scaled=False).sum()
        )

    def linearize(
        self, y: np.ndarray, linear: np.ndarray, weights: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Return the working response and weights, and the deviance or infinity."""
        distribution, link = self._objects()
        with np.errstate(all="ignore"):
            mean = link.mu(linear, distribution)
            slope = link.gradient(mean, distribution)
            response = linear + (y - mean) * slope
            working = 1 / (slope**2 * distribution.V(mu=mean, weights=weights))
            deviance = self.deviance(y, mean, weights)
        if not (
            np.isfinite(deviance + response + working).all() and working.min() >= 0
        ):
            return linear, np.ones(len(y)), np.inf
        return response, working, deviance

    def saturated(self, y: np.ndarray, weights: np.ndarray | None) -> float:
        """Sum the part of an exact fit's log likelihood that is free of the scale."""
        if self.distribution == "poisson":
            terms = xlogy(y, y) - y - gammaln(y + 1)
        elif self.distribution == "binomial":
            terms = xlogy(y, y) + xlogy(1 - y, 1 - y)
        else:
            terms = xlogy(-_VARIANCE_POWERS[self.distribution] / 2, y)
        return float(terms.sum() if weights is None else weights @ terms)

    def log_likelihood(
        self, saturated: float, n_observations: float, deviance: float
    ) -> float:
        """Return the log likelihood, with the mean deviance as any unknown scale."""
        if self.known_scale:
            return float(saturated - deviance / 2)
        scale = max(deviance / n_observations, _MIN_SCALE)
        if self.distribution == "gamma":
            shape = 1 / scale
            constant = xlogy(shape, shape) - shape - gammaln(shape)
        else:
            constant = -np.log(2 * np.pi * scale) / 2
        return float(saturated + n_observations * (constant - 1 / 2))
