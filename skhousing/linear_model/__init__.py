"""Least squares."""

from skhousing.linear_model._normal_equation import NormalEquationRegressor

__all__ = ["NormalEquationRegressor"]
