"""Fast anomaly detection that says why a row is strange.

Names load on first use, so that ``import isogrove`` and the command line start at once.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from isogrove import distributed as distributed
    from isogrove import evaluation as evaluation
    from isogrove import plot as plot
    from isogrove import tracks as tracks
    from isogrove._core import ModelFileError as ModelFileError
    from isogrove._core import has_openmp as has_openmp
    from isogrove._core import kernel as kernel
    from isogrove._core import thread_count as thread_count
    from isogrove.detectors.auto import AutoDetector as AutoDetector
    from isogrove.detectors.autoencoder import AutoencoderDetector as AutoencoderDetector
    from isogrove.detectors.base import Detector as Detector
    from isogrove.detectors.covariance import GaussianDetector as GaussianDetector
    from isogrove.detectors.covariance import MCDDetector as MCDDetector
    from isogrove.detectors.covariance import PCADetector as PCADetector
    from isogrove.detectors.feedback import FeedbackDetector as FeedbackDetector
    from isogrove.detectors.forest import IsolationForest as IsolationForest
    from isogrove.detectors.neighbors import NeighborsDetector as NeighborsDetector
    from isogrove.detectors.svm import OneClassSVMDetector as OneClassSVMDetector
    from isogrove.errors import InputError as InputError
    from isogrove.series.arima import ARIMADetector as ARIMADetector
    from isogrove.series.detector import SeriesDetector as SeriesDetector
    from isogrove.series.episodes import EpisodeRules as EpisodeRules
    from isogrove.series.subsequence import SubsequenceDetector as SubsequenceDetector
    from isogrove.tracks.detector import TrackDetector as TrackDetector

__version__ = "0.1.0"

_MODULES = ("distributed", "evaluation", "plot", "tracks")
_HOMES = {
    "ARIMADetector": "series.arima",
    "AutoDetector": "detectors.auto",
    "AutoencoderDetector": "detectors.autoencoder",
    "Detector": "detectors.base",
    "EpisodeRules": "series.episodes",
    "FeedbackDetector": "detectors.feedback",
    "GaussianDetector": "detectors.covariance",
    "InputError": "errors",
    "IsolationForest": "detectors.forest",
    "MCDDetector": "detectors.covariance",
    "ModelFileError": "_core",
    "NeighborsDetector": "detectors.neighbors",
    "OneClassSVMDetector": "detectors.svm",
    "PCADetector": "detectors.covariance",
    "SeriesDetector": "series.detector",
    "SubsequenceDetector": "series.subsequence",
    "TrackDetector": "tracks.detector",
    "has_openmp": "_core",
    "kernel": "_core",
    "thread_count": "_core",
}
# The class of each kind of saved model.
_KINDS = {
    "arima": "ARIMADetector",
    "auto": "AutoDetector",
    "autoencoder": "AutoencoderDetector",
    "feedback": "FeedbackDetector",
    "forest": "IsolationForest",
    "gaussian": "GaussianDetector",
    "mcd": "MCDDetector",
    "neighbors": "NeighborsDetector",
    "pca": "PCADetector",
    "series": "SeriesDetector",
    "subsequence": "SubsequenceDetector",
    "svm": "OneClassSVMDetector",
    "tracks": "TrackDetector",
}
__all__ = ["get_include", "load"]
__all__ += list(_HOMES)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that ``save`` wrote. No code in the file is run.

    Raises
    ------
    ModelFileError
        If the file is not a model, is truncated or damaged, or comes from a newer release.
    """
    from isogrove.storage import read_model

    return read_model(path, lambda kind: __getattr__(_KINDS[kind]) if kind in _KINDS else None)


def get_include() -> str:
    """Return the folder to put on a C, C++ or Cython compiler's include path."""
    from pathlib import Path

    return str(Path(__file__).parent / "include")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"isogrove.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'isogrove' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"isogrove.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES, "__version__"])
