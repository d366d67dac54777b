"""The autoencoder, and its training."""

from isogrove.detectors.autoencoder.detector import AutoencoderDetector

__all__ = ["AutoencoderDetector"]
