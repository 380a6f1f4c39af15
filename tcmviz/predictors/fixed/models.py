"""Where probabilities come from: a given function, or a scikit-learn estimator fitted on some examples.

A `Model` gives probabilities. A `Fitter` makes the models of one run from an estimator, which is built in or
is the user's own. `Estimator` holds the user's own safely.
"""

import multiprocessing
import warnings
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from tcmviz.data.probabilities import sum_to_one
from tcmviz.errors import Refusal
from tcmviz.predictors.measure import Examples, MeasureData
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.cache import Cache
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted, listed, shortened

_FEWEST_CELLS_FOR_THREADS = 1_000_000

Columns = Literal["features", "unscaled", "frame", "text"]
"""The form in which an estimator is given the objects.

"features" are as the TCM sees them, and "unscaled" are the same in their own units. "frame" is rows of the
user's data frame, and "text" is the one column of that frame.
"""

# A fitted forest of 100 trees, the largest built-in model, takes about this much for each training example.
_BYTES_AN_EXAMPLE = 2_000


class _Fit(NamedTuple):
    """A fitted estimator, as it is kept for later runs."""

    estimator: Any
    columns: list[int]
    """For each column of its probabilities, the place of that label among those that it was fitted on."""
    examples: int
    """The number of training examples, from which its size in memory is guessed."""


_fitted: Cache[Hashable, _Fit] = Cache(300 * 2**20, lambda fit: _BYTES_AN_EXAMPLE * fit.examples)


@dataclass(eq=False)
class Model:
    """Gives each object a probability for each label."""

    name: str
    """What to call the model at the start of a sentence. It is empty before the first fit."""
    predict: Callable[[Floats], Floats]
    """A function from rows of features to rows of probabilities."""

    def of_examples(self, examples: Examples, chosen: Ints | slice) -> Floats:
        """Return the probabilities of some of the run's own examples."""
        return self.predict(examples.objects[chosen])

    def of_new(self, objects: Floats, frame: Any) -> Floats:
        """Return the probabilities of new objects. `frame` has them as the user gave them, or is None."""
        return self.predict(objects)


@dataclass(eq=False)
class _FittedModel(Model):
    """A fitted estimator that remembers what it has predicted for the run's examples.

    Asked about a row again in another batch, an estimator can differ in the last bit, which would break a
    tie.
    """

    predict_examples: Callable[[Ints], Floats]
    kept: Floats
    """The probabilities of each example. A row is all zeros until it has been predicted."""
    predict_frame: Callable[[Any], Floats] | None

    def of_new(self, objects: Floats, frame: Any) -> Floats:
        return (
            self.predict_frame(frame) if self.predict_frame and frame is not None else self.predict(objects)
        )

    def of_examples(self, examples: Examples, chosen: Ints | slice) -> Floats:
        indices = np.arange(chosen.start, chosen.stop) if isinstance(chosen, slice) else chosen
        if len(new := indices[~self.kept[chosen].any(axis=1)]):
            self.kept[new] = self.predict_examples(new)
        return self.kept[chosen]


class Estimator:
    """A private copy of a user's scikit-learn estimator, which tcmviz never changes.

    Two of these are equal if they were made from the same estimator with the same parameters, so that they
    can share fits. An estimator that is wrapped in `FrozenEstimator` is used as it is, and never fitted.
    """

    def __init__(self, given: Any) -> None:
        from sklearn import clone, get_config
        from sklearn.frozen import FrozenEstimator

        self.is_prefit = isinstance(given, FrozenEstimator)
        original = given.estimator if self.is_prefit else given
        needed = ("predict_proba",) if self.is_prefit else ("fit", "predict_proba")
        if isinstance(original, type) or not all(hasattr(original, method) for method in needed):
            raise Refusal(
                f"model cannot be {original!r}: give an estimator that has fit and predict_proba, such as "
                "CalibratedClassifierCV(SVC()), or one of logistic, forest, boosting."
            )
        self.name = type(original[-1] if hasattr(original, "steps") else original).__name__
        if hasattr(original, "classes_") and not self.is_prefit:
            warnings.warn(
                f"This {self.name} is fitted already, but a copy of it will be fitted afresh as the labels "
                "come. To use it as it is, on rows that it was not trained on, give prefit=True.",
                stacklevel=2,
            )
        self.copy = deepcopy(original) if self.is_prefit else clone(original, safe=False)
        # scikit-learn keeps its settings for each thread, and a run may be on another one.
        self.settings: dict[str, Any] = get_config()
        self._parameters = original.get_params() if hasattr(original, "get_params") else {}
        self._original = self.copy if self.is_prefit else original  # Kept, so that its id is not used again.
        self._key = id(self._original), repr(self._parameters or vars(original)), repr(self.settings)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Estimator) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def columns_from(self, data: MeasureData) -> Columns:
        """Decide in which form this estimator is given the objects."""
        picks_columns = any(hasattr(step, "transformers") for step in self._parameters.values())
        reads_text = any(hasattr(step, "build_analyzer") for step in self._parameters.values())
        if data.frame is None:
            return "unscaled" if self.is_prefit else "features"
        if reads_text and not picks_columns:
            return "text"
        return "frame" if picks_columns or self.is_prefit else "features"

    def seeded(self, seed: int) -> Any:
        """Return an unfitted copy in which every random choice that has no seed takes this one."""
        from sklearn import clone

        estimator = clone(self.copy, safe=False)
        unset = [name for name, value in self._parameters.items() if value is None]
        if seeds := {name: seed for name in unset if name.endswith("random_state")}:
            estimator.set_params(**seeds)
        # A splitter such as KFold(shuffle=True) is no estimator, so `set_params` does not reach its seed.
        for value in estimator.get_params().values() if self._parameters else ():
            if hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None:
                value.random_state = seed
        return estimator


@dataclass(eq=False)
class Fitter:
    """Makes the models of one run. Runs that fit on the same examples share that fit."""

    data: MeasureData
    name: str
    make: Callable[[int], Any]
    """A function that makes an unfitted estimator from a seed."""
    key: Hashable
    """Identifies the estimator. Fitters with equal keys can use each other's fits."""
    columns: Columns = "features"
    settings: dict[str, Any] = field(default_factory=lambda: {"transform_output": "default"})
    """The settings of scikit-learn under which the estimator works."""
    _models: dict[bytes, Model] = field(default_factory=dict)

    @cached_property
    def _unfitted(self) -> Model:
        label_count = self.data.examples.label_count
        return Model("", lambda objects: np.full((len(objects), label_count), 1 / label_count))

    def __call__(self, training: Ints, progress: Progress) -> Model:
        """Return the model fitted on these examples. With none, every label is equally likely."""
        if not len(training):
            return self._unfitted
        training = np.sort(training)
        if (key := training.tobytes()) not in self._models:
            name = f"The model of {counted(len(training), 'example')}"
            self._models[key] = self._model(name, *self._fit(training, progress))
        return self._models[key]

    def as_it_is(self, estimator: Any) -> Model:
        """Return the model of an estimator that the user has fitted. Its classes are matched by name."""
        with self._running_estimator("name its classes", "fit it first, or leave prefit out"):
            classes = np.asarray(estimator.classes_).tolist()
        names = self.data.label_names
        places = {each: label for label, each in [*enumerate(names), *enumerate(_as_classes(names).tolist())]}
        if not all(each in places for each in classes):
            raise Refusal(
                f"The {self.name} knows the classes {listed([*map(str, classes)])}, and the labels here are "
                f"{listed([*names])}: give examples of each of its classes, under the same names."
            )
        return self._model("Your model", estimator, [places[each] for each in classes])

    def _inputs_for_examples(self, chosen: Ints) -> Any:
        if self.columns in ("frame", "text"):
            return self._inputs_for_frame(self.data.frame_rows(chosen))
        return (self.data.objects if self.columns == "unscaled" else self.data.examples.objects)[chosen]

    def _inputs_for_features(self, features: Floats) -> Any:
        if self.columns in ("frame", "text"):
            return self._inputs_for_frame(self.data.as_frame(features))
        return self.data.unscaled(features) if self.columns == "unscaled" else features

    def _inputs_for_frame(self, frame: Any) -> Any:
        return frame.squeeze(axis=1) if self.columns == "text" and frame.ndim > 1 else frame

    def _fit(self, training: Ints, progress: Progress) -> tuple[Any, list[int]]:
        """Return the fitted estimator, and the label of each column of its probabilities."""
        from joblib import hash as digest_of

        seen, positions = np.unique(self.data.examples.labels[training], return_inverse=True)
        if len(seen) == 1:  # Most estimators refuse a single class, which has probability 1.
            return None, seen.tolist()
        inputs, classes = self._inputs_for_examples(training), _as_classes(self.data.label_names)[seen]

        def fit_as(names: Any) -> _Fit:
            estimator = self.make(self.data.seed)
            estimator.fit(inputs, names[positions])
            in_order = getattr(estimator, "classes_", np.sort(names))
            return _Fit(estimator, [names.tolist().index(each) for each in in_order], len(training))

        def fit() -> _Fit:
            with self._running_estimator(f"be fitted on {counted(len(training), 'example')}"):
                try:
                    return fit_as(classes)
                except ValueError:  # XGBoost takes only the classes 0, 1, 2, … with none left out.
                    return fit_as(np.arange(len(seen)))

        progress.report(f"Fitting on {counted(len(training), 'example')}", progress.fraction)
        key = self.key, self.data.seed, digest_of((inputs, classes[positions]))
        found = _fitted.get_or_make(key, lambda: progress.wait_for(fit))
        return found.estimator, seen[found.columns].tolist()

    def _model(self, name: str, estimator: Any, labels: list[int]) -> Model:
        """Wrap a fitted estimator as a `Model`. `labels` has the label of each column that it predicts."""
        count, label_count = len(self.data.examples), self.data.examples.label_count

        def predict(inputs: Any) -> Floats:
            probabilities = np.zeros((len(inputs), label_count))
            with self._running_estimator("predict"):
                probabilities[:, labels] = 1 if estimator is None else estimator.predict_proba(inputs)
            if probabilities.min() < 0 or not sum_to_one(probabilities):
                raise Refusal(
                    f"The {self.name} predicted values that are not probabilities: check the model."
                )
            return probabilities

        return _FittedModel(
            name,
            lambda features: predict(self._inputs_for_features(features)),
            lambda chosen: predict(self._inputs_for_examples(chosen)),
            np.zeros((count, label_count)),  # Pages that are never written take no memory.
            (lambda frame: predict(self._inputs_for_frame(frame)))
            if self.columns in ("frame", "text")
            else None,
        )

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        return ThreadpoolController()

    @contextmanager
    def _running_estimator(
        self, task: str, mend: str = "mend the model, or try a larger --train or another --scale"
    ) -> Iterator[None]:
        """Run the estimator's own code under its settings, and turn a failure into a refusal."""
        from sklearn import config_context

        # OpenMP's threads wait for each other: for long if the window is using a core and the work is small,
        # and for ever in a process that was forked from one where they have run.
        is_alone = (
            self.data.examples.objects.size < _FEWEST_CELLS_FOR_THREADS or multiprocessing.parent_process()
        )
        threads = self._libraries.limit(limits=1, user_api="openmp") if is_alone else nullcontext()
        try:
            with threads, config_context(**self.settings):
                yield
        except Exception as error:
            said = shortened(f"{type(error).__name__}: {error}", 300).rstrip(".")
            raise Refusal(f"The {self.name} could not {task} ({said}): {mend}.") from error


def _as_classes(label_names: tuple[str, ...]) -> Any:
    """Return the labels as the user would write them: as Booleans, whole numbers or else text.

    The estimator is fitted on these, because a parameter of it such as `class_weight` may name them.
    """
    if set(label_names) == {"False", "True"}:
        return np.array([False, True])
    is_whole = all(name.removeprefix("-").isdecimal() and len(name) < 19 for name in label_names)
    numbers = [int(name) for name in label_names] if is_whole else []
    return np.array(numbers if len(set(numbers)) == len(label_names) else label_names)
