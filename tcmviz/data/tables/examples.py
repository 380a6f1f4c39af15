"""The last step: turn columns that have their roles into a dataset.

A dataset keeps its source's columns, and an `Origin` that says how they were read. Objects are made from
those two alone, by `objects_of`, so that new rows are encoded by the very code that encoded the known ones.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tcmviz.data.dataset import Dataset, Origin, SourceColumn
from tcmviz.data.probabilities import as_probabilities
from tcmviz.data.tables.columns import MANY, Column, categories_of, too_many_features
from tcmviz.data.tables.files import require_shape
from tcmviz.data.tables.outputs import matrix_of
from tcmviz.data.tables.roles import Roles
from tcmviz.data.tables.spelling import LARGEST_NUMBER, word_key
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.limits import MAX_FEATURES, MAX_LABELS
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted, listed, quoted

# Columns are written into a few rows at a time, so that those rows stay in the cache.
_BLOCK_ROWS = 4096


def dataset_of(roles: Roles) -> tuple[Dataset, list[str]]:
    """Return the dataset, and notes on what was merged or filled in."""
    table, match, rows, progress = roles.table, roles.match, roles.rows, roles.progress
    decimal, keep_case = table.preview.decimal, roles.choices.keep_case
    used = list(match.outputs.entries if match else roles.features)
    if match and match.is_confidence:
        used += filter(None, [roles.column("prediction")])
    notes = [note for column in table.columns if column.kind == "empty" for note in column.notes]
    notes += _checked_features(roles)
    origin = _origin_of(roles, used)
    sources = [
        text_as_typed(c, progress)
        if c.name in origin.lengths
        else source_column(
            replace(c, numbers=None) if match and c not in match.outputs.entries else c,
            decimal,
            keep_case,
            progress,
            is_used=True,
        )
        for c in used
    ]
    names = (
        [f"probability of {name}" for name in roles.labels.names]
        if match
        else _feature_names(sources, origin)
    )
    if len(names) > MAX_FEATURES:
        raise too_many_features(f"The columns make {len(names):,} features")
    objects, filled = objects_of(sources, sources, rows + 1, origin, roles.labels.names, progress)
    has_label = roles.labels.codes >= 0
    is_predictable = np.isin(np.arange(len(has_label)), match.outputs.complete_rows) if match else True
    time = roles.column("time")
    dataset = Dataset(
        objects,
        roles.labels.codes[rows],
        roles.labels.names,
        tuple(names),
        rows + 1,
        table.preview.image_side,
        model_outputs=match is not None,
        origin=origin,
        times=None if roles.times is None else roles.times[rows],
        time_name=time.name if time else "",
        calendar_times=roles.calendar_times and time is not None,
        label_times=None if roles.label_times is None else roles.label_times[rows],
        row_times=None if roles.label_times is None else roles.times,
        set_aside=np.setdiff1d(
            np.flatnonzero(has_label | ~np.asarray(is_predictable)), rows, assume_unique=True
        )
        + 1,
    )
    return replace(dataset, own_columns=_own_columns(roles, dataset, sources)), [*notes, *filled]


def _checked_features(roles: Roles) -> list[str]:
    """Refuse a feature that cannot be encoded, and return the notes on the others."""
    table, notes = roles.table, []
    for column in roles.features:
        if column.kind == "empty":
            raise Refusal(f"{quoted(column.name)} is empty: take it out of the features (--features).")
        notes += column.notes
        if column.numbers is None and column.name not in roles.lengths:
            notes += categories_of(
                column, table.preview.decimal, roles.choices.keep_case, roles.progress
            ).notes(column.name)
        elif column.numbers is not None and len(
            too_large := np.flatnonzero(np.abs(column.numbers) > LARGEST_NUMBER)
        ):
            cause = f"{quoted(column.name)} passes the limit of ±1e150 in {table.place(too_large[0])}"
            raise Refusal(f"{cause}: correct it, use larger units, or leave the column out (--features).")
    if not roles.features and not roles.match:
        raise Refusal("No column is left to be a feature: choose some (--features), or check the separator.")
    return notes


def _origin_of(roles: Roles, used: list[Column]) -> Origin:
    choices, match, named = roles.choices, roles.match, roles.preview().named
    time = roles.column("time")
    return Origin(
        tuple(roles.table.by_name),
        named("label")[0],
        tuple(column.name for column in used),
        choices.keep_case,
        output_scale=match.scale if match else "probabilities",
        output_order=match.order if match else (),
        lengths=tuple(roles.lengths),
        ticks=()
        if choices.earlier_rules
        else tuple(c.name for c in roles.features if c.kind == "text" and c.distinct == 1),
        first_index=roles.table.first_index,
        identifiers=named("identifier") + named("subject"),
        time=time.name if time and (choices.time or choices.label_time) else "",
        label_time="".join(named("label time")),
        day_first=choices.day_first,
    )


def _own_columns(roles: Roles, dataset: Dataset, used: list[SourceColumn]) -> tuple[SourceColumn, ...]:
    """Return the columns that a dataset must keep so that its rows can be shown, grouped and predicted."""
    table, progress, by_name = roles.table, roles.progress, {column.name: column for column in used}
    others = [column for column in table.columns if roles.given.get(column.name) not in ("label", "left out")]
    is_whole = len(dataset.rows) == table.preview.row_count
    if (
        is_whole
        and dataset.feature_names == tuple(c.name for c in others)
        and not any(c.missing for c in others)
    ):
        return ()  # The objects say it all.
    assert dataset.origin is not None
    has_unlabelled = len(dataset.rows) + len(dataset.set_aside) < table.preview.row_count
    columns: list[SourceColumn] = []
    for column in others:
        if roles.given.get(column.name) == "output":
            # Hundreds of outputs would double the memory, only to repeat what the objects say.
            if not is_whole or len(used) <= MAX_LABELS:
                columns += (
                    [by_name[column.name]]
                    if column.name in by_name
                    else [c for c in used if c.name.startswith(f"{column.name}[")]
                )
        elif column.name in by_name:
            columns.append(by_name[column.name])
        elif (
            has_unlabelled
            and column.name in dataset.origin.identifiers
            and not _prints_as_typed(column, progress)
        ):
            columns.append(text_as_typed(column, progress))
        else:
            columns.append(source_column(column, table.preview.decimal, roles.choices.keep_case, progress))
    return tuple(columns)


def _prints_as_typed(column: Column, progress: Progress) -> bool:
    """Return False for identifiers such as 007, or of 18 digits, which a number would not give back."""
    return column.numbers is None or not any(
        len(cell) > 15 or cell[:1] == "0" != cell for cell in column.texts(progress).spellings
    )


def source_column(
    column: Column, decimal: str, keep_case: bool, progress: Progress, *, is_used: bool = False
) -> SourceColumn:
    """Return a column as a dataset keeps it. Text with many values is kept as typed, unless it `is_used`."""
    if column.numbers is not None:
        return SourceColumn(column.name, column.numbers)
    if column.distinct >= MANY and not is_used:
        return text_as_typed(column, progress)
    found = categories_of(column, decimal, keep_case, progress)
    return SourceColumn(column.name, np.where(found.codes < 0, np.nan, found.codes), found.names)


def text_as_typed(column: Column, progress: Progress) -> SourceColumn:
    """Return a column with every spelling as a category of its own, in order, and only a blank as missing."""
    texts = column.texts(progress)
    cells, codes = texts.spellings, texts.codes
    if not texts.is_sorted:
        order = sorted(range(len(cells)), key=cells.__getitem__)
        cells, codes = [cells[place] for place in order], np.argsort(order)[codes]
    first = int(cells[0] == "")
    return SourceColumn(column.name, np.where(codes < first, np.nan, codes - first), tuple(cells[first:]))


def _feature_names(columns: list[SourceColumn], origin: Origin) -> list[str]:
    names = []
    for column in columns:
        if column.categories is None or column.name in origin.lengths:
            names.append(column.name if column.categories is None else f"length of {column.name}")
        else:
            names += [f"{column.name} = {category}" for category in column.categories]
            names += [f"{column.name} is missing"] if _has_feature_for_blank(column, origin) else []
    return names


def _has_feature_for_blank(known: SourceColumn, origin: Origin) -> bool:
    return known.name not in origin.ticks and bool(np.isnan(known.values).any())


def objects_of(
    columns: Sequence[SourceColumn],
    known: Sequence[SourceColumn],
    rows: Ints,
    origin: Origin,
    label_names: tuple[str, ...],
    progress: Progress,
) -> tuple[Floats, list[str]]:
    """Encode these rows, counted from 1, of the columns that `origin.features` names. Return notes too.

    `known` are the same columns of the known rows, which give the categories and the medians. A missing
    number is filled from its own column alone, so that the labels play no part.
    """
    if origin.output_order:
        return _probabilities(columns, rows, origin, label_names), []
    parts: list[tuple[Floats, int | None]] = []
    filled, blank, unseen = {}, {}, []
    for column, like in zip(columns, known, strict=True):
        progress.check()
        values, name = (
            column.values if len(rows) == len(column.values) else column.values[rows - 1],
            quoted(like.name),
        )
        missing = int(np.isnan(values).sum())
        if like.name in origin.lengths:
            parts.append((np.nan_to_num(looked_up([*map(len, column.categories or ())], values)), None))
        elif like.categories is None:
            filled[name] = missing
            parts.append((np.nan_to_num(values, nan=np.nanmedian(like.values)) if missing else values, None))
        else:
            has_blank, is_tick = _has_feature_for_blank(like, origin), like.name in origin.ticks
            blank[name] = missing if column is like and has_blank else 0
            places = (
                values
                if column is like
                else looked_up(_places(column, like.categories, origin.keep_case), values)
            )
            places = np.nan_to_num(places, nan=len(like.categories) if has_blank else -1)
            parts.append((places, len(like.categories) + has_blank))
            if len(unmatched := rows[(places < 0) & ~(is_tick & np.isnan(values))]):
                example = quoted(cell) if (cell := column.cell(unmatched[0])) else "a blank"
                unseen.append(f"{name} in {counted(len(unmatched), 'row')}, such as {example}")
    whose = "column's" if columns is known else "known column's"
    notes = [
        *_missing_note(f"numbers filled with the {whose} median", filled),
        *_missing_note("text kept as a category", blank),
    ]
    if unseen:
        notes.append(f"Unseen categories, which match none of the known: {'; '.join(unseen)}.")
    return _matrix(parts, progress), notes


def _missing_note(how: str, counts: dict[str, int]) -> list[str]:
    each = listed([f"{name} {count:,}" for name, count in counts.items() if count])
    return [f"Missing {how}, {sum(counts.values()):,} in all: {each}."] if each else []


def looked_up(table: Sequence[float | None], positions: Floats) -> Floats:
    """Return the table's entry at each position, and NaN for a position that is NaN."""
    return np.array([*table, None], dtype=float)[np.nan_to_num(positions, nan=-1).astype(np.int64)]


def _places(column: SourceColumn, known: Sequence[str], keep_case: bool) -> list[float]:
    """Return the place of each of the column's categories among the known ones, or −1."""
    exact = {name: place for place, name in enumerate(known)}
    loose = {} if keep_case else {word_key(name): place for name, place in exact.items()}
    return [exact.get(name, loose.get(word_key(name), -1)) for name in column.categories or ()]


def _matrix(parts: list[tuple[Floats, int | None]], progress: Progress) -> Floats:
    """Lay the parts side by side. One with a width holds places of categories, and is one-hot encoded."""
    shape = len(parts[0][0]), sum(1 if width is None else width for _, width in parts)
    require_shape(*shape)
    objects = np.zeros(shape)
    for first in range(0, len(objects), _BLOCK_ROWS):
        progress.check()
        rows, start = slice(first, first + _BLOCK_ROWS), 0
        block = objects[rows]
        for values, width in parts:
            if width is None:
                block[:, start] = values[rows]
            else:
                seen = np.flatnonzero(values[rows] >= 0)
                block[seen, start + values[rows][seen].astype(np.int64)] = 1
            start += 1 if width is None else width
    return objects


def _probabilities(
    columns: Sequence[SourceColumn], rows: Ints, origin: Origin, label_names: tuple[str, ...]
) -> Floats:
    """Return a model's probabilities with a column for each label, in the labels' order."""
    numeric, order = [column.values for column in columns if column.categories is None], origin.output_order
    if len(numeric) > 1:
        return as_probabilities(
            matrix_of([numeric[place] for place in order], rows - 1), origin.output_scale, rows
        )
    both = as_probabilities(matrix_of(numeric[:1], rows - 1), origin.output_scale, rows)
    if len(columns) == 1:
        return np.ascontiguousarray(both[:, order])
    # The one output is the confidence of the label that the second column names.
    predicted = columns[1]
    plain = replace(
        predicted,
        categories=tuple(
            name if name in label_names else name.partition(":")[2] or name
            for name in predicted.categories or ()
        ),
    )
    places = looked_up(_places(plain, label_names, False), predicted.values[rows - 1])
    if len(unknown := rows[~(places >= 0)]):
        raise Refusal(
            f"{quoted(predicted.name)} names no label in row {unknown[0]:,}, so its confidence cannot be "
            "used: correct it."
        )
    return np.where(places[:, None] == 1, both, both[:, ::-1])
