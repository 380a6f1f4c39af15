"""The sidebar's controls for the examples: source, length, noise, seed, order, scaling and shift."""

from functools import partial

from tcmviz.analysis.groups import usual_groupings
from tcmviz.analysis.placement import output_columns
from tcmviz.data.groups import columns_to_calibrate
from tcmviz.data.shifts import SHIFT_NAMES, Shift, ShiftKind
from tcmviz.data.sources import (
    BUILT_IN,
    PUBLIC_DATA,
    DrawnLine,
    DrawnPlane,
    Editable,
    Known,
    Source,
    Synthetic,
    with_model,
)
from tcmviz.data.synthetic import RECIPES
from tcmviz.experiment import longest_run
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.controls.bound import DIVIDER, Choice, Control, Entry, Note, Switch, promise_line
from tcmviz.gui.controls.number import NumberControl, NumberScale
from tcmviz.options.recovering import built_in_name
from tcmviz.options.table import SHIFT_OPTIONS
from tcmviz.support.limits import MAX_SEED
from tcmviz.support.value import even_stops, round_stops
from tcmviz.text.wording import level, shortened
from tcmviz.theory.promises import calibration, restart_is_idle
from tcmviz.workbench.bench import Workbench

BY_GROUP = (
    "Compare an example only with others of its group. Then every group is missed at rate δ, usually at the "
    "price of more uncertain regions. A group with fewer than 1/δ labels gets large regions."
)
MOST_COLUMNS_OFFERED = 500
_DELTA_BY_HAND = 0.2
_OWN_TABLE: Entry = ("Open your own table…", "open", "A CSV file, a workbook or npz.")


def _entry(source: Source) -> Entry:
    facts = source.facts
    detail = f" ({facts.rows:,} rows)" if facts.rows and not facts.by_hand else ""
    if isinstance(source, Synthetic):
        detail = " (line)" if facts.features == 1 else " (plane)"
    return facts.title + detail, source, facts.description


def source_choice(bridge: Bridge) -> Control:
    bench = bridge.bench
    built_in = [_entry(source) for source in BUILT_IN.values()]
    built_in.insert(len(built_in) - len(PUBLIC_DATA), DIVIDER)
    built_in.insert(len(RECIPES), DIVIDER)
    own: list[Entry] = []
    drawings: dict[Source, Source] = {}

    def read() -> tuple[list[Entry], object]:
        source = bench.wanted.source
        if (name := built_in_name(source)) is None:
            own[:] = [DIVIDER, _entry(source)]  # The user's table stays on offer after other data is chosen.
        elif isinstance(source, Editable):
            drawings[BUILT_IN[name]] = source  # Choosing this entry again brings the drawing back.
        return [*built_in, *own, DIVIDER, _OWN_TABLE], BUILT_IN[name] if name else source

    def write(source: Source | str) -> None:
        if isinstance(source, str):
            bridge.table_wanted.emit()
        elif source != read()[1]:
            bench.change(bench.wanted.with_source(drawings.get(source, source)))
            if isinstance(source, DrawnLine | DrawnPlane):
                bench.go_to("theory")
            elif source.facts.by_hand:
                _begin_by_hand(bench)

    return Choice(bridge, "Data", "Where the examples come from.", read, write)


def model_choice(bridge: Bridge) -> Control:
    bench = bridge.bench

    def read() -> tuple[list[Entry], object] | None:
        facts = bench.wanted.source.facts
        entries: list[Entry] = [(f"Model: {shortened(name, 40)}", name, "") for name in facts.models]
        return (entries, facts.model) if entries else None

    def write(name: str) -> None:
        bench.change(bench.wanted.but(source=with_model(bench.wanted.source, name)))

    explanation = "Whose outputs the run uses. The Predictors page of the Tuning tab compares them all."
    return Choice(bridge, "Model", explanation, read, write)


def _begin_by_hand(bench: Workbench) -> None:
    """Set up the window for points placed by hand: the last trial, its arithmetic, and a δ that suits."""
    bench.seek(bench.wanted.length)
    bench.ask_why()
    if bench.delta < 1 / bench.wanted.length:
        bench.set_delta(_DELTA_BY_HAND)
        bench.tell(f"δ is now {level(_DELTA_BY_HAND)}: so few points give no smaller p-values.")


def length_control(bridge: Bridge) -> Control:
    bench = bridge.bench

    def read() -> tuple[NumberScale, float] | None:
        if bench.wanted.source.facts.by_hand:
            return None
        most = longest_run(bench.wanted.source, bench.wanted.predictor)
        explanation = f"How many trials the run has, up to {most:,}. A longer run extends a shorter one."
        scale = NumberScale("Examples, n", explanation, round_stops(min(10, most), most), whole=True)
        return scale, bench.wanted.length

    def write(length: float, gesture: object) -> None:
        # This refuses a length that is out of range, which `with_length` would silently shorten.
        bench.wanted.but(length=length, shift=None)
        bench.change(bench.wanted.with_length(int(length)), gesture)

    return NumberControl(bridge, read, write)


def noise_control(bridge: Bridge) -> Control:
    bench = bridge.bench

    def read() -> tuple[NumberScale, float] | None:
        source = bench.wanted.source
        if not isinstance(source, Synthetic) or not (noise := RECIPES[source.name].noise_parameter):
            return None
        stops = even_stops(noise.low, noise.high, 0.01 if noise.high > 0.1 else 0.0025)
        return NumberScale(noise.name, "How hard the labels are to tell apart.", stops), source.noise_in_force

    def write(noise: float, gesture: object) -> None:
        if isinstance(source := bench.wanted.source, Synthetic):
            bench.change(bench.wanted.but(source=source.with_noise(noise)), gesture)

    return NumberControl(bridge, read, write)


def reshuffle(bridge: Bridge) -> None:
    wanted = bridge.bench.wanted
    bridge.bench.change(wanted.but(seed=(wanted.seed + 1) % (MAX_SEED + 1)))


def seed_control(bridge: Bridge) -> Control:
    bench = bridge.bench
    scale = NumberScale(
        "Seed", "Decides every random number. The same seed gives the same run.", (0,), whole=True
    )
    control = NumberControl(
        bridge, lambda: (scale, bench.wanted.seed), lambda seed, _: bench.change(bench.wanted.but(seed=seed))
    )
    control.top.insertWidget(
        2, flat_button("Reshuffle", "Go to the next seed (R)", lambda: reshuffle(bridge), "link")
    )
    return control


def order_choice(bridge: Bridge) -> Control:
    bench = bridge.bench
    entries: list[Entry] = [
        ("Shuffled", "shuffled", "A random order. The guarantee then holds, and any drift is hidden."),
        (
            "In file order",
            "file",
            "As the source lists them. Real files often drift, which breaks the guarantee.",
        ),
        ("In time order", "time", "As the time column says they came. Any drift breaks the guarantee."),
        ("Sorted by label", "sorted", "Breaks the guarantee on purpose."),
    ]

    def read() -> tuple[list[Entry], object]:
        wanted = bench.wanted
        needless = {
            "file": isinstance(wanted.source, Known) and wanted.order != "file",
            "time": not wanted.source.facts.time_name,
        }
        return [entry for entry in entries if not needless.get(str(entry[1]))], wanted.order

    explanation = "The order in which examples arrive."
    return Choice(
        bridge, "Order", explanation, read, lambda order: bench.change(bench.wanted.but(order=order))
    )


def scale_switch(bridge: Bridge) -> Control:
    bench = bridge.bench
    return Switch(
        bridge,
        "Standardise the features",
        "Give each feature mean 0 and standard deviation 1 before measuring distances. Labels play no part.",
        lambda: bench.wanted.scale == "standard" if bench.wanted.source.facts.features > 1 else None,
        lambda on: bench.change(bench.wanted.but(scale="standard" if on else "none")),
    )


def by_group_choice(bridge: Bridge) -> Control:
    bench = bridge.bench

    def read() -> tuple[list[Entry], object]:
        view, wanted = bridge.view, bench.wanted
        names = []
        if view and view.experiment.source.facts == wanted.source.facts:
            stream = view.trace.stream
            allowed = {each.name for each in columns_to_calibrate(stream.dataset)} - {*output_columns(stream)}
            names = [name for name in usual_groupings(stream) if name in allowed][:MOST_COLUMNS_OFFERED]
        offered = dict.fromkeys(filter(None, [*names, wanted.by_group]))
        entries: list[Entry] = [(f"Calibrate by {shortened(name, 40)}", name, "") for name in offered]
        return [("Calibrate no groups", "", ""), *entries], wanted.by_group

    def write(column: str) -> None:
        bench.change(bench.wanted.but(by_group=column))

    choice = Choice(bridge, "Calibrate each group", BY_GROUP, read, write)
    # The columns are known only once the data is loaded.
    bridge.view_changed.connect(lambda: choice.isVisible() and choice.sync())
    return choice


def shift_control(bridge: Bridge) -> Control:
    bench = bridge.bench
    titles = {kind: name.capitalize() for kind, name in SHIFT_NAMES.items()}
    effects = (f"{titles[kind]}: {effect}." for kind, (_, effect) in SHIFT_OPTIONS.items())
    explanation = "\n".join(["Break the assumption on purpose, from the chosen trial on.", *effects])

    def read() -> tuple[NumberScale, float]:
        shift, length = bench.wanted.shift, bench.wanted.length
        for kind, title in titles.items():
            control.offer_kind(
                title, isinstance(bench.wanted.source, Known) or not Shift(kind, 2).draws_afresh
            )
        if shift is None:
            return NumberScale("No shift", explanation, ()), 0
        stops = sorted({max(round(length * step / 50), 2) for step in range(1, 51)})
        return NumberScale(f"{titles[shift.kind]} at", explanation, stops, whole=True), shift.trial

    def choose(kind: ShiftKind | None) -> None:
        wanted = bench.wanted
        shift = kind and (wanted.shift or Shift(kind, max(wanted.length // 2, 2))).but(kind=kind)
        bench.change(wanted.but(shift=shift))

    kinds = {"No shift": partial(choose, None)} | {titles[kind]: partial(choose, kind) for kind in titles}
    control = NumberControl(bridge, read, partial(_change_shift, bench, "trial"), kinds)
    return control


def shift_length_control(bridge: Bridge) -> Control:
    bench = bridge.bench
    explanation = "How many trials the shift takes. One trial is a jump, and many are a drift."

    def read() -> tuple[NumberScale, float] | None:
        if (shift := bench.wanted.shift) is None:
            return None
        stops = round_stops(1, bench.wanted.length)
        return NumberScale("Spread over", explanation, stops, unit="trials", whole=True), shift.over

    return NumberControl(bridge, read, partial(_change_shift, bench, "over"))


def _change_shift(bench: Workbench, field: str, value: float, gesture: object) -> None:
    if shift := bench.wanted.shift:
        bench.change(bench.wanted.but(shift=shift.but(**{field: value})), gesture)


def assumption_note(bridge: Bridge) -> Control:
    def read() -> list[tuple[str, str]]:
        wanted = bridge.bench.wanted
        if restart_is_idle(wanted):
            return [("– Shuffled rows never need a restart", "uncertain")]
        if wanted.adapt and wanted.broken_assumption:
            return [(f"– {wanted.broken_assumption.capitalize()}", "muted")]
        return [promise_line(calibration(wanted))] if wanted.broken_assumption else []

    explanation = (
        "Every promise assumes that the examples are exchangeable: that their order carries no information."
    )
    return Note(bridge, "Assumption", explanation, read)
