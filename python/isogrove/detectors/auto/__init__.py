"""The default detector."""

from isogrove.detectors.auto.detector import AutoDetector

__all__ = ["AutoDetector"]
