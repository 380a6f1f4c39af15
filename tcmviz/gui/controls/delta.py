"""The sidebar's controls for δ, and for the level that adapts around it."""

from functools import partial

from tcmviz.analysis.claims import has_claims
from tcmviz.errors import Refusal
from tcmviz.experiment import USUAL_STEP
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.controls.bound import Control, Switch, display_switch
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
_ABOUT_ADAPTING = (
    "Lower the level after each error and raise it otherwise, as in Gibbs and Candès (2021). The errors "
    "among the revealed labels then average δ on any data, even if it drifts. The p-values stay as they are, "
    "so this needs no new run."
)
_STEP_SCALE = NumberScale(
    "Adaptive level's step γ",
    "How far one label moves the adaptive level. A larger step follows drift faster, and makes the regions "
    f"swing more. It starts at {USUAL_STEP}, or at 0.5 / L if L > 100 labels are on their way at once.",
    [0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.003, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1],
)


def delta_control(bridge: Bridge) -> Control:
    bench = bridge.bench

    def write(delta: float, gesture: object) -> None:
        if not 0 < delta < 1:
            raise Refusal(f"δ cannot be {level(delta)}: type a percentage above 0 and below 100, such as 5.")
        bench.set_delta(delta)

    control = NumberControl(
        bridge,
        lambda: (_SCALE, bench.delta),
        write,
        wording=lambda value: f"Level δ ({level(1 - value)} coverage)",
    )
    bridge.delta_changed.connect(control.sync)
    return control


def nudge_delta(bridge: Bridge, direction: int) -> None:
    """Move δ to the slider's next stop: up for 1, and down for -1."""
    present = bridge.bench.delta
    beyond = [stop for stop in STOPS if (stop - present) * direction > 0]
    bridge.bench.set_delta(min(beyond, key=lambda stop: abs(stop - present), default=present))


def naive_sets_switch(bridge: Bridge) -> Control:
    explanation = (
        "On the cumulative plot, also count the errors of the model's own sets: its likeliest labels, until "
        "their probabilities add up to 1 − δ. They promise nothing unless those probabilities are true."
    )
    return display_switch("naive_sets", "Show naive sets' errors", explanation, bridge, has_claims)


def adapt_switch(bridge: Bridge) -> Control:
    bench = bridge.bench
    return Switch(
        bridge,
        "Adaptive level",
        _ABOUT_ADAPTING,
        lambda: bench.wanted.adapt,
        lambda on: bench.change(bench.wanted.but(adapt=on, adapt_step=None)),
    )


def step_control(bridge: Bridge) -> Control:
    bench = bridge.bench

    def read() -> tuple[NumberScale, float] | None:
        wanted, view = bench.wanted, bridge.view
        if not wanted.adapt:
            return None
        # The usual step depends on the run's lags.
        in_force = view and len(view.trace) and view.trace.adaptive
        return _STEP_SCALE, wanted.adapt_step or (float(f"{in_force.step:.3g}") if in_force else USUAL_STEP)

    def write(step: float, gesture: object) -> None:
        bench.change(bench.wanted.but(adapt_step=step), gesture)

    control = NumberControl(bridge, read, write)
    bridge.view_changed.connect(control.sync)
    return control


levels_switch = partial(
    display_switch,
    "several_levels",
    "Also show 1% to 5%",
    "Draw errors, uncertain and empty regions for five levels at once, as in the paper's Figures 1–3.",
)
