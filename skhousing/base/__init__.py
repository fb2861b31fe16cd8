"""The protocols through which the rest of the package knows a model.

Ranges, reasons, comparables, plots and Dask never ask what class a model is. They call
the functions here, which see through a ``Pipeline``, a fitted search and a
``FrozenEstimator``, and use a protocol where the model has it. To take part, an
estimator needs only the protocol's method. It inherits from nothing.
"""

from skhousing.base._contributions import Contributions
from skhousing.base._explain import (
    output_names,
    predict_contributions,
    trace_contributions,
)
from skhousing.base._models import (
    find_part,
    fits_log_prices,
    has_intervals,
    highest_level,
    predict_with_interval,
    predict_with_uncertainty,
    unwrap,
)
from skhousing.base._partitions import Partitions, fit_on_partitions
from skhousing.base._protocols import (
    BLANK_EFFECT,
    SupportsContributions,
    SupportsCurves,
    SupportsInference,
    SupportsIntervals,
    SupportsPartitions,
    SupportsPhrases,
    SupportsPriceIndex,
    SupportsRestating,
    SupportsTerms,
    SupportsTracing,
    SupportsUncertainty,
    supports,
)

__all__ = [
    "BLANK_EFFECT",
    "Contributions",
    "Partitions",
    "SupportsContributions",
    "SupportsCurves",
    "SupportsInference",
    "SupportsIntervals",
    "SupportsPartitions",
    "SupportsPhrases",
    "SupportsPriceIndex",
    "SupportsRestating",
    "SupportsTerms",
    "SupportsTracing",
    "SupportsUncertainty",
    "find_part",
    "fit_on_partitions",
    "fits_log_prices",
    "has_intervals",
    "highest_level",
    "output_names",
    "predict_contributions",
    "predict_with_interval",
    "predict_with_uncertainty",
    "supports",
    "trace_contributions",
    "unwrap",
]
