"""The sidebar's controls for δ."""

from functools import partial

from tcmviz.analysis.claims import has_claims
from tcmviz.errors import Refusal
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.controls.bound import Control, display_switch
from tcmviz.gui.controls.number import NumberControl, NumberScale
from tcmviz.support.value import even_stops
from tcmviz.text.wording import level

STOPS = [
    *even_stops(0.001, 0.009, 0.001),
    *even_stops(0.01, 0.0975, 0.0025),
    *even_stops(0.1, 0.29, 0.01),
    *even_stops(0.3, 0.95, 0.05),
    0.99,
]
_EXPLANATION = (
    "The significance level: the share of trials on which the region may miss the true label. "
    "A smaller δ gives fewer errors and larger regions. Changing it needs no new run.\nThe coverage, 1 − δ, "
    "is marginal: an average over all trials. Elsewhere δ is usually called α, which here is the score."
)
_SCALE = NumberScale("δ", _EXPLANATION, STOPS, "%")


def significance_control(bridge: Bridge) -> Control:
    bench = bridge.bench

    def write(significance: float, gesture: object) -> None:
        if not 0 < significance < 1:
            raise Refusal(
                f"δ cannot be {level(significance)}: type a percentage above 0 and below 100, such as 5."
            )
        bench.set_significance(significance)

    control = NumberControl(
        bridge,
        lambda: (_SCALE, bench.significance),
        write,
        wording=lambda value: f"δ ({level(1 - value)} coverage)",
    )
    bridge.significance_changed.connect(control.sync)
    return control


def nudge_significance(bridge: Bridge, direction: int) -> None:
    """Move δ to the slider's next stop: up for 1, and down for -1."""
    present = bridge.bench.significance
    beyond = [stop for stop in STOPS if (stop - present) * direction > 0]
    bridge.bench.set_significance(min(beyond, key=lambda stop: abs(stop - present), default=present))


def naive_sets_switch(bridge: Bridge) -> Control:
    explanation = (
        "On the cumulative plot, also count the errors of the model's own sets: its likeliest labels, until "
        "their probabilities add up to 1 − δ. They promise nothing unless those probabilities are true."
    )
    return display_switch("naive_sets", "Show naive sets' errors", explanation, bridge, has_claims)


levels_switch = partial(
    display_switch,
    "several_levels",
    "Also show 1% to 5%",
    "Draw errors, uncertain and empty regions for five levels at once, as in the paper's Figures 1–3.",
)
