"""Pinned runs, which share the random numbers of the run on screen."""

from tcmviz.experiment import Experiment
from tcmviz.text.captions import contrasting_names
from tcmviz.text.wording import typeset


def tag(index: int) -> str:
    return chr(ord("①") + index)


def alongside(pin: Experiment, present: Experiment) -> Experiment:
    """A pin takes the present seed and, on the same data, the present length."""
    paired = pin.but(seed=present.seed)
    return paired.with_length(present.length) if pin.source.facts == present.source.facts else paired


def line_up(pins: tuple[Experiment, ...], present: Experiment) -> tuple[tuple[Experiment, ...], list[str]]:
    """The runs that the pins stand for now, and their names, followed by the present run's name."""
    runs = tuple(alongside(pin, present) for pin in pins)
    return runs, list(map(typeset, contrasting_names([*runs, present])))
