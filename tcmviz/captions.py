"""Describe experiments in words: the caption over the panels, and the names of pinned runs."""

from collections.abc import Sequence

from tcmviz.data.sources import Editable, Known, Synthetic
from tcmviz.data.synthetic import RECIPES
from tcmviz.experiment import Experiment, default_scale
from tcmviz.predictors.registry import default_predictor
from tcmviz.text.wording import quoted, shortened
from tcmviz.theory.promises import universality


def _aspects(experiment: Experiment, predictor_name: str) -> list[tuple[str, bool]]:
    """Put each setting in words, with a flag for whether a caption should mention it."""
    source, predictor, shift = experiment.source, experiment.predictor, experiment.shift
    noise = ("", False)
    if isinstance(source, Synthetic) and (parameter := RECIPES[source.name].noise_parameter):
        value = source.noise_in_force
        noise = (f"{parameter.name.lower()} {value:g}", value != parameter.default)
    order_matters = experiment.order != "shuffled" or not isinstance(source, Known)
    order = {"shuffled": "shuffled", "sorted": "sorted by label"}.get(
        experiment.order, f"{experiment.order} order"
    )
    step = f" (γ = {experiment.adapt_step:g})" if experiment.adapt_step else ""
    scale = "standardised" if experiment.standardised else "unscaled"
    return [
        (shortened(source.facts.title, 40), True),
        (shortened(source.facts.model, 30), True),
        noise,
        (f"n = {experiment.length:,}", True),
        (f"seed {experiment.seed}", True),
        (order, order_matters and not source.facts.by_hand),
        (scale, experiment.standardised or experiment.scale != default_scale(source)),
        (f"{shift.name} {shift.when}", True) if shift else ("no shift", False),
        (predictor_name, True),
        (predictor.space(source.facts.features), predictor.interleaves),
        ("by label", True) if predictor.by_label else ("not by label", False),
        (f"by {shortened(experiment.by_group, 24)}", True)
        if experiment.by_group
        else ("not by group", False),
        ("deterministic", True) if predictor.deterministic else ("smoothed", False),
        ("restarts on an alarm", True) if predictor.restart else ("no restart", False),
        (f"adaptive level{step}", True) if experiment.adapt else ("fixed level", False),
        (str(experiment.teacher), True),
    ]


def caption(experiment: Experiment) -> str:
    title = experiment.predictor.title(universality(experiment).holds)
    return " · ".join(words for words, notable in _aspects(experiment, title) if notable and words)


def why_this_predictor(experiment: Experiment) -> str:
    default, reason = default_predictor(experiment.source.facts)
    return reason if default.kind == experiment.predictor.kind else f"{reason} You are using another."


def distance_name(experiment: Experiment) -> str:
    return "standardised distance" if experiment.standardised else "distance"


def preparation(experiment: Experiment) -> list[str]:
    """List what is done to the rows of a table before they meet the predictor."""
    notes = []
    if experiment.order == "shuffled" and not isinstance(experiment.source, Known):
        notes.append("The rows are shuffled.")
    if experiment.order == "time":
        notes.append("The rows come in the order of their times.")
    if experiment.standardised:
        notes.append("Each feature is standardised to mean 0 and standard deviation 1.")
    if experiment.by_group:
        notes.append(f"Each row is ranked only within its group of {quoted(experiment.by_group)}.")
    return notes


def contrasting_names(experiments: Sequence[Experiment]) -> list[str]:
    """Name each experiment only by how it differs from the others, beginning with what varies most."""
    described = [_aspects(each, each.predictor.name) for each in experiments]
    # A setting that only some of them have is no difference while it is at its default.
    variety = [
        len({words for words, _ in column if words or any(notable for _, notable in column)})
        for column in zip(*described, strict=True)
    ]
    differing = sorted((index for index, count in enumerate(variety) if count > 1), key=lambda i: -variety[i])
    drawings = list(dict.fromkeys(e.source for e in experiments if isinstance(e.source, Editable)))
    names = []
    for experiment, aspects in zip(experiments, described, strict=True):
        parts = [aspects[index][0] for index in differing]
        if len(drawings) > 1 and experiment.source in drawings:
            parts.append(f"drawing {drawings.index(experiment.source) + 1}")
        names.append(", ".join(filter(None, parts)) or experiment.predictor.name)
    return names
