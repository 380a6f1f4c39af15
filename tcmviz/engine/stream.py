"""The examples of an experiment, in the order of its trials, with their random numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import asdict

from tcmviz.data.dataset import Dataset, SourceColumn
from tcmviz.data.distributions import Distribution
from tcmviz.data.embedding import Interleaving
from tcmviz.data.groups import UNSEEN, Groups, column_to_calibrate, grouped
from tcmviz.data.loading import load
from tcmviz.data.shifts import Shift, shifted, shifted_rows
from tcmviz.data.sources import Known, distribution_of
from tcmviz.experiment import Experiment
from tcmviz.predictors.measure import Categories, Examples
from tcmviz.support.arrays import Floats, Ints, read_only
from tcmviz.support.cache import Cache
from tcmviz.support.progress import Progress
from tcmviz.support.randomness import Purpose, uniforms
from tcmviz.teachers.recorded import recorded_delays

_SAMPLE_FOR_BINS = 20_000


@dataclass(frozen=True, eq=False)
class Scaling:
    """Subtracts a centre and divides by a spread that depend on neither labels nor order."""

    centre: Floats
    spread: Floats

    def apply(self, objects: Floats) -> Floats:
        return (objects - self.centre) / self.spread

    def undo(self, features: Floats) -> Floats:
        return features * self.spread + self.centre


@dataclass(frozen=True, eq=False)
class Stream:
    """The examples of one experiment, in the order of its trials. `stream_of` makes one."""

    objects: Floats
    """The objects as they are shown, in the source's own units.

    The predictor sees `examples.objects`, which may be scaled. If the objects are a model's probabilities for
    two labels, only the second probability is shown.
    """
    examples: Examples
    tau: Floats
    """The random number with which each trial breaks ties between scores."""
    rows: Ints
    """The row of the source, counted from 1, that each example came from."""
    label_names: tuple[str, ...]
    feature_names: tuple[str, ...]
    image_side: int | None
    scaling: Scaling | None
    distribution: Distribution | None
    """The distribution before any shift, if it is known. `distribution_at` gives the one in force."""
    seed: int
    dataset: Dataset
    """The data from which the examples were chosen."""
    shift: Shift | None = None

    def __len__(self) -> int:
        return len(self.tau)

    @property
    def labels(self) -> Ints:
        return self.examples.labels

    @cached_property
    def places(self) -> Ints:
        """The position of each example in `dataset`."""
        order = np.argsort(self.dataset.rows, kind="stable")
        return read_only(order[np.searchsorted(self.dataset.rows[order], self.rows)])

    def recorded_delays(self) -> Ints:
        """Return how many trials each example's label waited in the user's log, which must record that."""
        assert self.dataset.times is not None and self.dataset.label_times is not None
        return recorded_delays(self.dataset.times, self.dataset.label_times)[self.places]

    @property
    def frame(self) -> Any:
        """The pandas data frame that the objects were read from, if any."""
        return self.dataset.frame

    @cached_property
    def columns(self) -> tuple[SourceColumn, ...]:
        """The source's own columns, whose rows are those that `rows` counts. Pixels are left out."""
        if self.distribution:  # The dataset holds the sample as it was before any shift.
            return self.distribution.columns(self.objects[np.argsort(self.rows)])
        pixels = set(self.feature_names if self.image_side else ())
        return tuple(column for column in self.dataset.columns if column.name not in pixels)

    def groups(self, name: str) -> Groups:
        """Group the examples by the one of `columns` that has exactly this name."""

        def make() -> Groups:
            # Bins that come from the whole source stay as they are when the run is made longer.
            whole = self.distribution.sample(_SAMPLE_FOR_BINS, 0) if self.distribution else self.dataset
            column, population = (
                next(each for each in columns if each.name == name)
                for columns in (self.columns, whole.columns)
            )
            day_first = whole.origin.day_first if whole.origin else None
            return grouped(column, self.rows, day_first, population.values[whole.rows - 1])

        return self.examples.derive((Groups, name), make)

    def calibrated_groups(self, experiment: Experiment) -> Groups | None:
        """Return the groups within which an experiment on these examples ranks them, if it has any."""
        if not experiment.by_group:
            return None
        return self.groups(column_to_calibrate(self.dataset, experiment.by_group).name)

    def categories(self, experiment: Experiment) -> Categories:
        """Return the categories within which an experiment on these examples ranks them."""
        groups = self.calibrated_groups(experiment)
        of_example = groups.of_example.astype(np.int64) if groups else None
        return Categories.of(self.examples, experiment.predictor.by_label, of_example)

    def columns_at(self, objects: Floats) -> tuple[SourceColumn, ...]:
        """Return the columns whose cells follow from these objects, which are in the form that is shown."""
        if self.distribution:
            return self.distribution.columns(objects)
        return tuple(map(SourceColumn, self.feature_names, objects.T))

    def imagined_groups(self, experiment: Experiment, objects: Floats, example: int) -> Ints:
        """Return the group of each imagined object: its own if that follows from it, else this example's."""
        if not (groups := self.calibrated_groups(experiment)):
            return np.zeros(len(objects), dtype=np.int64)
        assert groups.place
        column = next((each for each in self.columns_at(objects) if each.name == groups.column), None)
        own = groups.place(column) if column else np.full(len(objects), UNSEEN)
        return np.where(own == UNSEEN, groups.of_example[example], own).astype(np.int64)

    def features_of(self, objects: Floats) -> Floats:
        """Convert objects from the form in which they are shown to the form that the predictor sees."""
        if objects.shape[-1] < self.examples.objects.shape[1]:
            return np.concatenate([1 - objects, objects], axis=-1)
        return self.scaling.apply(objects) if self.scaling else objects

    def frame_rows(self, chosen: Ints) -> Any:
        """Return the rows of the user's data frame for these examples, with any shift of objects applied."""
        rows = self.frame.iloc[self.rows[chosen] - 1]
        if not self.shift or self.shift.kind != "objects":
            return rows
        numbers = self.frame.select_dtypes("number").iloc[self.rows - 1]
        rows = rows.copy()
        for name, spread in numbers.std(ddof=0).items():
            rows[name] = rows[name] + spread * self.shift.shares(chosen + 1)
        return rows

    def unscaled(self, features: Floats) -> Floats:
        return self.scaling.undo(features) if self.scaling else features

    def as_frame(self, features: Floats) -> Any:
        """Return imagined objects in the form of `frame`."""
        return type(self.frame)(self.unscaled(features), columns=self.feature_names)

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        """The lowest and highest value of each feature, in the distribution or else among the objects."""
        if self.distribution:
            return self.distribution.box()
        return self.objects.min(axis=0), self.objects.max(axis=0)

    @cached_property
    def interleaving(self) -> Interleaving:
        """The function that folds the predictor's features on a line (Vovk, §3.3)."""
        low, high = np.sort(self.features_of(np.array(self.box)), axis=0).tolist()
        return Interleaving(tuple(low), tuple(high))

    def distribution_at(self, trial: int) -> Distribution | None:
        """Return the distribution to show at a trial, counted from 1. A gradual shift moves it in stages."""
        if not (self.distribution and self.shift and (stage := self.shift.stage(trial))):
            return self.distribution
        return self.examples.derive((Shift, stage), lambda: self._shifted_by(stage))

    def _shifted_by(self, share: Floats | float) -> Distribution:
        assert self.distribution and self.shift
        return shifted(self.distribution, self.shift.kind, share, self._offset)

    @cached_property
    def _offset(self) -> Floats:
        return np.asarray(self.dataset.objects.std(axis=0))

    @cached_property
    def posterior(self) -> Callable[[Floats], Floats]:
        """The true P(y | x) before any shift, as a function of the predictor's features. It must be known."""
        distribution, scaling = self.distribution, self.scaling
        assert distribution is not None
        return lambda features: distribution.posterior(scaling.undo(features) if scaling else features)

    @property
    def nbytes(self) -> int:
        derived: int = sum(getattr(each, "nbytes", 0) for each in list(self.examples.derived.values()))
        return self.objects.nbytes * (3 if self.scaling else 2) + 64 * len(self) + derived


_recent: Cache[tuple[object, ...], Stream] = Cache(64 * 2**20, lambda stream: stream.nbytes)


def data_key(experiment: Experiment) -> tuple[object, ...]:
    """Return a key that is equal for experiments that have the same examples in the same order."""
    of_the_method = ("predictor", "teacher", "by_group", "adapt", "adapt_step")
    return tuple(value for name, value in asdict(experiment).items() if name not in of_the_method)


def stream_of(experiment: Experiment, progress: Progress) -> Stream:
    """Return an experiment's stream. Runs on the same data share one, so a measure can reuse its work."""
    return _recent.get_or_make(data_key(experiment), lambda: build_stream(experiment, progress))


def build_stream(experiment: Experiment, progress: Progress, *, in_file_order: bool = False) -> Stream:
    """Build a stream that no cache holds on to.

    With `in_file_order`, the chosen rows come in the order of their times, or else in that of the file.
    """
    source, seed, length = experiment.source, experiment.seed, experiment.length
    if isinstance(source, Known):
        distribution: Distribution | None = distribution_of(source)
        dataset = distribution_of(source).sample(length, seed)
    else:
        distribution, dataset = None, load(source, progress)
    progress.check()
    chosen = _choose_rows(dataset, experiment)
    if in_file_order:
        # Rows with the same time stay shuffled, since the file's order says nothing of theirs.
        rows = np.arange(len(dataset.rows))[chosen]
        chosen = rows[np.argsort(rows if dataset.times is None else dataset.times[rows], kind="stable")]
        if np.array_equal(chosen, np.arange(length)):
            chosen = slice(length)  # A slice shares the objects, which can take hundreds of megabytes.
    objects, labels = dataset.objects[chosen], dataset.labels[chosen]
    if (shift := experiment.shift) and shift.draws_afresh:
        assert distribution is not None
        shares = shift.shares(np.arange(1, length + 1))
        objects, labels = shifted(distribution, shift.kind, shares).apply(objects, labels, seed)
    elif shift:
        objects, labels = shifted_rows(shift, objects, labels, len(dataset.label_names), seed)
    scaling = scaling_of(dataset, distribution) if experiment.standardised else None
    examples = Examples(
        read_only(np.ascontiguousarray(scaling.apply(objects) if scaling else objects)),
        read_only(labels),
        read_only(uniforms(seed, Purpose.SIGMA, length)),
        len(dataset.label_names),
    )
    shown = slice(int(dataset.model_outputs and examples.label_count == 2), None)
    return Stream(
        read_only(objects[:, shown]),
        examples,
        read_only(uniforms(seed, Purpose.TAU, length)),
        read_only(dataset.rows[chosen]),
        dataset.label_names,
        dataset.feature_names[shown],
        dataset.image_side,
        scaling,
        distribution,
        seed,
        dataset,
        shift,
    )


def scaling_of(dataset: Dataset, distribution: Distribution | None = None) -> Scaling | None:
    """Return the scaling that standardises each feature, or None if there is only one feature."""
    if dataset.objects.shape[1] == 1:
        return None  # Scaling would change no neighbour on a line, and its rounding would break exact ties.
    points, weights = distribution.quadrature() if distribution else (dataset.objects, None)
    # Dividing by a power of two is exact, and keeps huge or tiny features from overflowing when squared.
    unit = np.ldexp(1.0, np.frexp(np.abs(points).max(axis=0))[1] - 1)
    centre = np.average(points / unit, axis=0, weights=weights)
    spread = np.sqrt(np.average((points / unit - centre) ** 2, axis=0, weights=weights))
    return Scaling(centre * unit, np.where(np.ptp(points, axis=0) > 0, spread * unit, 1.0))


def _choose_rows(dataset: Dataset, experiment: Experiment) -> Ints | slice:
    """Return the positions in the dataset of the run's examples, in the order of the trials."""
    length, count = experiment.length, len(dataset.labels)
    chosen: Ints | slice = slice(length)
    if experiment.order == "time":
        assert dataset.times is not None
        # Rows with the same time come as the file has them. A slice shares the objects, which can be large.
        is_in_order = (np.diff(dataset.times) >= 0).all()
        return chosen if is_in_order else np.argsort(dataset.times, kind="stable")[:length]
    # A distribution's sample is random already. It is not shuffled, so that a long run extends a shorter one.
    if experiment.order != "file" and not isinstance(experiment.source, Known):
        chosen = np.argsort(uniforms(experiment.seed, Purpose.SHUFFLE, count), kind="stable")[:length]
    if experiment.order == "sorted":
        rows = np.arange(count)[chosen]
        return rows[np.argsort(dataset.labels[rows], kind="stable")]
    return chosen
