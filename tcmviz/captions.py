"""Experiments in words."""

from collections.abc import Sequence

from tcmviz.data.sources import DrawnLine, DrawnPlane, Known, Synthetic
from tcmviz.data.synthetic import RECIPES
from tcmviz.experiment import Experiment, Predictor, default_predictor_and_reason, default_scale
from tcmviz.promises import universality
from tcmviz.wording import shortened


def _measure(predictor: Predictor) -> str:
    if predictor.kind == "bayes":
        return "Bayes TCM"
    if predictor.kind == "ratio":
        return f"{predictor.neighbours}-NN ratio TCM"
    return f"K = {predictor.schedule}"


def _aspects(experiment: Experiment) -> list[tuple[str, bool]]:
    """Each setting in words, and whether it is worth saying when nothing is being compared."""
    source, predictor, shift = experiment.source, experiment.predictor, experiment.shift
    knob = RECIPES[source.name].knob if isinstance(source, Synthetic) else None
    noise = source.noise_in_force if isinstance(source, Synthetic) else 0
    order = {"shuffled": "shuffled", "file": "file order", "sorted": "sorted by label"}[experiment.order]
    scale = "standardised" if experiment.standardised else "unscaled"
    space = "interleaved" if predictor.interleaved else "Euclidean"
    return [
        (shortened(source.facts.title, 40), True),
        (f"{knob.name.lower()} {noise:g}", noise != knob.default) if knob else ("", False),
        (f"n = {experiment.length:,}", True),
        (f"seed {experiment.seed}", True),
        (order, experiment.order != "shuffled" or not isinstance(source, Known)),
        (scale, experiment.standardised or experiment.scale != default_scale(source)),
        (f"{shift.kind} shift at {shift.trial:,}", True) if shift else ("no shift", False),
        (_measure(predictor), True),
        (
            space if predictor.kind == "universal" and source.facts.features > 1 else "",
            space == "interleaved",
        ),
        ("by label", True) if predictor.by_label else ("not by label", False),
        ("deterministic", True) if predictor.deterministic else ("smoothed", False),
        (str(experiment.teacher), True),
    ]


def caption(experiment: Experiment) -> str:
    text = " · ".join(words for words, notable in _aspects(experiment) if notable and words)
    kind = "universal" if universality(experiment).holds else "voting"
    return text.replace(" · K = ", f" · {kind} TCM, K = ")


def why_this_predictor(experiment: Experiment) -> str:
    kind, reason = default_predictor_and_reason(experiment.source)
    name = "The vote" if kind == "universal" else "The ratio"
    in_use = "" if kind == experiment.predictor.kind else " You are using another."
    return f"{name} is the default predictor for this data: {reason}.{in_use}"


def preparation(experiment: Experiment) -> list[str]:
    """What is done to the rows of a table before they meet the predictor."""
    notes = []
    if experiment.order == "shuffled" and not isinstance(experiment.source, Known):
        notes.append("The rows are shuffled.")
    if experiment.standardised:
        notes.append("Each feature is standardised to mean 0 and standard deviation 1.")
    return notes


def contrasting_names(experiments: Sequence[Experiment]) -> list[str]:
    """A name for each experiment that says only how they differ, beginning with what varies most."""
    described = [_aspects(each) for each in experiments]
    # A setting that only some of them have is no difference while it is at its default.
    variety = [
        len({words for words, _ in column if words or any(notable for _, notable in column)})
        for column in zip(*described, strict=True)
    ]
    differing = sorted((index for index, count in enumerate(variety) if count > 1), key=lambda i: -variety[i])
    drawings = list(
        dict.fromkeys(e.source for e in experiments if isinstance(e.source, DrawnLine | DrawnPlane))
    )
    names = []
    for experiment, aspects in zip(experiments, described, strict=True):
        parts = [aspects[index][0] for index in differing]
        if len(drawings) > 1 and experiment.source in drawings:
            parts.append(f"drawing {drawings.index(experiment.source) + 1}")
        names.append(", ".join(filter(None, parts)) or _measure(experiment.predictor))
    return names
