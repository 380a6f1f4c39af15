"""The rail's controls for the predictor and its K_n."""

from functools import partial

from msgspec.structs import asdict

from tcmviz.data.sources import Known
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.controls.bound import Choice, Control, Entry, Note, Switch, promise_line
from tcmviz.gui.controls.dial import Dial, Scale, even_stops, round_stops
from tcmviz.limits import MAX_INTERLEAVED_FEATURES, MAX_RATIO_NEIGHBOURS
from tcmviz.promises import universality
from tcmviz.schedules import PRESETS, Schedule
from tcmviz.wording import counted
from tcmviz.workbench.bench import Workbench

_FORMULA = (
    "The vote uses Kₙ = ⌈c · n^a · (ln n)^b⌉ neighbours, where n is the number of labels known, plus one."
)
_CONSTANT = Scale("Constant K", "How many neighbours vote.", round_stops(1, 2000), whole=True)
_POWER = Scale("Growth of Kₙ: n^", _FORMULA, even_stops(0, 1, 0.02))
_SCALE = Scale("Scale of Kₙ: ×", _FORMULA, (0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2, 3, 4, 5, 7, 10))
_LOG_POWER = Scale("Log factor: (ln n)^", _FORMULA, even_stops(-2, 2, 0.1))
_RATIO = Scale(
    "Neighbours, k",
    "The ratio compares the mean distances to the k nearest of the same label and of other labels.",
    round_stops(1, MAX_RATIO_NEIGHBOURS),
    whole=True,
)


def _change(bench: Workbench, gesture: object = None, **changes: object) -> None:
    changed = bench.wanted.with_predictor(bench.wanted.predictor.but(**changes))
    if changed.length < bench.wanted.length:
        bench.tell(
            f"This predictor compares all pairs, so the run now has {changed.length:,} of the examples."
        )
    bench.change(changed, gesture)


def predictor_choice(bridge: Bridge) -> Control:
    bench = bridge.bench

    def read() -> tuple[list[Entry], object]:
        source, predictor = bench.wanted.source, bench.wanted.predictor
        entries: list[Entry] = [
            (
                "Vote of the K nearest",
                ("universal", False),
                "The paper's TCM (§3.3): the K nearest vote.",
            ),
            (
                "Ratio of nearest distances",
                ("ratio", False),
                "Nearest of the same label over nearest of another (§3.2).",
            ),
        ]
        if 1 < source.facts.features <= MAX_INTERLEAVED_FEATURES:
            tooltip = (
                "Interleaves the features' binary digits to put objects on a line, as the paper's proof does."
            )
            entries.insert(1, ("Vote, folded on a line", ("universal", True), tooltip))
        if isinstance(source, Known):
            entries.append(
                ("Bayes: knows P", ("bayes", False), "Uses the true P(y | x): the floor for learning.")
            )
        return entries, (predictor.kind, predictor.interleaved and predictor.kind == "universal")

    def write(choice: tuple[str, bool]) -> None:
        _change(bench, kind=choice[0], interleaved=choice[1])

    return Choice(bridge, "Predictor", "How the strangeness of an example is measured.", read, write)


def neighbours_dial(bridge: Bridge) -> Control:
    """A constant K, or the exponent of a growing one."""
    bench = bridge.bench

    def read() -> tuple[Scale, float] | None:
        predictor = bench.wanted.predictor
        if predictor.kind != "universal":
            return None
        # An exponent dragged down to 0 is still an exponent until the mouse lets go.
        constant = predictor.schedule.is_constant and not (
            dial.slider.isSliderDown() and dial.scale is _POWER
        )
        return (_CONSTANT, predictor.schedule.at(1)) if constant else (_POWER, predictor.schedule.power)

    def write(value: float, gesture: object) -> None:
        schedule = bench.wanted.predictor.schedule
        growing = dial.scale is _POWER
        _change(
            bench,
            gesture,
            schedule=Schedule(schedule.scale, value, schedule.log_power)
            if growing
            else Schedule.constant(int(value)),
        )

    presets = {
        "A constant K": Schedule.constant(20),
        **{f"Kₙ = {name}": each for name, each in PRESETS.items()},
    }
    dial = Dial(
        bridge, read, write, {name: partial(_change, bench, schedule=each) for name, each in presets.items()}
    )
    return dial


def ratio_dial(bridge: Bridge) -> Control:
    bench = bridge.bench

    def read() -> tuple[Scale, float] | None:
        return (_RATIO, bench.wanted.predictor.neighbours) if bench.wanted.predictor.kind == "ratio" else None

    return Dial(bridge, read, lambda k, gesture: _change(bench, gesture, neighbours=k))


def _factor_dial(scale: Scale, field: str, bridge: Bridge) -> Control:
    bench = bridge.bench

    def read() -> tuple[Scale, float] | None:
        predictor = bench.wanted.predictor
        growing = predictor.kind == "universal" and not predictor.schedule.is_constant
        return (scale, getattr(predictor.schedule, field)) if growing or dial.slider.isSliderDown() else None

    def write(value: float, gesture: object) -> None:
        _change(
            bench,
            gesture,
            schedule=Schedule(**{**asdict(bench.wanted.predictor.schedule), field: float(value)}),
        )

    dial = Dial(bridge, read, write)
    return dial


scale_dial = partial(_factor_dial, _SCALE, "scale")
log_power_dial = partial(_factor_dial, _LOG_POWER, "log_power")


def schedule_note(bridge: Bridge) -> Control:
    def read() -> list[tuple[str, str]]:
        predictor, view = bridge.bench.wanted.predictor, bridge.view
        if predictor.kind != "universal":
            return []
        schedule, verdict = predictor.schedule, promise_line(universality(bridge.bench.wanted))
        known = int(view.trace.timetable.known[max(view.trial - 1, 0)]) if view else 0
        return [verdict, (f"K = {schedule.at(known + 1):,} with {counted(known, 'label')} known", "muted")]

    explanation = (
        "Universal means that the share of uncertain regions tends to the best possible, S(δ), for every "
        "distribution. Vovk (2004) proves it for the ordinary smoothed vote on a line, if Kₙ grows without "
        "bound but more slowly than √(n / ln n): condition (7). Calibration does not depend on K."
    )
    note = Note(bridge, "Condition (7)", explanation, read)
    bridge.view_changed.connect(note.sync)
    return note


def _flag_switch(field: str, text: str, explanation: str, bridge: Bridge) -> Control:
    bench = bridge.bench
    return Switch(
        bridge,
        text,
        explanation,
        lambda: getattr(bench.wanted.predictor, field),
        lambda on: _change(bench, **{field: on}),
    )


by_label_switch = partial(
    _flag_switch,
    "by_label",
    "Calibrate each label",
    "The label-conditional TCM compares an example only with others of its label. Then every label is "
    "missed at rate δ, usually at the price of more uncertain regions.",
)
deterministic_switch = partial(
    _flag_switch,
    "deterministic",
    "Deterministic (no smoothing)",
    "Count tied scores in full (τ = 0). Errors then come at a rate of at most δ, perhaps far below it, "
    "and where many scores tie the regions are much larger.",
)
