"""From typed columns and the user's choices to a dataset, with an account of how it was made."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from tcmviz.data.dataset import Dataset
from tcmviz.data.tables import outputs
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.columns import CONSTANT, Column, text_column
from tcmviz.data.tables.features import choose_features, encode
from tcmviz.data.tables.label_column import label_candidates, label_column, require_classes
from tcmviz.data.tables.labelling import Categories, read_labels
from tcmviz.data.tables.leaks import leaks
from tcmviz.data.tables.preview import ColumnPreview, NeedsChoice, Preview, Role
from tcmviz.data.tables.source_columns import with_origin
from tcmviz.data.tables.table import ParsedTable
from tcmviz.errors import Refusal
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted, quoted


def assemble(table: ParsedTable, choices: ImportChoices, progress: Progress) -> tuple[Dataset, Preview]:
    """Raises `NeedsChoice`, with all that was understood, if the choices make no dataset."""
    candidates, label = label_candidates(table.columns, table.preview.row_count), None
    table = table.noting(label_candidates=tuple(column.name for column in candidates))
    try:
        asked = {table.column(name) for name in choices.categorical or ()}
        table = table.noting(categorical=tuple(column.name for column in table.columns if column in asked))
        label, is_guess = label_column(table, choices, candidates), not (choices.label or table.preview.label)
        table = table.noting(label=label.name)
        table = _with(table, {column: _as_categories(column, progress) for column in asked - {label}})
        if table.doubt:
            raise Refusal(table.doubt)
        labels = read_labels(label, table, choices.keep_case, progress)
        if is_guess:
            require_classes(label)
        counts = tuple(zip(labels.names, np.bincount(labels.codes + 1)[1:].tolist(), strict=True))
        table = table.noting(*_label_notes(table, label, labels, progress), label_counts=counts)
        if chosen := outputs.chosen_outputs(table, label, labels, choices):
            return _with_outputs(table, label, labels, chosen, choices, progress)
        features, side = choose_features(table, label, choices)
        if not side:
            if offered := outputs.offered_outputs(table, label, labels):
                table = table.noting(outputs.offer_note(offered), offered_outputs=offered)
            found = leaks([c for c in table.columns if c is not label and not c.flaw], labels, progress)
            table, features = _with(table, found), [found.get(column, column) for column in features]
            features = [column for column in features if choices.features or not column.flaw]
        rows = np.flatnonzero(labels.codes >= 0)
        objects, names, notes = encode(table, features, rows, choices.keep_case, progress)
    except Refusal as refusal:
        features = [column for column in table.columns if not column.flaw]
        with suppress(Refusal):
            features = choose_features(table, label, choices)[0]
        raise NeedsChoice(str(refusal), _with_roles(table, label, features)) from None
    unread = [note for column in table.columns if column.kind == "empty" for note in column.notes]
    table = table.noting(*unread, *notes, feature_count=len(names), image_side=side)
    dataset = Dataset(objects, labels.codes[rows], labels.names, names, rows + 1, side)
    dataset = with_origin(dataset, table, label, features, choices.keep_case, progress)
    return dataset, _with_roles(table, label, features)


def _with_outputs(
    table: ParsedTable,
    label: Column,
    labels: Categories,
    chosen: list[Column],
    choices: ImportChoices,
    progress: Progress,
) -> tuple[Dataset, Preview]:
    dataset, notes = outputs.outputs_dataset(chosen, label, labels)
    dataset = with_origin(dataset, table, label, chosen, choices.keep_case, progress)
    if choices.model_outputs is None:
        notes.insert(
            0, "The matrix holds probabilities and is not called X, so it is taken as model outputs."
        )
    others = {*table.columns} - {label, *chosen}
    table = _with(table, {column: replace(column, flaw="not a model output") for column in others})
    table = table.noting(*notes, model_outputs=tuple(column.name for column in chosen))
    return dataset, _with_roles(table, label, chosen)


def _with(table: ParsedTable, changed: dict[Column, Column]) -> ParsedTable:
    return replace(table, columns=[changed.get(column, column) for column in table.columns])


def _as_categories(column: Column, progress: Progress) -> Column:
    column = text_column(column.name, column.texts(progress))
    return column if column.flaw in ("empty", CONSTANT) else replace(column, kind="text", flaw="")


def _label_notes(table: ParsedTable, label: Column, labels: Categories, progress: Progress) -> list[str]:
    if not len(unlabelled := np.flatnonzero(labels.codes < 0)):
        return labels.notes(label.name)
    texts = label.texts(progress)
    # A word such as NA might have been meant as a label, so it is shown in preference to a blank.
    spelled = np.array([bool(cell.strip()) for cell in texts.spellings])[texts.codes[unlabelled]]
    row = int(unlabelled[spelled.argmax()])
    note = f"Left out for having no label: {counted(len(unlabelled), 'row')}, such as {table.place(row)}"
    if spelled.any():
        note += f", which has {quoted(texts.spellings[texts.codes[row]])}; if that is a label, rename it"
    return [*labels.notes(label.name), f"{note}."]


def _with_roles(table: ParsedTable, label: Column | None, features: list[Column]) -> Preview:
    roles: dict[Column | None, Role] = {**dict.fromkeys(features, "feature"), label: "label"}
    reasons = {c: "" if c in roles else c.flaw or "not chosen" for c in table.columns}
    each = (ColumnPreview(c.name, c.kind, roles.get(c, "left out"), reasons[c], c.missing) for c in reasons)
    return replace(table.preview, columns=tuple(each))
