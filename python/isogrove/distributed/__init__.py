"""Fit and score tables that outgrow a machine: Dask arrays and frames, and Spark frames."""

from isogrove.distributed.interface import episodes, fit, sample, score

__all__ = ["episodes", "fit", "sample", "score"]
