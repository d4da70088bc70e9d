"""A client for a Ropewalk service: numpy arrays in, numpy arrays out."""

from .client import Client, Job
from .errors import CancelledError, ProblemError, RopewalkError, UnreachableError
from .geometry import Geometry, IndexLists, Keyed, Result

__all__ = [
    "CancelledError",
    "Client",
    "Geometry",
    "IndexLists",
    "Job",
    "Keyed",
    "ProblemError",
    "Result",
    "RopewalkError",
    "UnreachableError",
]
