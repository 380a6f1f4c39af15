"""The sidebar's controls for the predictor and its K_n."""

from contextlib import suppress
from functools import lru_cache, partial

from tcmviz.errors import Refusal
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.controls.bound import Choice, Control, Entry, Note, Switch, promise_line
from tcmviz.gui.controls.number import NumberControl, NumberScale, even_stops, round_stops
from tcmviz.gui.text import describe
from tcmviz.predictors.base import Parameter, Predictor
from tcmviz.predictors.registry import PREDICTORS
from tcmviz.predictors.schedules import PRESETS, Schedule
from tcmviz.text.wording import counted, typeset
from tcmviz.theory.growth import schedule_of
from tcmviz.theory.promises import universality
from tcmviz.workbench.bench import Workbench

_FORMULA = (
    "The vote uses Kₙ = ⌈c · nᵃ · (ln n)ᵇ⌉ neighbours, where n is the number of labels known, plus one."
)
_CONSTANT = NumberScale("Constant K", "How many neighbours vote.", round_stops(1, 2000), whole=True)
_POWER = NumberScale("Growth of Kₙ: nᵃ, a =", _FORMULA, even_stops(0, 1, 0.02))
_SCALE = NumberScale(
    "Scale of Kₙ: ×", _FORMULA, (0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2, 3, 4, 5, 7, 10)
)
_LOG_POWER = NumberScale("Log factor: (ln n)ᵇ, b =", _FORMULA, even_stops(-2, 2, 0.1))


def _put(bench: Workbench, predictor: Predictor, gesture: object = None) -> None:
    changed = bench.wanted.with_predictor(predictor)
    if changed.length < bench.wanted.length:
        reason = predictor.longest_run(changed.source.facts.features)[1]
        bench.tell(f"This predictor {reason}, so the run now has {changed.length:,} of the examples.")
    bench.change(changed, gesture)


def _change(bench: Workbench, gesture: object = None, **changes: object) -> None:
    _put(bench, bench.wanted.predictor.but(**changes), gesture)


def predictor_choice(bridge: Bridge) -> Control:
    bench = bridge.bench

    def read() -> tuple[list[Entry], object]:
        present, entries = bench.wanted.predictor, list[Entry]()
        if keyword := present.python_object:
            entries.append((f"Your own {keyword}", present, f"From Python: {present.name}."))
        for kind in PREDICTORS.values():
            for title, explanation, fields in kind.menu():
                with suppress(Refusal):  # It does not suit this data.
                    offer = (present if type(present) is kind else kind().replacing(present)).but(**fields)
                    offer.check(bench.wanted.source.facts)
                    entries.append((title, offer, explanation))
        return entries, present

    return Choice(
        bridge,
        "Predictor",
        "How an example's strangeness, or nonconformity, is measured.",
        read,
        partial(_put, bench),
    )


def neighbours_control(bridge: Bridge) -> Control:
    """A constant K, or the exponent of a growing one."""
    bench = bridge.bench

    def read() -> tuple[NumberScale, float] | None:
        if (schedule := bench.wanted.predictor.k_schedule) is None:
            return None
        # An exponent dragged down to 0 is still an exponent until the mouse lets go.
        constant = schedule.is_constant and not (control.slider.isSliderDown() and control.scale is _POWER)
        return (_CONSTANT, schedule.at(1)) if constant else (_POWER, schedule.power)

    def put(k: int | Schedule, gesture: object = None) -> None:
        _put(bench, bench.wanted.predictor.with_k(k), gesture)

    def write(value: float, gesture: object) -> None:
        put(schedule_of(bench.wanted).but(power=value) if control.scale is _POWER else int(value), gesture)

    presets = {
        "A constant K": Schedule.constant(20),
        **{typeset(f"Kₙ = {name}"): each for name, each in PRESETS.items()},
    }
    control = NumberControl(bridge, read, write, {name: partial(put, each) for name, each in presets.items()})
    return control


def _parameters(bench: Workbench, *, chosen: bool) -> list[Parameter]:
    return [each for each in bench.wanted.predictor.parameters if bool(each.choices) == chosen]


def number_parameter(bridge: Bridge) -> Control:
    """For the whole number that the predictor in use declares."""
    bench = bridge.bench

    def read() -> tuple[NumberScale, float] | None:
        if not (parameters := _parameters(bench, chosen=False)):
            return None
        first = parameters[0]
        scale = NumberScale(first.title, first.explanation, round_stops(first.least, first.most), whole=True)
        return scale, getattr(bench.wanted.predictor, first.field)

    def write(value: float, gesture: object) -> None:
        _change(bench, gesture, **{_parameters(bench, chosen=False)[0].field: value})

    return NumberControl(bridge, read, write)


def chosen_parameter(index: int, bridge: Bridge) -> Control:
    """For one of the parameters with choices that the predictor in use declares."""
    bench = bridge.bench

    def read() -> tuple[list[Entry], object] | None:
        if index >= len(parameters := _parameters(bench, chosen=True)):
            return None
        parameter = parameters[index]
        value, entries = getattr(bench.wanted.predictor, parameter.field), list(parameter.choices)
        if all(value != offered for _, offered, _ in entries):
            entries.append((f"{parameter.title}: {value}", value, parameter.explanation))
        if control.combo.accessibleName() != parameter.title:
            describe(control.combo, parameter.title, parameter.explanation)
        return entries, value

    def write(value: object) -> None:
        _change(bench, **{_parameters(bench, chosen=True)[index].field: value})

    control = Choice(bridge, "Setting", "A setting of the predictor.", read, write)
    return control


def _factor_control(scale: NumberScale, field: str, bridge: Bridge) -> Control:
    bench = bridge.bench

    def read() -> tuple[NumberScale, float] | None:
        schedule = bench.wanted.predictor.k_schedule
        shown = schedule and (not schedule.is_constant or control.slider.isSliderDown())
        return (scale, getattr(schedule, field)) if shown else None

    def write(value: float, gesture: object) -> None:
        schedule = schedule_of(bench.wanted).but(**{field: float(value)})
        _put(bench, bench.wanted.predictor.with_k(schedule), gesture)

    control = NumberControl(bridge, read, write)
    return control


scale_control = partial(_factor_control, _SCALE, "scale")
log_power_control = partial(_factor_control, _LOG_POWER, "log_power")


def schedule_note(bridge: Bridge) -> Control:
    promise = lru_cache(maxsize=1)(universality)  # The note is read on every frame.

    def read() -> list[tuple[str, str]]:
        wanted, view = bridge.bench.wanted, bridge.view
        if (schedule := wanted.predictor.k_schedule) is None:
            return []
        known = int(view.trace.timetable.remembered[max(view.trial - 1, 0)]) if view else 0
        now = f"K = {schedule.at(known + 1):,} with {counted(known, 'label')} known"
        return [promise_line(promise(wanted)), (now, "muted")]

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
    "The label-conditional, or Mondrian, TCM compares an example only with others of its label. Then every "
    "label is missed at rate δ, usually at the price of more uncertain regions.",
)
restart_switch = partial(
    _flag_switch,
    "restart",
    "Restart after an alarm",
    "When the martingale reaches 100, forget every example so far, with any model and the labels on their "
    "way. After a shift, that lets the regions become small again.",
)
deterministic_switch = partial(
    _flag_switch,
    "deterministic",
    "Deterministic (no smoothing)",
    "Count tied scores in full (τ = 0). Errors then come at a rate of at most δ, perhaps far below it, "
    "and where many scores tie the regions are much larger.",
)
