"""Turn a view of the window into the keys of a lesson's step, as an author would have typed them."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from tcmviz.data.sources import BUILT_IN, Synthetic, Table
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.formats.lessons.reading import Slide, SlideBuilder
from tcmviz.formats.session import ControlName, Session
from tcmviz.options.recovering import options_of

CARRIED_KEYS = ("experiment", "pins", "delta", "trial", "tab", "page", "display", "controls")
OWN_KEYS = ("panels", "conceal", "probe", "candidate", "play")


def carried_keys(slide: Slide, previous: Slide | None, builder: SlideBuilder) -> dict[str, Any]:
    """Return those of `CARRIED_KEYS` that a step needs in order to show `slide` after `previous`."""
    keys: dict[str, Any] = {}
    now, before = slide.session, previous.session if previous else None
    earlier = before or Session()
    if before is None or now.experiment != before.experiment:
        keys["experiment"] = _options(now.experiment, before.experiment if before else None, builder)
    if now.pins != earlier.pins:
        keys["pins"] = [_options(pin, now.experiment, builder) for pin in now.pins]
    if before is None or now.delta != before.delta:
        keys["delta"] = float(now.delta)
    if now.trial != earlier.trial:
        keys["trial"] = "end" if now.trial == now.experiment.length else now.trial
    if (now.tab, now.page) != (earlier.tab, earlier.page):
        keys |= {"tab": now.tab, "page": now.page or None}
    if now.display != earlier.display:
        keys["display"] = now.display
    if slide.controls != (previous.controls if previous else ()):
        keys["controls"] = slide.controls
    return {name: value for name, value in keys.items() if value is not None}


def controls_between(before: Session, now: Session) -> tuple[ControlName, ...]:
    """Return the names of the controls that lead from the step before to this one."""
    new, old = now.experiment, before.experiment
    changes: dict[ControlName, bool] = {
        "delta": now.delta != before.delta,
        "lag": getattr(new.teacher, "lag", None) != getattr(old.teacher, "lag", None),
        "laziness": getattr(new.teacher, "laziness", None) != getattr(old.teacher, "laziness", None),
        "k": new.source == old.source and new.predictor != old.predictor,
    }
    return tuple(name for name, has_changed in changes.items() if has_changed)


def own_keys(slide: Slide) -> dict[str, Any]:
    """Return the keys that never carry over, and that this slide sets."""
    keys = {
        "panels": slide.panels,
        "conceal": slide.conceal,
        "probe": slide.probe and tuple(map(float, slide.probe)),
        "candidate": slide.candidate is not None and slide.candidate + 1,
        "play": slide.play,
    }
    return {name: value for name, value in keys.items() if value}


def _options(experiment: Experiment, base: Experiment | None, builder: SlideBuilder) -> dict[str, Any]:
    """Return only the options that differ from `base` if those are enough, and otherwise all."""
    options, source = dict(options_of(experiment)), experiment.source
    if base:
        with suppress(Refusal):
            inherited = options_of(base)
            changed = {name: value for name, value in options.items() if value != inherited.get(name)}
            if (
                not changed.keys() & {"data", "label_file", "versus"}
                and builder.experiment(changed, base) == experiment
            ):
                return changed
    if isinstance(source, Table):
        for name in options.keys() & {"data", "label_file"}:
            with suppress(ValueError):  # The file is on another Windows drive.
                relative = Path(os.path.relpath(options[name], builder.path.parent.resolve())).as_posix()
                options[name] = f"./{relative}" if relative in BUILT_IN else relative
        if source.model_paths:
            with suppress(ValueError):  # As above.
                paths = (os.path.relpath(each, builder.path.parent.resolve()) for each in source.model_paths)
                options["versus"] = tuple(
                    f"{each.name}={each.columns or Path(next(paths)).as_posix()}"
                    for each in source.choices.versus or ()
                )
        if builder.format < 3:
            options.setdefault("earlier_rules", False)
    if isinstance(source, Synthetic) and source.name == "moons" and builder.format == 1:
        options["noise"] = source.noise_in_force
    return options


def inline(value: object) -> Any:
    """Convert a value to inline TOML, as the manual writes it. Fields that are None are dropped."""
    plain = msgspec.to_builtins(value)
    if isinstance(plain, dict):
        table = tomlkit.inline_table()
        table.update({name: inline(each) for name, each in plain.items() if each is not None})
        return table
    if isinstance(plain, list | tuple):
        array = tomlkit.array()
        array.extend(map(inline, plain))
        return array
    return tomlkit.string(f"\n{plain}", multiline=True) if isinstance(plain, str) and "\n" in plain else plain
