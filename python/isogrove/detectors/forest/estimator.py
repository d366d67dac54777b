"""The isolation forest's parameters, and the ways in which it gets its trees and threshold."""

import warnings
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from isogrove import _core
from isogrove._checks import check_count, threads_for
from isogrove._types import Floats, Indices
from isogrove.detectors.calibration import contamination_threshold
from isogrove.detectors.forest import features, importing, settings
from isogrove.detectors.forest.fitted import FittedForest
from isogrove.detectors.forest.stream import Stream
from isogrove.storage import Field, Fields, Flag, Maybe, Part, Tuple, Whole
from isogrove.table import Rows, Schema
from isogrove.table.ranges import UsualRanges
from isogrove.table.streams import admit_categories, recount_categories

_MAX_WEIGHTED_SAMPLE = 2**20  # rows drawn by weight to find a contamination cut


class IsolationForest(FittedForest):
    """Isolation forest (Liu, Ting and Zhou 2008): strange rows take few random cuts to isolate.

    The score is ``2 ** (-path_length / c(max_samples_))``, in (0, 1]. A row's contributions from
    ``explain`` add up to ``log2(anomaly_score / baseline_score_)``.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    max_samples : "auto", int or float
        The rows that each tree is grown on: at most 256, a count, or a share of the table.
    contamination : float or "auto", optional
        Flag this share of the training rows. "auto" is the paper's cut at 0.5.
    max_features : int or float
        The features that each tree may use: a count, or a share.
    bootstrap : bool
        Draw each tree's rows with replacement.
    n_jobs : int, optional
        At most this many threads. By default, the cores that the process is allowed.
    random_state : int, RandomState or Generator, optional
        One seed gives the same bits at any number of threads, with any kernel.
    verbose : int
        Above 0, ``fit`` prints what it grew.
    warm_start : bool
        Let ``fit`` keep the trees that it has, and add to them up to ``n_estimators``.
    max_depth : int, optional
        By default ``ceil(log2(max_samples_))``. No tree is deeper than 4,096.
    split : "axis" or "oblique"
        Cut across one feature, or across a random direction in the plane of two.
    leaf_adjustment : bool
        Add c(rows in the leaf) to a path's depth, as the paper does.
    range_guard : bool
        Shorten the paths of a row that lies outside the training range of any feature.
    false_alarm_rate : float
        The share of new, normal rows to flag, unless ``contamination`` or ``threshold`` is given.
    novelty : bool
        True says that every training row is normal, so all of them set the threshold.
    threshold : float, optional
        Flag scores above this, and skip the calibration.
    reservoir_size : int
        The latest rows that ``partial_fit`` keeps, and the rows over which it replaces every tree.
    columns : dict, optional
        How to read some columns, instead of what is inferred: a name or position, to "number",
        "category", "time" or "ignore".
    by : str, int or list, optional
        Judge each row against its own group, which these columns name. ``partial_fit`` and
        ``warm_start`` keep what the first table showed of the groups.
    bad_cells : "raise" or "missing"
        Refuse a cell that cannot be read, or count it as missing and warn.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(1000, 2))
    >>> IsolationForest(random_state=0).fit(rows).is_anomaly([[0, 0], [0, 9]])
    array([False,  True])
    """

    kind = "forest"
    saved_state: ClassVar[Fields] = {
        "threshold": None,  # it is saved with the trees, where C and C++ read and write it
        "seed": Field("_seed", Whole(0, 2**64 - 1)),
        "sampling": Field("_sampling", Maybe(Tuple(Whole(), Flag()))),
        "stream": Field("_stream", Maybe(Part(Stream, features="features"))),
    }

    _isolation_scores = True
    _seed: int
    _sampling: tuple[int, bool] | None  # the rows and bootstrap that give estimators_samples_
    _stream: Stream | None

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_samples: str | float = "auto",
        contamination: str | float | None = None,
        max_features: float = 1.0,
        bootstrap: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        max_depth: int | None = None,
        split: str = "axis",
        leaf_adjustment: bool = True,
        range_guard: bool = True,
        false_alarm_rate: float = 0.01,
        novelty: bool = False,
        threshold: float | None = None,
        reservoir_size: int = 4096,
        columns: dict[Any, str] | None = None,
        by: Any = None,
        bad_cells: str = "raise",
    ) -> None:
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.contamination = contamination
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.warm_start = warm_start
        self.max_depth = max_depth
        self.split = split
        self.leaf_adjustment = leaf_adjustment
        self.range_guard = range_guard
        self.false_alarm_rate = false_alarm_rate
        self.novelty = novelty
        self.threshold = threshold
        self.reservoir_size = reservoir_size
        self.columns = columns
        self.by = by
        self.bad_cells = bad_cells

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Grow the trees and set the threshold. ``y`` is ignored.

        Rows are sampled in proportion to ``sample_weight``. Whole numbers count as repeats, so a
        weight of 0 is the same as leaving the row out.
        """
        warm = self.warm_start and self.__sklearn_is_fitted__()
        with self._fitting(X, keep_schema=warm) as (rows, seed):
            weights = settings.weights_for(sample_weight, len(rows))
            if warm:
                self._add_trees(rows, weights)
            else:
                self._fit(rows, seed, weights)
                self._set_weighted_threshold(rows, weights)
        if self.verbose:
            print(f"{self.n_trees_} trees of {self.max_samples_} rows; {_core.kernel()} kernel")
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn from the next rows of a stream, in constant memory. ``y`` is ignored.

        The oldest trees give way to new ones, grown on the latest ``reservoir_size`` rows, and
        the threshold follows. Those rows are part of the model, and are saved with it.
        """
        forest = self._forest if self.__sklearn_is_fitted__() else None
        size = settings.reservoir_for(self, forest.sample_size if forest else 0)
        if (
            forest
            and self._stream
            and type(X) is np.ndarray
            and (stream := self._stream.appended(self._rows(X), forest, size))
        ):
            self._stream = stream
            return self
        earlier = dict(self.__dict__)
        if forest:
            self.schema_ = admit_categories(self.schema_, X, type(self).__name__)
        with self._fitting(X, keep_schema=forest is not None) as (batch, seed):
            if forest is None:
                self._seed, self._stream, self.threshold_ = seed, None, 1.0
            elif self._stream is None:
                self._check_own_trees()
            options = settings.options_for(self, size // 2, batch.width, self._seed)
            stream = self._stream or Stream(batch.width, forest.n_trees if forest else 0)
            self._stream, self._forest, held_out = stream.advance(
                forest, self.threshold_, batch, options, size, threads_for(self.n_jobs)
            )
            if self._forest is forest:  # so the calibration, which a fit discards, still holds
                self.__dict__ = earlier | self.__dict__
            else:
                rows, self._sampling = self._stream.rows, None
                if not self._stream.inherited and (new := recount_categories(self.schema_, rows)):
                    self.schema_, rows = new
                    self._stream, self._forest, held_out = self._stream.recoded(
                        rows, self._forest, options, held_out is not None, threads_for(self.n_jobs)
                    )
                self.schema_ = replace(self.schema_, usual=UsualRanges.learn(rows))
                if held_out is not None and self._calibrates():
                    self.threshold_ = self._threshold_for(self._score(held_out))
                else:
                    self._set_threshold(rows, self._seed)
        return self

    @property
    def estimators_samples_(self) -> list[Indices]:
        """The rows of each tree, for a forest that ``fit`` grew on one table without weights."""
        if self._sampling is None:
            raise AttributeError("estimators_samples_ needs a fit on one table, without weights")
        n_rows, bootstrap = self._sampling
        options = _core.Options(1, self.max_samples_, 0, 0, self._seed, bootstrap, *[False] * 3)
        samples = []
        for options.first_tree in range(self.n_trees_):
            samples.append(_core.sampled_rows(n_rows, options, None).astype(np.intp))
        return samples

    @classmethod
    def from_sklearn(cls, model: Any) -> Self:
        """Run a fitted scikit-learn ``IsolationForest`` or PyOD ``IForest`` on this kernel.

        The result has the same scores, to 1e-6, and the same threshold. It has no range guard.
        """
        source, threshold = importing.unwrap(model)
        shared = {name: getattr(source, name) for name in importing.PARAMETERS}
        forest = cls(**shared, range_guard=False)
        forest._adopt(importing.import_trees(source), importing.import_schema(source), threshold)
        return forest

    def _options(self, rows: Rows, weights: Floats | None) -> _core.Options:
        n_rows = _core.weighted_rows(len(rows), weights)
        return settings.options_for(self, n_rows, rows.width, self._seed)

    def _fit(self, rows: Rows, seed: int, weights: Floats | None = None) -> None:
        self._seed, self._stream = seed, None
        options = self._options(rows, weights)
        self._forest = _core.Forest.fit(rows.data, options, weights, threads_for(self.n_jobs))
        self._sampling = (len(rows), options.bootstrap) if weights is None else None
        if self.max_samples != "auto" and self.max_samples_ < float(self.max_samples):
            warnings.warn(
                f"max_samples ({self.max_samples}) is greater than the total number of samples "
                f"({self.max_samples_}); each tree uses them all",
                stacklevel=3,
            )

    def _add_trees(self, rows: Rows, weights: Floats | None) -> None:
        self._check_own_trees()
        options, have = self._options(rows, weights), self.n_trees_
        if options.trees < have:
            raise ValueError(
                f"with warm_start, n_estimators must be at least the {have} trees that the forest "
                f"has; got {options.trees}"
            )
        if options.trees == have:
            warnings.warn(
                "Warm-start fitting without increasing n_estimators does not fit new trees.",
                stacklevel=3,
            )
        elif (n_rows := _core.weighted_rows(len(rows), weights)) < self.max_samples_:
            raise ValueError(
                f"with warm_start, X needs the {self.max_samples_} rows that each tree has "
                f"(max_samples_); got {n_rows}. partial_fit takes batches of any size"
            )
        else:
            options.trees, options.first_tree = options.trees - have, have
            options.sample_size = self.max_samples_
            threads = threads_for(self.n_jobs)
            self._forest = self._forest.regrown(rows.data, options, weights, 0, True, threads)
            if weights is not None or self._sampling != (len(rows), options.bootstrap):
                self._sampling = None
        self._stream = None
        self._set_weighted_threshold(rows, weights)
        if self._calibrates():
            # The threshold may have been estimated with trees grown on this table alone, while the
            # older trees can score it higher. New rows score no lower than the training rows do,
            # so the training rows' cut is a lower bound.
            seen = rows.take(self._draw(rows, weights, self._calibration_size()))
            floor = self._threshold_for(self._score(seen))
            self.threshold_ = max(self.threshold_, floor)

    def _check_own_trees(self) -> None:
        if len(self._forest.columns()) != self._forest.n_features:
            raise ValueError("trees cannot be added to a forest from from_sklearn; fit a new one")

    def _draw(self, rows: Rows, weights: Floats | None, count: int) -> Indices:
        """Choose up to ``count`` of the rows, each as often as its weight says."""
        options = self._options(rows, weights)
        options.sample_size, options.bootstrap = count, False
        return _core.sampled_rows(len(rows), options, weights).astype(np.intp)

    def _out_of_sample_scores(self, rows: Rows, seed: int, weights: Floats | None = None) -> Floats:
        """The core holds the rows out, so that C gets the same threshold."""
        options = self._options(rows, weights)
        options.sample_size = self.max_samples_
        return self._forest.fresh_scores(
            rows.data, options, weights, self._calibration_size(), threads_for(self.n_jobs)
        )

    def _calibration_size(self) -> int:
        return _core.calibration_size(self.false_alarm_rate)

    def _fixed_threshold(self) -> float | None:
        auto = isinstance(self.contamination, str) and self.contamination == "auto"
        return 0.5 if auto else super()._fixed_threshold()

    def _calibrates(self) -> bool:
        return self.threshold is None and self.contamination is None

    def _set_weighted_threshold(self, rows: Rows, weights: Floats | None) -> None:
        if weights is None or self._fixed_threshold() is not None:
            self._set_threshold(rows, self._seed)
        elif self._calibrates():
            scores = self._out_of_sample_scores(rows, self._seed, weights)
            self.threshold_ = self._threshold_for(scores)
        else:
            drawn = self._draw(rows, weights, max(len(rows), _MAX_WEIGHTED_SAMPLE))
            scores = self._score(rows)[drawn]
            self.threshold_ = contamination_threshold(scores, self.contamination)
            self.flagged_rate_ = float(np.mean(scores > self.threshold_))

    def _adopt(self, forest: _core.Forest, schema: Schema, threshold: float) -> None:
        self._forest, self.schema_, self.threshold_ = forest, schema, threshold
        self._seed, self._sampling, self._stream = 0, None, None

    def _restore(self, sections: dict[str, bytes]) -> None:
        self._forest = _core.Forest.from_sections(sections)
        self.threshold_ = self._forest.threshold

    def _restore_bare(self, sections: dict[str, bytes]) -> None:
        forest = _core.Forest.from_sections(sections)
        self._adopt(forest, features.schema_of(forest), forest.threshold)
        self.n_estimators, self.max_samples = forest.n_trees, forest.sample_size
        self.leaf_adjustment, self.range_guard = forest.leaf_adjustment, forest.range_guard
        if any(len(forest.tree(index)[1]) for index in range(forest.n_trees)):
            self.split = "oblique"

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if self._sampling is not None:
            check_count("training rows", self._sampling[0], self.max_samples_, 2**53)
        if self._stream is not None:
            self._stream.check(self._forest)
