"""Detectors for recorded and live time series."""
