"""A detector that learns from an analyst's marks."""

from isogrove.detectors.feedback.detector import FeedbackDetector

__all__ = ["FeedbackDetector"]
