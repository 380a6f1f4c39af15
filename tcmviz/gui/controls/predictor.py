"""The sidebar's controls for the predictor and its K_n."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial

from tcmviz.errors import Refusal
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.controls.bound import Choice, Control, Entry, Note, Switch, promise_line
from tcmviz.gui.controls.number import NumberControl, NumberScale
from tcmviz.gui.text import describe
from tcmviz.predictors.base import SWITCHES, Predictor
from tcmviz.predictors.registry import PREDICTORS
from tcmviz.predictors.schedules import PRESETS, Schedule
from tcmviz.support.value import Parameter, even_stops, round_stops
from tcmviz.text.wording import counted, typeset
from tcmviz.theory.growth import schedule_of
from tcmviz.theory.promises import universality
from tcmviz.workbench.bench import Workbench

_FORMULA = (
    "The vote uses Kₙ = ⌈c · n^a · (ln n)^b⌉ neighbours, where n is the number of labels known, plus one."
)
_CONSTANT = NumberScale("Constant K", "How many neighbours vote.", round_stops(1, 2000), whole=True)
_POWER = NumberScale("Growth of K: n^a, a =", _FORMULA, even_stops(0, 1, 0.02))
_SCALE = NumberScale(
    "Scale of K: ×", _FORMULA, (0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2, 3, 4, 5, 7, 10)
)
_LOG_POWER = NumberScale("Log factor: (ln n)^b, b =", _FORMULA, even_stops(-2, 2, 0.1))


def _put(bench: Workbench, predictor: Predictor, gesture: object = None) -> None:
    """Change the experiment's predictor, and tell the user if that shortens the run."""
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
            for title, explanation, fields in kind.menu:
                with suppress(Refusal):  # It does not suit this data.
                    offer = (present if type(present) is kind else kind().replacing(present)).but(
                        **fields or {}
                    )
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
    """Make the slider that sets a constant K, or the exponent of a K that grows."""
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


def _declared(
    bench: Workbench, index: int, is_kind: Callable[[Parameter], bool]
) -> tuple[str, Parameter] | None:
    """Return the name and declaration of the predictor's `index`-th parameter of a kind, if it has one."""
    found = [item for item in bench.wanted.predictor.parameters().items() if is_kind(item[1])]
    return found[index] if index < len(found) else None


def _has_slider(parameter: Parameter) -> bool:
    return bool(parameter.title and parameter.type in (int, float) and not parameter.choices)


def _has_list(parameter: Parameter) -> bool:
    return bool(parameter.choices)


def _slider(index: int, bridge: Bridge) -> Control:
    """Make the slider for whichever numeric parameter the predictor in use has at this index."""
    bench = bridge.bench
    declared = partial(_declared, bench, index, _has_slider)

    def read() -> tuple[NumberScale, float] | None:
        found = declared()
        return found and (NumberScale.of(found[1]), getattr(bench.wanted.predictor, found[0]))

    def write(value: float, gesture: object) -> None:
        if found := declared():
            _change(bench, gesture, **{found[0]: value})

    return NumberControl(bridge, read, write)


def _list(index: int, bridge: Bridge) -> Control:
    """Make the drop-down list for whichever parameter with choices the predictor in use has at this index."""
    bench = bridge.bench
    declared = partial(_declared, bench, index, _has_list)

    def read() -> tuple[list[Entry], object] | None:
        if (found := declared()) is None:
            return None
        name, parameter = found
        value, entries = getattr(bench.wanted.predictor, name), list(parameter.choices)
        if all(value != offered for _, offered, _ in entries):
            entries.append((f"{parameter.title}: {value}", value, parameter.explanation))
        if control.combo.accessibleName() != parameter.title:
            describe(control.combo, parameter.title, parameter.explanation)
        return entries, value

    def write(value: object) -> None:
        if found := declared():
            _change(bench, **{found[0]: value})

    control = Choice(bridge, "Setting", "A setting of the predictor.", read, write)
    return control


def _most_declared(is_kind: Callable[[Parameter], bool]) -> int:
    return max(sum(map(is_kind, kind.parameters().values())) for kind in PREDICTORS.values())


# There are enough of these for the predictor that declares the most. Spare ones stay hidden.
PARAMETER_SLIDERS = [partial(_slider, index) for index in range(_most_declared(_has_slider))]
PARAMETER_LISTS = [partial(_list, index) for index in range(_most_declared(_has_list))]


def _factor_control(scale: NumberScale, field: str, bridge: Bridge) -> Control:
    """Make the slider for one factor of a growing K. It is hidden while K is constant."""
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


def switch(name: str, bridge: Bridge) -> Control:
    """Make the check box for one of the switches that all predictors share."""
    bench = bridge.bench
    return Switch(
        bridge,
        SWITCHES[name].title,
        SWITCHES[name].explanation,
        lambda: getattr(bench.wanted.predictor, name),
        lambda on: _change(bench, **{name: on}),
    )


by_label_switch = partial(switch, "by_label")
