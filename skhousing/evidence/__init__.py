"""Value homes of which little is known, or around which little has sold."""

from skhousing.evidence._imputation import Imputations
from skhousing.evidence._imputer import FactImputer
from skhousing.evidence._regressor import ThinEvidenceRegressor

__all__ = ["FactImputer", "Imputations", "ThinEvidenceRegressor"]
