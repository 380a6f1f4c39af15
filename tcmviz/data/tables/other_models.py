"""Read the outputs of further models for the same rows, so that they can be compared with the table's own.

Another model's outputs are more columns of the table, a second file, or another array from Python. Each model
gets a dataset of its own. They all share the labels, the rows and every column that is no model's output.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from os.path import commonprefix
from pathlib import Path

import msgspec
import numpy as np

from tcmviz.data.dataset import Dataset
from tcmviz.data.probabilities import HELD_OUT
from tcmviz.data.tables.choices import OtherModel
from tcmviz.data.tables.columns import Column, ParsedTable
from tcmviz.data.tables.examples import dataset_of
from tcmviz.data.tables.labels import join_columns, keys_of, reordered
from tcmviz.data.tables.matching import Match, match_outputs
from tcmviz.data.tables.outputs import find_outputs, outputs_in, with_ranked_scores_named
from tcmviz.data.tables.roles import Roles
from tcmviz.data.tables.spelling import OUTPUT_WORDS, word_key, words_of
from tcmviz.errors import Refusal
from tcmviz.text.wording import counted, listed, quoted

MOST_MODELS = 12

Parse = Callable[[OtherModel], tuple[ParsedTable, OtherModel]]
"""Given a model that is not among the table's columns, it returns that model's own table, and its record."""


@dataclass(frozen=True, eq=False)
class FoundModel:
    record: OtherModel
    """The choice that finds this model again, with its name filled in."""
    match: Match
    table: ParsedTable | None
    """Its outputs in the order of the main table's rows, or None if they are in that table already."""


def find_other_models(roles: Roles, parse: Parse, path: Path | None) -> list[FoundModel]:
    """Match each further model to the labels, name all the models, and keep the rows that all have scored.

    `path` is the table's own file, if it has one.
    """
    wanted = roles.choices.versus or [_record_of(roles.table, each.columns) for each in roles.other_outputs]
    if not wanted:
        return []
    if roles.match is None:
        raise Refusal("There is no model to compare with: name this table's outputs (--model-outputs).")
    if len(wanted) >= MOST_MODELS:
        raise Refusal(f"There are {len(wanted) + 1} models, and at most {MOST_MODELS} can be compared.")
    found = []
    for record in wanted:
        with _naming(record):
            found.append(_found(roles, record, parse))
    own, *names = _names(roles, found, path)
    found = [
        replace(each, record=msgspec.structs.replace(each.record, name=name))
        for each, name in zip(found, names, strict=True)
    ]
    roles.choices = msgspec.structs.replace(
        roles.choices, model_name=own, versus=tuple(each.record for each in found)
    )
    roles.note(
        f"The models are {listed([*map(quoted, [own, *names])], MOST_MODELS)}. A run uses the first unless "
        "told otherwise (--use-model), and a sweep compares them."
    )
    for each in found:
        _keep_scored_rows(roles, each)
    roles.count_labels()
    return found


def with_other_models(dataset: Dataset, roles: Roles, found: Sequence[FoundModel]) -> Dataset:
    """Return the dataset of the table's own model, holding a dataset for each of the others."""
    if not found:
        return dataset
    others = []
    for each in found:
        with _naming(each.record):
            others.append(replace(dataset_of(_roles_for(roles, each))[0], model_name=each.record.name))
    return replace(dataset, model_name=roles.choices.model_name or "", other_models=tuple(others))


@contextmanager
def _naming(record: OtherModel) -> Iterator[None]:
    """Say which model a refusal is about."""
    try:
        yield
    except Refusal as refusal:
        name = record.name or record.columns or Path(record.file).name
        raise Refusal(f"In the model {quoted(name)}: {refusal}") from None


def _record_of(table: ParsedTable, columns: list[Column]) -> OtherModel:
    """Name some columns by a pattern if one finds just those, and else one by one."""
    names = [column.name for column in columns]
    start, end = (commonprefix(each) for each in (names, [name[::-1] for name in names]))  # noqa: RUF071
    pattern = f"{start}*{end[::-1]}"
    is_exact = len(names) > 1 and table.matching([pattern]) == columns
    return OtherModel(columns=pattern if is_exact else "+".join(names))


def _found(roles: Roles, record: OtherModel, parse: Parse) -> FoundModel:
    if record.columns:
        parts = [record.columns] if record.columns in roles.table.by_name else record.columns.split("+")
        table, columns = None, roles.wanted(tuple(parts), "other models (--versus)")
        if not columns:
            raise Refusal("Its columns have other roles already: give a pattern that fits its outputs alone.")
        roles.given |= {column.name: "left out" for column in columns}
    else:
        whole, record = parse(record)
        table, pairing = _in_own_rows(roles, with_ranked_scores_named(whole), is_all_outputs=not record.file)
        columns = table.columns
    # The table's own outputs may be logits while these are not, so their scale is always guessed.
    choices = msgspec.structs.replace(roles.choices, logits=None, model_outputs=(columns[0].name,))
    match = match_outputs(outputs_in(columns, roles.progress), roles.labels, None, choices)
    if match.labels.names != roles.labels.names:
        raise Refusal(
            f"Its outputs are for the labels {listed([*match.labels.names])}, and the first model's for "
            f"{listed([*roles.labels.names])}: compare models that have the same labels."
        )
    notes = [pairing, *match.notes] if table else match.notes
    return FoundModel(record, replace(match, notes=notes), table)


def _in_own_rows(roles: Roles, other: ParsedTable, is_all_outputs: bool) -> tuple[ParsedTable, str]:
    """Return the outputs in another table, paired by an identifier or else by position, and say which."""
    progress, label, count = roles.progress, roles.column("label"), roles.table.preview.row_count
    assert label is not None
    shared = [c for c in roles.table.columns if roles.given.get(c.name) not in ("output", "left out")]
    own = replace(roles.table, columns=shared)
    keys = [] if is_all_outputs else join_columns(own, other, roles.choices.identifier, progress)
    truth = [c for c in other.columns if word_key(c.name) == word_key(label.name) and not is_all_outputs]
    free = [c for c in other.columns if c not in truth and all(c is not theirs for _, theirs in keys)]
    outputs = free if is_all_outputs else _outputs_among(roles, other, free)
    if keys:
        mine, theirs = (keys_of(side, progress) for side in zip(*keys, strict=True))
        if len(rows := {key: row for row, key in enumerate(theirs)}) < len(theirs):
            raise Refusal(f"Some values of {quoted(keys[0][1].name)} come twice: keep one row for each.")
        places = np.array([rows.get(key, -1) for key in mine])
        outputs, truth = ([reordered(c, places, progress) for c in each] for each in (outputs, truth))
    elif other.preview.row_count != count:
        raise Refusal(
            f"It has {counted(other.preview.row_count, 'row')} and the first model has {count:,}, with no "
            "identifier in common: give the outputs of both for the same rows."
        )
    if truth:
        _require_same_labels(roles, label, truth[0])
    how = f"by {listed([quoted(column.name) for column, _ in keys])}" if keys else "row by row"
    return replace(other, columns=outputs), f"It is paired with the first model {how}."


def _outputs_among(roles: Roles, other: ParsedTable, free: list[Column]) -> list[Column]:
    """Find a file's outputs: columns named like the first model's, or else those that look like outputs."""
    assert roles.match is not None
    names, by_name = [column.name for column in roles.match.outputs.columns], {c.name: c for c in free}
    if other.matrix is None and by_name.keys() >= {*names}:
        return [by_name[name] for name in names]
    if groups := find_outputs(other, free, [[*roles.labels.names]], roles.progress):
        return groups[0].columns
    numeric = [column for column in free if column.numbers is not None and not column.whole]
    if len(numeric) == len(roles.labels.names) or (len(numeric), len(roles.labels.names)) == (1, 2):
        return numeric
    raise Refusal("No columns look like its outputs: save one for each label, and leave the rest out.")


def _require_same_labels(roles: Roles, own: Column, theirs: Column) -> None:
    """Refuse a file whose own labels show that its rows are not the table's."""
    pairs = keys_of([own, theirs], roles.progress)
    for row in roles.rows.tolist():
        if pairs[row][1] and pairs[row][0].casefold() != pairs[row][1].casefold():
            raise Refusal(
                f"Its label differs from the first model's in {roles.table.place(row)}: give both the same "
                "rows in the same order, or a column of identifiers."
            )


def _keep_scored_rows(roles: Roles, model: FoundModel) -> None:
    name, complete = quoted(model.record.name), model.match.outputs.complete_rows
    roles.note(*(f"{name}: {note}" for note in model.match.notes if note != HELD_OUT))
    if len(blank := np.setdiff1d(roles.rows, complete, assume_unique=True)):
        if 2 * len(blank) > len(roles.rows):
            raise Refusal(f"The model {name} has no outputs for most rows: give both models the same rows.")
        places = listed([*map(roles.table.place, blank[:3])], 3, len(blank))
        roles.note(f"{name} has no outputs for these rows, which are left out for every model: {places}.")
        roles.rows = np.setdiff1d(roles.rows, blank, assume_unique=True)


def _roles_for(roles: Roles, model: FoundModel) -> Roles:
    """Return the roles under which this model's outputs take the place of the table's own."""
    other = copy(roles)
    other.given = {name: "left out" if role == "output" else role for name, role in roles.given.items()}
    other.match = model.match
    if model.table:
        # Its columns come first, as in its own file, since new rows may be matched to them by position.
        shared = [column for column in roles.table.columns if other.given.get(column.name) != "left out"]
        if clash := model.table.by_name.keys() & {column.name for column in shared}:
            raise Refusal(f"The table has a column {quoted(min(clash))} too: rename one of them.")
        other.table = replace(roles.table, columns=[*model.table.columns, *shared])
    other.given |= {column.name: "output" for column in model.match.outputs.columns}
    return other


def _names(roles: Roles, found: list[FoundModel], path: Path | None) -> list[str]:
    """Name every model, the table's own first: as the user has, or else by what tells it from the others."""
    assert roles.match is not None
    files = [each.record.file for each in found]
    if path and all(files):
        guesses = _names_of_files([path, *(path.parent / file for file in files)])
    else:
        matches = [roles.match, *(each.match for each in found)]
        guesses = _names_of_columns([match.outputs.columns for match in matches])
        guesses[1:] = [_stem(Path(file)) or guess for file, guess in zip(files, guesses[1:], strict=True)]
    given = [roles.choices.model_name, *(each.record.name for each in found)]
    if len(set(chosen := [*filter(None, given)])) < len(chosen):
        raise Refusal("Two models have the same name: give each its own, as in --versus NAME=FILE.")
    names: list[str] = []
    for number, (name, guess) in enumerate(zip(given, guesses, strict=True), 1):
        guess = guess.replace("=", " ")  # In an option, that sign ends the name.
        names.append(name or (guess if guess and guess not in [*chosen, *names] else f"model {number}"))
    return names


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _names_of_files(paths: list[Path]) -> list[str]:
    """Name files by their stems or, where those are alike, as in resnet/scores.npy, by their folders."""
    stems = [*map(_stem, paths)]
    return [
        path.resolve().parent.name if stems.count(stem) > 1 else stem
        for path, stem in zip(paths, stems, strict=True)
    ]


def _names_of_columns(models: list[list[Column]]) -> list[str]:
    """Name each model by the words that all its columns have and some other model's lack."""
    common = []
    for columns in models:
        first, *rest = (words_of(column.name) for column in columns)
        common.append([word for word in first if all(word in words for words in rest)])
    own = [[word for word in words if not all(word in other for other in common)] for words in common]
    names = (" ".join([word for word in words if word not in OUTPUT_WORDS] or words) for words in own)
    return [f"model {name}" if name.isdecimal() else name for name in names]
