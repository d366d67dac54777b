"""The constants that scores depend on. A model saves them, so a new default leaves it alone."""

from dataclasses import dataclass
from typing import ClassVar

from isogrove.storage import Real, Saved, Whole

_LENGTH, _POSITIVE = Whole(1, 65_536), Real(1e-12, 1e12)


@dataclass
class ViewConstants(Saved):
    """The constants of ``SeriesDetector``. Lengths are in points."""

    # The short window, and the longest one that a forecast looks back over.
    window: int = 16
    reach: int = 64
    # A lone spike lies this many mean steps beyond both neighbours, which is about four deviations
    # of normal noise. The mean is over the last ``spike_window`` steps.
    spike_steps: float = 3.0
    spike_window: int = 32
    # The median of seven cycles ignores three odd ones, and adds a fifth to the noise's variance.
    cycles: int = 7
    # What is usual is drawn from two weeks of five-minute data, and is updated once a block.
    memory: int = 4096
    block: int = 32
    # The running variance clips its largest blocks, so that one incident cannot inflate it.
    clipped_blocks: int = 3
    # Old windows are dropped this many at a time, so that one tree serves as many queries.
    search_block: int = 512
    # Past this many deviations a view counts by its logarithm, so that one heavy-tailed view cannot
    # outvote several that agree.
    knee: float = 4.0
    # Distances have a long tail: in normal noise, half their standard score matches the others.
    shape_divisor: float = 2.0
    # A view at this many deviations is clear enough to name the kind of anomaly.
    clear: float = 3.0
    # Added to the mean step, so that its logarithm is finite for a stuck sensor.
    smallest_step: float = 1e-3

    saved_state: ClassVar = {
        **dict.fromkeys(("window", "reach", "spike_window", "memory", "search_block"), _LENGTH),
        **dict.fromkeys(("cycles", "block", "clipped_blocks"), Whole(1, 256)),
        **dict.fromkeys(
            ("spike_steps", "knee", "shape_divisor", "clear", "smallest_step"), _POSITIVE
        ),
    }


@dataclass
class FilterConstants(Saved):
    """The constants of ``ARIMADetector``. Sizes are in deviations of the shocks."""

    # A longer gap, in steps, is not forecast across: the filter starts up again after it.
    longest_gap: int = 256
    # This many flags in a row are a new level, and in one place of the cycle a new season.
    patience: int = 3
    # The deviation of the diffuse prior, which stands for an unknown quantity.
    diffuse: float = 1e4
    # A column of the covariance factor this short changes a score by 0.5% at most, and is dropped.
    negligible: float = 0.1
    # After a larger shift, rounding has spoilt the state, and the filter starts up again.
    largest_shift: float = 1e9
    # Steps after which the slowest filter that is fitted has forgotten how it began.
    warm_up: int = 1000

    saved_state: ClassVar = {
        **dict.fromkeys(("longest_gap", "patience", "warm_up"), _LENGTH),
        **dict.fromkeys(("diffuse", "negligible", "largest_shift"), _POSITIVE),
    }
