"""The whole line, from a file or from Python's arrays to a dataset and an account of how it was made."""

import hashlib
import os
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import narwhals.stable.v2 as nw
import numpy as np

from tcmviz.data.dataset import Dataset
from tcmviz.data.tables.arrays import TextRows, matrix_table
from tcmviz.data.tables.choices import WHITE_SPACE, ImportChoices, NeedsChoice, OtherModel, Preview
from tcmviz.data.tables.columns import IDENTIFIERS, ParsedTable
from tcmviz.data.tables.examples import dataset_of
from tcmviz.data.tables.files import file_bytes
from tcmviz.data.tables.flaws import COPY
from tcmviz.data.tables.formats import table_of
from tcmviz.data.tables.grid import naming_a_full_folder
from tcmviz.data.tables.labels import label_file_beside, with_labels_joined
from tcmviz.data.tables.other_models import Parse, find_other_models, with_other_models
from tcmviz.data.tables.roles import (
    Roles,
    choose_features,
    keep_one_row_a_subject,
    take_chosen_columns,
)
from tcmviz.data.tables.times import read_times
from tcmviz.data.tables.truth import find_truth
from tcmviz.errors import Refusal
from tcmviz.support.progress import Progress

_LAYOUT = ("sheet", "separator", "header", "decimal", "encoding")


@dataclass(frozen=True)
class TableReading:
    dataset: Dataset
    sha256: str
    """The digest of the file as it is on disk."""
    choices: ImportChoices
    """The choices with every guess made explicit, so that they give this reading again."""
    preview: Preview
    label_sha256: str = ""
    """The digest of the label file, if there is one."""


class TableFile:
    """A file to be read. It keeps the cells that it parsed last, so that other roles need no second parse."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._parsed: dict[tuple[object, ...], ParsedTable] = {}

    def forget(self) -> None:
        self._parsed = {}

    def parse(self, choices: ImportChoices, progress: Progress) -> tuple[ParsedTable, str]:
        """Return the typed columns, and the file's SHA-256."""
        progress.report("Reading the file", 0)
        # The bytes are held in a list and handed over, so that the parser can free them early.
        data = [file_bytes(self.path)]
        sha256 = hashlib.sha256(data[0]).hexdigest()
        key = (sha256, choices.earlier_rules, *(getattr(choices, name) for name in _LAYOUT))
        if (table := self._parsed.get(key)) is None:
            self.forget()
            with naming_a_full_folder():
                table = table_of(data.pop(), self.path.name.partition(".")[0] or "array", choices, progress)
            self._parsed = {key: table, (*key[:2], *_layout_of(table).values()): table}
        return table, sha256

    def read(self, choices: ImportChoices, progress: Progress) -> TableReading:
        """Read the file. Raise `NeedsChoice` if other choices could help, and otherwise a `Refusal`."""
        try:
            table, sha256 = self.parse(choices, progress)
            label_file = self.path.parent / choices.label_file if choices.label_file else None
            if table.preview.format == "npy" and not (label_file or choices.label):
                label_file = self._labels_beside(table, choices, progress)
            joined, label_sha256 = _joined(table, label_file, choices, progress)
            progress.report("Building the examples", 0.8)
            roles = Roles(joined, choices, progress)
            dataset, preview = _assembled(roles, partial(self._parse_model, progress), self.path)
        except MemoryError:
            raise Refusal("The table does not fit in memory: save a sample of its rows.") from None
        explicit = msgspec.structs.replace(
            _explicit(roles, preview),
            **_layout_of(table),
            label_file=label_file and self._path_to(label_file),
        )
        return TableReading(dataset, sha256, explicit, preview, label_sha256)

    def _parse_model(self, progress: Progress, model: OtherModel) -> tuple[ParsedTable, OtherModel]:
        table, record = _model_in_file(self.path.parent / model.file, model, progress)
        return table, msgspec.structs.replace(record, file=self._path_to(self.path.parent / model.file))

    def _labels_beside(self, table: ParsedTable, choices: ImportChoices, progress: Progress) -> Path | None:
        """Return the labels that go with an npy file, or None if one of its own columns may hold them."""
        found = label_file_beside(self.path, table.preview.row_count)
        if found or (len(table.columns) > 1 and any(column.whole for column in table.columns)):
            return found
        question = "The array holds no labels: give the file that holds them (--label-file)."
        raise NeedsChoice(question, Roles(table, choices, progress).preview())

    def _path_to(self, file: Path) -> str:
        """Return the path from this table's folder, so that the two files can move together."""
        with suppress(ValueError):  # They are on different drives.
            return Path(os.path.relpath(file.resolve(), self.path.resolve().parent)).as_posix()
        return str(file.resolve())


def _model_in_file(path: Path, model: OtherModel, progress: Progress) -> tuple[ParsedTable, OtherModel]:
    """Parse another model's file, and return its record with the digest. Refuse a file that has changed."""
    table, sha256 = TableFile(path).parse(ImportChoices(), progress)
    if model.sha256 not in ("", sha256):
        raise Refusal(
            f"{path.name} has changed since the experiment was made: put the original back, or name it "
            "again (--versus) to use it as it is now."
        )
    return table, msgspec.structs.replace(model, sha256=sha256)


def _layout_of(table: ParsedTable) -> dict[str, object]:
    layout = {name: getattr(table.preview, name) for name in _LAYOUT}
    return layout | {"decimal": None} if table.doubt else layout


def _joined(
    table: ParsedTable, label_file: Path | None, choices: ImportChoices, progress: Progress
) -> tuple[ParsedTable, str]:
    """Return the table with the columns of its label file, if it has one, and that file's SHA-256."""
    if label_file is None:
        return table, ""
    table, file, rows = (
        table.noting(label_file=str(label_file)),
        TableFile(label_file),
        table.preview.row_count,
    )
    try:
        labels, sha256 = _label_table(file, rows, progress)
        return with_labels_joined(table, labels, label_file.name, choices.identifier, progress), sha256
    except Refusal as refusal:
        cause = str(refusal) if label_file.name in str(refusal) else f"{label_file.name}: {refusal}"
        raise NeedsChoice(cause, Roles(table, choices, progress).preview()) from None


def _label_table(file: TableFile, rows: int, progress: Progress) -> tuple[ParsedTable, str]:
    """Parse a label file for a table of this many rows. It may be a bare list, with one label a line."""
    with suppress(Refusal):
        labels, sha256 = file.parse(ImportChoices(), progress)
        first = labels.columns[0]
        # White space after a recurring word is part of a label such as "not spam", and no separator.
        is_split = (
            labels.preview.separator == WHITE_SPACE and first.kind == "text" and first.flaw != IDENTIFIERS
        )
        if not is_split and (len(labels.columns) > 1 or labels.preview.row_count == rows):
            return labels, sha256
    # In a single column of words, only the count of rows can tell whether the first is a header.
    has_header = file.parse(ImportChoices(separator="\t", header=False), progress)[0].preview.row_count > rows
    return file.parse(ImportChoices(separator="\t", header=has_header), progress)


def _assembled(roles: Roles, parse: Parse, path: Path | None = None) -> tuple[Dataset, Preview]:
    """Give every column its role and make the examples, or raise `NeedsChoice` with what is understood."""
    try:
        take_chosen_columns(roles)
        find_truth(roles)
        if roles.match is None:
            choose_features(roles)
        others = find_other_models(roles, parse, path)
        read_times(roles)
        keep_one_row_a_subject(roles)
        dataset, notes = dataset_of(roles)
        dataset = with_other_models(dataset, roles, others)
    except Refusal as refusal:
        raise NeedsChoice(str(refusal), roles.preview()) from None
    preview, count = roles.preview(), 0 if dataset.model_outputs else len(dataset.feature_names)
    return dataset, replace(preview, notes=(*preview.notes, *notes), feature_count=count)


def _explicit(roles: Roles, preview: Preview) -> ImportChoices:
    """Return the choices with the roles that were guessed written out."""
    choices, match = roles.choices, roles.match

    def name_of(role: Any) -> str | None:
        return column.name if (column := roles.column(role)) else None

    return msgspec.structs.replace(
        choices,
        label=preview.label,
        features=None if match else preview.named("feature"),
        categorical=preview.categorical or None,
        images=preview.image_side is not None,
        model_outputs=tuple(column.name for column in match.outputs.columns) if match else None,
        logits=(preview.logits or choices.logits) if match else None,
        prediction=name_of("prediction") if match and match.is_confidence else None,
        unlabelled=(*(choices.unlabelled or ()), *(match.unlabelled if match else ())) or None,
        subject=name_of("subject") or choices.subject,
        time=name_of("time") if choices.time or choices.label_time else choices.time,
        label_time=name_of("label time"),
    )


def dataset_from_arrays(X: Any, y: Any, choices: ImportChoices, *, for_own_model: bool = False) -> Dataset:
    """Make a dataset from what Python gives. Whatever is left out or filled in is reported as a warning.

    `X` is a data frame, or has shape (n,), (n, features) or (n, side, side). `y` has n labels, or is None if
    `choices` names their column. With `for_own_model`, free text alone will do, as the model gets the text.
    """
    dataset, preview = read_arrays(X, y, choices, for_own_model=for_own_model)
    for line in (*preview.left_out_lines(), *preview.notes):
        warnings.warn(line, stacklevel=2)
    return (
        dataset if dataset.model_outputs else replace(dataset, frame=_frame_of(X, dataset, preview, choices))
    )


def read_arrays(
    X: Any,
    y: Any,
    choices: ImportChoices,
    *,
    name: str = "X",
    for_own_model: bool = False,
    other_models: Mapping[str, Any] = {},
) -> tuple[Dataset, Preview]:
    """Return the dataset and its preview, whose notes use Python's keywords and call `X` by `name`.

    `other_models` has the outputs of further models for the same rows, by their names.
    """
    _require_same_order(X, name, y, "y")
    for title, outputs in other_models.items():
        _require_same_order(y if hasattr(y, "loc") else X, "y" if hasattr(y, "loc") else name, outputs, title)
    if other_models:
        versus = (*map(OtherModel, other_models), *(choices.versus or ()))
        choices = msgspec.structs.replace(choices, versus=versus)

    def parse(model: OtherModel) -> tuple[ParsedTable, OtherModel]:
        if model.file:
            return _model_in_file(Path(model.file), model, Progress())
        return matrix_table(other_models[model.name], None, matrix=name), model

    def for_python(sentence: str) -> str:
        if y is not None:
            sentence = sentence.replace("choose a column of classes (--label)", "give classes as y")
        sentence = sentence.replace("--keep-case", "keep_case=True").replace(
            "--day-first or", "day_first=True or"
        )
        sentence = re.sub(r"--no-([a-z-]+)", lambda flag: f"{flag[1].replace('-', '_')}=False", sentence)
        return re.sub(r"\(--([a-z-]+)\)", lambda flag: f"({flag[1].replace('-', '_')}=)", sentence)

    try:
        table, progress = matrix_table(X, y, matrix=name), Progress()
        if name != "X":
            choices = msgspec.structs.replace(choices, model_outputs=tuple(table.by_name)[:-1])
        table = _joined(table, Path(choices.label_file) if choices.label_file else None, choices, progress)[0]
        dataset, preview = _assembled(Roles(table, choices, progress, for_own_model), parse)
    except Refusal as refusal:
        raise Refusal(for_python(str(refusal))) from None
    return dataset, replace(preview, notes=tuple(map(for_python, preview.notes)))


def _require_same_order(one: Any, name: str, other: Any, other_name: str) -> None:
    """pandas pairs rows by their index and numpy by their position, so the two must agree."""
    are_indexed = all(hasattr(getattr(each, "index", None), "equals") for each in (one, other))
    if are_indexed and not one.index.equals(other.index) and set(one.index) == set(other.index):
        raise Refusal(
            f"{name} and {other_name} have the same index in different orders: give "
            f"{other_name}.loc[{name}.index] to pair rows by index, or {other_name}.to_numpy() to pair them "
            "by position."
        )


def _frame_of(X: Any, dataset: Dataset, preview: Preview, choices: ImportChoices) -> Any:
    """Return what a user's own model is given in place of the objects, or None if it gets the objects."""
    if nw.dependencies.is_pandas_dataframe(X):
        hidden = ("label", "subject", "label time")
        kept = [
            column.role == "feature"
            if choices.features
            else column.role not in hidden and column.reason != COPY
            for column in preview.columns
        ]
        return X.loc[:, kept[: X.shape[1]]].copy()
    assert dataset.origin is not None
    if len(dataset.origin.features) != 1 or not dataset.origin.lengths:
        return None
    if nw.dependencies.is_pandas_series(X):
        return X.copy()
    (text,) = (column for column in dataset.columns if column.name in dataset.origin.lengths)
    return np.fromiter(map(text.cell, range(1, len(text.values) + 1)), object).view(TextRows)
