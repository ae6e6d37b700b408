"""Building a computation one request at a time, and lowering any version of it to HLO."""

from .computation import UserComputation, observe
from .handles import (
    ComputationDataHandle,
    ComputationHandle,
    VersionedComputationHandle,
    accepts,
    home_of,
)
from .lowering import Lowering, lower
from .python_source import python_source
from .requests import OperationRequest, ParameterRequest, SessionComputation, describe_attributes
from .resolving import Version, root_of, version_number, versioned

Built = UserComputation | VersionedComputationHandle | ComputationDataHandle
"""Whatever stands for a version of a computation."""

__all__ = [
    "Built",
    "ComputationDataHandle",
    "ComputationHandle",
    "Lowering",
    "OperationRequest",
    "ParameterRequest",
    "SessionComputation",
    "UserComputation",
    "Version",
    "VersionedComputationHandle",
    "accepts",
    "describe_attributes",
    "home_of",
    "lower",
    "observe",
    "python_source",
    "root_of",
    "version_number",
    "versioned",
]
