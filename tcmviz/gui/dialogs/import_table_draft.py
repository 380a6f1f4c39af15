"""One attempt at reading a table, and the choices for the next."""

import re
from dataclasses import dataclass
from typing import Any

from msgspec.structs import asdict, replace

from tcmviz.data.loading import open_table
from tcmviz.data.sources import Table
from tcmviz.data.tables.choices import ImportChoices, NeedsChoice, Preview
from tcmviz.data.tables.reader import TableFile
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats
from tcmviz.support.progress import Progress

_PICTURES_SHOWN = 6
_FLAGS = re.compile(
    r" \(--[a-z][^)]*\)| To (keep words apart|read them as features|use every row): --[a-z-]+\."
)
_FIELD_OF_ROLE = {
    role: role.replace(" ", "_")
    for role in ("label", "prediction", "identifier", "subject", "time", "label time")
}
_BY_NAME = (
    "features",
    "categorical",
    "model_outputs",
    "images",
    "logits",
    "unlabelled",
    *_FIELD_OF_ROLE.values(),
)
# A choice that was made for one layout or set of columns says nothing about another.
_GUESSED_AGAIN = {
    "sheet": ("header", "decimal", *_BY_NAME),
    "separator": ("header", "decimal", *_BY_NAME),
    "header": _BY_NAME,
    "encoding": _BY_NAME,
    "decimal": ("features",),
    "label": ("model_outputs", "logits", "unlabelled"),
    "label_file": ("label", "label_time", "identifier", "unlabelled"),
    "features": ("model_outputs",),
    "images": ("model_outputs",),
    "model_outputs": ("features", "images", "logits"),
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
    """Change one choice, and leave those that rested on it to be guessed again."""
    fields: dict[str, Any] = asdict(choices) | dict.fromkeys(_GUESSED_AGAIN.get(name, ()))
    if name in _FIELD_OF_ROLE.values() and isinstance(value, str):  # A column has only one role.
        fields |= {field: None for field in _FIELD_OF_ROLE.values() if fields[field] == value}
        for field in ("features", "model_outputs"):
            if fields[field]:
                fields[field] = tuple(each for each in fields[field] if each != value) or None
    if name in ("label", "features", "categorical") and choices.images:
        fields["images"] = None
    fields |= {name: value, "earlier_rules": False}
    if name == "model_outputs" or (choices.model_outputs and not fields["model_outputs"]):
        fields |= {"versus": None, "model_name": None}
    return ImportChoices(**fields)


def with_role(choices: ImportChoices, preview: Preview, column: str, role: str) -> ImportChoices:
    """Return the choices under which a column has this role, and the label stays as the preview shows it."""
    if role != "label" and preview.label not in (None, column):
        # Left to the reader, a column that has just been freed might be guessed to be the label.
        choices = replace(choices, label=preview.label)
    before = next(each.role for each in preview.columns if each.name == column)
    if before != role and before in _FIELD_OF_ROLE:
        # A subject or a time would otherwise be guessed again at once.
        choices = replace(
            choices, **{_FIELD_OF_ROLE[before]: False if before in ("subject", "time") else None}
        )
    if role in _FIELD_OF_ROLE:
        return revised(choices, _FIELD_OF_ROLE[role], column)
    outputs, features = preview.named("output"), preview.named("feature")
    if role == "output":
        offered = preview.offered_outputs if column in preview.offered_outputs else ()
        return revised(choices, "model_outputs", tuple(dict.fromkeys([*(outputs or offered), column])))
    if role == "left out" and outputs:
        return revised(choices, "model_outputs", tuple(each for each in outputs if each != column))
    others = [each for each in features or outputs if each != column]
    return revised(choices, "features", tuple([*others, column] if role == "feature" else others) or None)


def without_flags(sentence: str) -> str:
    """Remove the command-line options that the reader's sentences point to, as the dialog has controls."""
    return _FLAGS.sub("", sentence)
