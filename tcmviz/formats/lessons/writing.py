"""Add a step to a lesson file, and leave the rest of the file as its author typed it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from tcmviz.data.sources import BUILT_IN, Synthetic, Table
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.formats.destination import FileKind, writing
from tcmviz.formats.lessons.format import FORMAT, LessonFile
from tcmviz.formats.lessons.reading import LARGEST_FILE, LESSON_SUFFIX, Slide, SlideBuilder, load_lesson
from tcmviz.formats.privacy import session_for_others
from tcmviz.formats.session import Session
from tcmviz.options.recovering import options_of
from tcmviz.support.progress import Progress

# Any file may be replaced, because `add_step` has already read it as a lesson.
_LESSON = FileKind("a lesson", (LESSON_SUFFIX,), lambda path: True)


def add_step(path: Path, slide: Slide, progress: Progress) -> int:
    """Append the slide, and return its step's number. A new file takes its title from its name."""
    if path.is_file() and path.stat().st_size:
        before = load_lesson(path, progress, usps_wanted=True).slides[-1].session
        document = tomlkit.parse(path.read_text("utf-8-sig").rstrip() + "\n\n")
    else:
        before, document = None, tomlkit.document()
        document.update(format=FORMAT, title=path.stem[:120], steps=tomlkit.aot())
    builder = SlideBuilder(path, document.unwrap()["format"], None, progress)
    steps: Any = document["steps"]
    keys = _session_keys(session_for_others(slide.session), before, builder) | _own_keys(slide)
    steps.append({name: _inline(value) for name, value in keys.items()})
    contents = tomlkit.dumps(document).encode()
    try:
        count = len(msgspec.toml.decode(contents, type=LessonFile).steps)
    except msgspec.DecodeError as problem:
        raise Refusal(f"{path.name} cannot take this step: {problem}.") from None
    if len(contents) > LARGEST_FILE:
        raise Refusal(f"{path.name} would be over 1 MB: begin another lesson.")
    with writing(path, _LESSON) as file:
        file.write(contents)
    return count


def _session_keys(now: Session, before: Session | None, builder: SlideBuilder) -> dict[str, Any]:
    """Return the keys of a step that shows `now`, leaving out those that carry over from `before`."""
    keys: dict[str, Any] = {}
    earlier = before or Session()
    if before is None or now.experiment != before.experiment:
        keys["experiment"] = _options(now.experiment, before.experiment if before else None, builder)
    if now.pins != earlier.pins:
        keys["pins"] = [_options(pin, now.experiment, builder) for pin in now.pins]
    if before is None or now.significance != before.significance:
        keys["delta"] = float(now.significance)
    if now.trial != earlier.trial:
        keys["trial"] = "end" if now.trial == now.experiment.length else now.trial
    if (now.tab, now.page) != (earlier.tab, earlier.page):
        keys |= {"tab": now.tab, "page": now.page or None}
    if now.display != earlier.display:
        keys["display"] = now.display
    keys["controls"] = _controls(now, before) or None
    return {name: value for name, value in keys.items() if value is not None}


def _controls(now: Session, before: Session | None) -> list[str]:
    """Return the names of the controls that lead from the step before to this one."""
    if before is None:
        return ["delta"]
    new, old = now.experiment, before.experiment
    changes = {
        "delta": now.significance != before.significance,
        "lag": getattr(new.teacher, "lag", None) != getattr(old.teacher, "lag", None),
        "laziness": getattr(new.teacher, "laziness", None) != getattr(old.teacher, "laziness", None),
        "k": new.source == old.source and new.predictor != old.predictor,
    }
    return [name for name, has_changed in changes.items() if has_changed]


def _own_keys(slide: Slide) -> dict[str, Any]:
    """Return the keys that never carry over, and that this slide sets."""
    keys = {
        "panels": slide.panels,
        "conceal": slide.conceal,
        "probe": slide.probe and tuple(map(float, slide.probe)),
        "candidate": slide.candidate is not None and slide.candidate + 1,
        "play": slide.play,
    }
    return {name: value for name, value in keys.items() if value} | {"text": slide.text}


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


def _inline(value: object) -> Any:
    """Convert a value to inline TOML, as the manual writes it. Fields that are None are dropped."""
    plain = msgspec.to_builtins(value)
    if isinstance(plain, dict):
        table = tomlkit.inline_table()
        table.update({name: _inline(each) for name, each in plain.items() if each is not None})
        return table
    if isinstance(plain, list | tuple):
        array = tomlkit.array()
        array.extend(map(_inline, plain))
        return array
    return tomlkit.string(f"\n{plain}", multiline=True) if isinstance(plain, str) and "\n" in plain else plain
