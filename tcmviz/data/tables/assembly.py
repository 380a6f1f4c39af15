"""From typed columns and the user's choices to a dataset, with an account of how it was made."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from tcmviz.data.dataset import Dataset
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.columns import Column
from tcmviz.data.tables.features import choose_features, encode
from tcmviz.data.tables.label_column import label_candidates, label_column, require_classes
from tcmviz.data.tables.labelling import Categories, read_labels
from tcmviz.data.tables.preview import ColumnPreview, NeedsChoice, Preview, quoted
from tcmviz.data.tables.table import ParsedTable
from tcmviz.errors import Refusal
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted


def assemble(table: ParsedTable, choices: ImportChoices, progress: Progress) -> tuple[Dataset, Preview]:
    """Raises `NeedsChoice`, with all that was understood, if the choices make no dataset."""
    preview = table.preview
    candidates = label_candidates(table.columns, preview.row_count)
    preview = replace(preview, label_candidates=tuple(column.name for column in candidates))
    label = None
    try:
        label = label_column(table, choices, candidates)
        preview = replace(preview, label=label.name)
        if table.doubt:
            raise Refusal(table.doubt)
        labels = read_labels(label, preview.row_count, preview.decimal, choices.keep_case, progress)
        if choices.label is None:
            require_classes(label)
        preview = _with_labels(preview, table, label, labels, progress)
        features, image_side = choose_features(table, label, choices)
        rows = np.flatnonzero(labels.codes >= 0)
        encoded = encode(features, rows, preview.decimal, choices.keep_case, progress)
    except Refusal as refusal:
        features = [column for column in table.columns if not column.flaw]
        with suppress(Refusal):
            features = choose_features(table, label, choices)[0]
        raise NeedsChoice(str(refusal), replace(preview, columns=_roles(table, label, features))) from None
    unread = [note for column in table.columns if column.kind == "empty" for note in column.notes]
    dataset = Dataset(encoded.objects, labels.codes[rows], labels.names, encoded.names, rows + 1, image_side)
    return dataset, replace(
        preview,
        columns=_roles(table, label, features),
        feature_count=len(encoded.names),
        image_side=image_side,
        notes=(*preview.notes, *unread, *encoded.notes),
    )


def _with_labels(
    preview: Preview, table: ParsedTable, label: Column, labels: Categories, progress: Progress
) -> Preview:
    unlabelled = np.flatnonzero(labels.codes < 0)
    counts = np.bincount(labels.codes + 1)[1:].tolist()
    notes = labels.notes(label.name)
    if len(unlabelled):
        texts = label.texts(progress)
        # A word such as NA might have been meant as a label, so it is shown in preference to a blank.
        spelled = np.array([bool(cell.strip()) for cell in texts.spellings])[texts.codes[unlabelled]]
        row = int(unlabelled[spelled.argmax()])
        example = (
            f"Left out for having no label: {counted(len(unlabelled), 'row')}, such as {table.place(row)}"
        )
        cell = quoted(texts.spellings[texts.codes[row]])
        notes.append(
            f"{example}, which has {cell}; if that is a label, rename it." if spelled.any() else f"{example}."
        )
    return replace(
        preview,
        label_counts=tuple(zip(labels.names, counts, strict=True)),
        merged_labels=labels.merged,
        unlabelled_rows=len(unlabelled),
        notes=(*preview.notes, *notes),
    )


def _roles(table: ParsedTable, label: Column | None, features: list[Column]) -> tuple[ColumnPreview, ...]:
    chosen = set(features)

    def described(column: Column) -> ColumnPreview:
        if column is label or column in chosen:
            return ColumnPreview(
                column.name, column.kind, "label" if column is label else "feature", "", column.missing
            )
        return ColumnPreview(
            column.name, column.kind, "left out", column.flaw or "not chosen", column.missing
        )

    return tuple(map(described, table.columns))
