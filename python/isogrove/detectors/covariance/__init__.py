"""The detectors that are built on a covariance matrix."""

from isogrove.detectors.covariance.gaussian import GaussianDetector
from isogrove.detectors.covariance.mcd import MCDDetector
from isogrove.detectors.covariance.pca import PCADetector

__all__ = ["GaussianDetector", "MCDDetector", "PCADetector"]
