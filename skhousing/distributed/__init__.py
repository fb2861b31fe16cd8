"""Fit and predict on Dask DataFrames. This needs the ``dask`` extra."""

from skhousing.distributed._markets import MarketModels, fit_markets
from skhousing.distributed._partitions import fit_partitions
from skhousing.distributed._predict import predict_partitions

__all__ = ["MarketModels", "fit_markets", "fit_partitions", "predict_partitions"]
