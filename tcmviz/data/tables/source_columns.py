"""What a dataset keeps of its table, so that its rows can be shown, grouped, and matched by new ones."""

from dataclasses import replace

import numpy as np

from tcmviz.data.dataset import Dataset
from tcmviz.data.origin import Origin, SourceColumn
from tcmviz.data.tables.columns import MANY, Column
from tcmviz.data.tables.labelling import feature_categories
from tcmviz.data.tables.table import ParsedTable
from tcmviz.data.tables.times import seconds_of_numbers, seconds_of_texts
from tcmviz.support.progress import Progress

# In a longer table, fetching identifiers and free text would take longer than reading all the rest.
_MOST_ROWS_WITH_FREE_TEXT = 50_000


def with_origin(
    dataset: Dataset,
    table: ParsedTable,
    label: Column,
    features: list[Column],
    keep_case: bool,
    progress: Progress,
) -> Dataset:
    origin = Origin(tuple(table.by_name), label.name, tuple(column.name for column in features), keep_case)
    others, rows = [column for column in table.columns if column is not label], table.preview.row_count
    for column in others:
        seconds = None
        if column.kind == "date":
            cells = column.texts(progress)
            seconds = seconds_of_texts(cells.spellings, False)[cells.codes]
        elif column.numbers is not None and "time" in column.name.lower():
            seconds = seconds_of_numbers(column.numbers, True)
        if seconds is not None and not np.isnan(times := seconds[dataset.rows - 1]).any():
            dataset = replace(dataset, times=times, time_name=column.name, calendar_times=True)
            break
    is_whole = len(dataset.rows) == rows and not any(column.missing for column in features)
    if is_whole and dataset.feature_names == tuple(column.name for column in others):
        return replace(dataset, origin=origin)  # The objects say it all.
    columns, used = [], set(origin.features)
    for column in others:
        if column.name in used or column.numbers is not None or column.distinct < MANY:
            columns.append(source_column(column, table.preview.decimal, keep_case, progress))
        elif rows <= _MOST_ROWS_WITH_FREE_TEXT:
            texts = column.texts(progress)
            words, places = np.unique(np.array(texts.spellings, dtype=object), return_inverse=True)
            columns.append(SourceColumn(column.name, places[texts.codes].astype(float), tuple(words)))
    return replace(dataset, origin=origin, own_columns=tuple(columns))


def source_column(column: Column, decimal: str, keep_case: bool, progress: Progress) -> SourceColumn:
    if column.numbers is not None:
        return SourceColumn(column.name, column.numbers)
    found = feature_categories(column, decimal, keep_case, progress)
    return SourceColumn(column.name, np.where(found.codes < 0, np.nan, found.codes), found.names)
