"""One attempt at reading a table, and the choices for the next."""

import re
from dataclasses import dataclass
from typing import Any

from msgspec.structs import asdict

from tcmviz.data.loading import open_table
from tcmviz.data.sources import Table
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.preview import NeedsChoice, Preview
from tcmviz.data.tables.reader import TableFile
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats
from tcmviz.support.progress import Progress

_PICTURES_SHOWN = 6
_FLAGS = re.compile(
    r" \(--(no-)?(label|features|header|separator|decimal|encoding|sheet|images|model-outputs)\b[^)]*\)"
)
_KEEP_CASE = " To keep words apart: --keep-case."
_BY_NAME = ("label", "features", "categorical", "model_outputs", "images")
# A choice that was made for one layout or set of columns says nothing about another.
_GUESSED_AGAIN = {
    "sheet": ("header", "decimal", *_BY_NAME),
    "separator": ("header", "decimal", *_BY_NAME),
    "header": _BY_NAME,
    "encoding": _BY_NAME,
    "decimal": ("features",),
    "label": ("model_outputs",),
    "features": ("model_outputs",),
    "images": ("model_outputs",),
    "model_outputs": ("features", "images"),
}


@dataclass(frozen=True, eq=False)
class Draft:
    file: TableFile
    choices: ImportChoices
    preview: Preview | None = None
    """None if not even the cells could be read."""
    table: Table | None = None
    """None if there is a problem."""
    problem: str = ""
    pictures: Floats | None = None
    """The first few, of shape (count, side, side), if the rows are images."""

    @property
    def problem_with_name(self) -> str:
        name = self.file.path.name
        return self.problem if name in self.problem else f"{name}: {self.problem}"


def read_draft(file: TableFile, choices: ImportChoices, progress: Progress) -> Draft:
    try:
        table, reading = open_table(file, choices, progress)
    except Refusal as refusal:
        preview = refusal.preview if isinstance(refusal, NeedsChoice) else None
        return Draft(file, choices, preview, problem=str(refusal))
    side, first = reading.dataset.image_side, reading.dataset.objects[:_PICTURES_SHOWN]
    return Draft(
        file, choices, reading.preview, table, pictures=first.reshape(-1, side, side).copy() if side else None
    )


def revised(choices: ImportChoices, name: str, value: Any) -> ImportChoices:
    """One choice changed, and those that rested on it left to be guessed again."""
    fields: dict[str, Any] = asdict(choices) | dict.fromkeys(_GUESSED_AGAIN.get(name, ())) | {name: value}
    if name == "label":
        fields["features"] = tuple(each for each in choices.features or () if each != value) or None
    if name in ("label", "features", "categorical") and choices.images:
        fields["images"] = None
    return ImportChoices(**fields)


def without_flags(sentence: str) -> str:
    """The reader's sentences point to command-line options, for which the dialog has controls."""
    return _FLAGS.sub("", sentence).replace(_KEEP_CASE, "")
