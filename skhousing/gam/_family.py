"""A distribution and a link, in the form that reweighted least squares needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skhousing._utils.validation import check_option, describe_rows

_DEFAULT_LINKS = {
    "normal": "identity",
    "gamma": "log",
    "inv_gauss": "log",
    "poisson": "log",
    "binomial": "logit",
}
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
            deviance = distribution.deviance(
                y, mean, weights=weights, scaled=False
            ).sum()
        if not (
            np.isfinite(deviance + response + working).all() and working.min() >= 0
        ):
            return linear, np.ones(len(y)), np.inf
        return response, working, float(deviance)
