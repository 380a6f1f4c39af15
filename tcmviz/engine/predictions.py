"""P-values for objects that will never join the bag. Start at `FinalBag`.

The guarantee needs a new object to be treated just like the examples that it is ranked among. Its p-values
depend on the known examples, the seed and its own contents, and on no other new object.
"""

from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any

import numpy as np

from tcmviz.engine.explain import bag_of
from tcmviz.engine.novelty import far_objects
from tcmviz.engine.stream import Scaling, Stream, scaling_of
from tcmviz.experiment import Experiment
from tcmviz.predictors.base import Predictor
from tcmviz.predictors.measure import Probes
from tcmviz.support.arrays import Bools, Floats, Ints, read_only
from tcmviz.support.progress import Progress

# A fifth of the examples set the scale of the features, within these limits.
_FEWEST_TO_SCALE, _MOST_TO_SCALE = 3, 1000


class FinalBag:
    """A predictor with its known examples, ready to meet new objects one at a time, as `predict` does.

    `known` lists examples of `stream` in the order in which they were learned.
    """

    def __init__(self, experiment: Experiment, stream: Stream, known: Ints, progress: Progress) -> None:
        self._predictor = predictor = experiment.predictor.for_new_objects(len(known))
        self._stream, self._known = stream, known
        self._rescaled, in_bag = scaled_alike(predictor, stream, known)
        measure, self._categories = predictor.measure(self._rescaled), stream.categories(experiment)
        self._is_by_group = bool(experiment.by_group)
        self._bag = bag_of(measure, predictor, self._rescaled, self._categories, in_bag, progress)
        self.members = self._bag.members
        """The examples that a new object is ranked among. The others fitted a model or set the scale."""

    def predict(
        self, objects: Floats, groups: Ints, progress: Progress, frame: Any = None
    ) -> tuple[Floats, Bools, Bools]:
        """Return the p-values of these unscaled objects, which of them are far, and which are alone.

        An object is *far* if no known object is near it, and *alone* if its group has no member in the bag.
        Both have a p-value of 1 for every label, so that their regions hold them all at any δ. `frame` has
        the same objects as rows of a pandas data frame, for a model that reads those.
        """
        stream, far = self._stream, np.zeros(len(objects), dtype=bool)
        # A model's outputs are no place in the space of objects, so their distances mean little.
        if not stream.dataset.model_outputs:
            far = far_objects(stream.examples.objects[self._known], stream.features_of(objects), progress)
        alone = ~np.isin(groups, self._categories.groups[self.members]) & self._is_by_group
        if not (far | alone).any():
            return self.ranks(objects, groups, progress, frame), far, alone
        p_values = np.ones((len(objects), len(stream.label_names)))
        if len(ranked := np.flatnonzero(~(far | alone))):
            rows = None if frame is None else frame.iloc[ranked]
            p_values[ranked] = self.ranks(objects[ranked], groups[ranked], progress, rows)
        return p_values, far, alone

    def ranks(self, objects: Floats, groups: Ints, progress: Progress, frame: Any = None) -> Floats:
        """Return the plain conformal p-values of these objects, however far away they are."""
        sigma, tau = random_numbers(self._stream.seed, objects, self._text_of(frame))
        tau *= not self._predictor.deterministic
        return self._bag.p_values(
            Probes(self._rescaled.features_of(objects), sigma, tau, groups, frame), progress
        )

    def _text_of(self, frame: Any) -> Any:
        """Return the columns that the user's own model may read, though they are not among the features."""
        origin = self._stream.dataset.origin
        if frame is None or origin is None or not self._predictor.python_object:
            return None
        if frame.ndim == 1:
            return frame
        features = [name for name in frame.columns if str(name) != origin.label]
        return frame[features].select_dtypes(exclude="number")


def random_numbers(seed: int, objects: Floats, text: Any = None) -> tuple[Floats, Floats]:
    """Draw each object's σ and τ from the seed and its contents, with its row of the data frame `text`."""
    # Adding 0 turns −0 into 0, and the order of the bytes is fixed so that all machines agree.
    contents = [row.tobytes() for row in (objects + 0.0).astype("<f8")]
    if text is not None:
        rows = np.asarray(text, dtype=object).tolist()
        contents = [numbers + repr(row).encode() for numbers, row in zip(contents, rows, strict=True)]
    salt = f"{seed}:".encode()
    digests = b"".join(blake2b(salt + each, digest_size=16).digest() for each in contents)
    sigma, tau = (np.frombuffer(digests, "<u8").reshape(-1, 2).T >> np.uint64(11)) * 2.0**-53
    return np.ascontiguousarray(sigma), np.ascontiguousarray(tau)


@dataclass(frozen=True, eq=False)
class _SampleScaling(Scaling):
    """A scaling from a few examples, in which some features may not have varied at all."""

    constant: Bools
    """These features have no known unit, so any value but the usual one counts as a difference of 1."""

    def apply(self, objects: Floats) -> Floats:
        return np.where(self.constant, objects != self.centre, super().apply(objects))


def scaled_alike(predictor: Predictor, stream: Stream, known: Ints) -> tuple[Stream, Ints]:
    """Scale the stream afresh, from examples that are not ranked, and return it with the examples to learn.

    In a run every example takes part in the scaling, and a new object cannot. That makes new objects look
    stranger than known ones: with many rare features, they were missed twice as often as δ. So the scale
    comes from a model's training examples, or else from some examples that are left out of the bag.
    """
    fitted = max(predictor.fit_sizes(len(known)), default=0)
    if not stream.scaling or stream.distribution or (predictor.has_fixed_scores and not fitted):
        return stream, known
    if not len(stream):  # A study of a single example holds that one out, which leaves nothing to scale by.
        return stream, known
    if fitted:
        sample = known[:fitted]
    else:
        # Examples with no label could not join the bag anyway, so they are used first. The others are picked
        # by τ, which is random and plays no part in any bag.
        order = np.lexsort((stream.tau, np.isin(np.arange(len(stream)), known)))
        sample = order[: np.clip(len(stream) // 5, _FEWEST_TO_SCALE, _MOST_TO_SCALE)]
        known = known[~np.isin(known, sample)]
    objects = stream.objects[sample]
    plain, constant = scaling_of(replace(stream.dataset, objects=objects)), np.ptp(objects, axis=0) == 0
    assert plain is not None
    scaling = _SampleScaling(np.where(constant, objects[0], plain.centre), plain.spread, constant)
    examples = replace(stream.examples, objects=read_only(scaling.apply(stream.objects)))
    return replace(stream, examples=examples, scaling=scaling), known
