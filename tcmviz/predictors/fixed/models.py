"""Sources of probabilities: a given function, or a scikit-learn estimator fitted on some of the examples."""

import hashlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tcmviz.data.probabilities import sum_to_one
from tcmviz.errors import Refusal
from tcmviz.predictors.measure import Examples, MeasureData
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.cache import Cache
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted, shortened

# Of a forest of 100 trees, the largest of the built-in models.
_BYTES_AN_EXAMPLE = 2_000

_fitted: Cache[Hashable, tuple[Any, int]] = Cache(300 * 2**20, lambda fit: _BYTES_AN_EXAMPLE * fit[1])


@dataclass(eq=False)
class Model:
    name: str
    """As the subject of a sentence. Empty before the first fit, when all scores are equal."""
    predict: Callable[[Floats], Floats]
    """From objects to a probability for each label."""

    def of_examples(self, examples: Examples, chosen: Ints | slice) -> Floats:
        return self.predict(examples.objects[chosen])

    def of_new(self, objects: Floats, frame: Any) -> Floats:
        return self.predict(objects)


@dataclass(eq=False)
class _FittedModel(Model):
    """Keeps its predictions: that of a row alone can differ in the last bit, which would break a tie."""

    predict_examples: Callable[[Ints], Floats]
    kept: Floats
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


@dataclass(eq=False)
class Fitter:
    """The models of one run. Fits on the same examples are shared between runs, whatever the teacher."""

    data: MeasureData
    name: str
    make: Callable[[int], Any]
    """From a seed to a new estimator."""
    key: Hashable
    """Equal for fitters whose estimators are alike."""
    by_name: bool = False
    """Whether the estimator picks its columns by name, and so needs the user's own data frame."""
    _models: dict[bytes, Model] = field(default_factory=dict)

    def __call__(self, training: Ints, progress: Progress) -> Model:
        count, label_count = len(self.data.examples), self.data.examples.label_count
        if not len(training):
            return Model("", lambda objects: np.full((len(objects), label_count), 1 / label_count))
        training = np.sort(training)
        if (key := training.tobytes()) not in self._models:
            predict = self._fit(training, progress)
            self._models[key] = _FittedModel(
                f"The model of {counted(len(training), 'example')}",
                lambda objects: predict(self.data.as_frame(objects) if self.by_name else objects),
                lambda chosen: predict(self._inputs(chosen)),
                np.zeros((count, label_count)),  # Pages that are never written take no memory.
                predict if self.by_name else None,
            )
        return self._models[key]

    def _inputs(self, chosen: Ints) -> Any:
        return self.data.frame_rows(chosen) if self.by_name else self.data.examples.objects[chosen]

    def _fit(self, training: Ints, progress: Progress) -> Callable[[Any], Floats]:
        examples, classes = self.data.examples, _as_given(self.data.label_names)
        labels, estimator = examples.labels[training], None
        seen = np.unique(labels).tolist()

        def fit() -> tuple[Any, int]:
            progress.report(f"Fitting on {counted(len(training), 'example')}", progress.fraction)
            fitted = self.make(self.data.seed)
            with self._blamed(f"be fitted on {counted(len(training), 'example')}"):
                fitted.fit(self._inputs(training), classes[labels])
            return fitted, len(training)

        if len(seen) > 1:  # Most estimators refuse a single class, which has probability 1.
            digest = hashlib.sha256(examples.objects[training].tobytes() + classes[labels].tobytes()).digest()
            estimator = _fitted.get_or_make((self.key, self.data.seed, digest), fit)[0]
            with self._blamed("name its classes"):
                in_order = getattr(estimator, "classes_", np.sort(classes[seen]))
                seen = [classes.tolist().index(each) for each in in_order]

        def predict(inputs: Any) -> Floats:
            probabilities = np.zeros((len(inputs), examples.label_count))
            with self._blamed("predict"):
                probabilities[:, seen] = 1 if estimator is None else estimator.predict_proba(inputs)
            if probabilities.min() < 0 or not sum_to_one(probabilities):
                raise Refusal(
                    f"The {self.name} predicted values that are not probabilities: check the model."
                )
            return probabilities

        return predict

    @contextmanager
    def _blamed(self, task: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            said = shortened(f"{type(error).__name__}: {error}", 300).rstrip(".")
            raise Refusal(
                f"The {self.name} could not {task} ({said}): mend the model, or try a larger --train or "
                "another --scale."
            ) from error


def _as_given(label_names: tuple[str, ...]) -> Any:
    """An estimator's parameters, such as class_weight, may name the labels."""
    if set(label_names) == {"False", "True"}:
        return np.array([False, True])
    is_whole = all(name.removeprefix("-").isdecimal() and len(name) < 19 for name in label_names)
    numbers = [int(name) for name in label_names] if is_whole else []
    return np.array(numbers if len(set(numbers)) == len(label_names) else label_names)
