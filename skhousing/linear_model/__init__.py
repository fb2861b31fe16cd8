"""Least squares, and shrunken effects for columns with many levels."""

from skhousing.linear_model._encoder import BaseEffectsEncoder
from skhousing.linear_model._normal_equation import NormalEquationRegressor
from skhousing.linear_model._random_effects import RandomEffectsRegressor
from skhousing.linear_model._terms import ShrunkenEffects, SparseTerm
from skhousing.linear_model._wide import WideColumns

__all__ = [
    "BaseEffectsEncoder",
    "NormalEquationRegressor",
    "RandomEffectsRegressor",
    "ShrunkenEffects",
    "SparseTerm",
    "WideColumns",
]
