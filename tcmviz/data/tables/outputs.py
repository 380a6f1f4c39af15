"""Find the columns that hold a trained model's outputs, and match each to a label.

`find_outputs` looks for groups of columns that could be outputs, before the label is known. `match_outputs`
then tries one group on the labels. An *entry* is one number for each row: a whole column, or one place in a
column whose cells are lists.
"""

import ast
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from tcmviz.data.dataset import OutputScale, ordered_labels
from tcmviz.data.probabilities import scale_of
from tcmviz.data.tables.columns import Column, ParsedTable, Texts, numeric_column
from tcmviz.data.tables.files import require_shape
from tcmviz.data.tables.spelling import (
    OUTPUT_WORDS,
    PREDICTION_NAME,
    PROBABILITY_WORDS,
    TRUTH_NAME,
    is_named_an_output,
    words_of,
)
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.limits import MAX_OUTPUT_LABELS
from tcmviz.support.progress import Progress
from tcmviz.text.wording import quoted

_ROWS_TRIED_FIRST, _ROWS_COMPARED, _BLOCK_ROWS = 50, 5_000, 1_024
_LABELS_TRIED = 12
_NEARLY_ALL = 0.995
_ANONYMOUS = re.compile(r"(x|V|column ?|_c|.*\[)?\d+\]?")
_FEATURE_MATRIX = re.compile(r"(?i)(^|[\W_])(x|data|feat\w*|emb\w*|inputs?|images?)($|[\W_])")
_RANKED_LABELS = re.compile(r"(?i)labels|classes|indices|top")
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+\.?\d*(?:e[-+]?\d+)?|\.\d+|inf\w*|nan)", re.IGNORECASE)
# These may stand beside a word such as "prob" in the name of a single output.
_FILLER_WORDS = {
    "y",
    "hat",
    "pos",
    "positive",
    "class",
    "label",
    "model",
    "of",
    "log",
    "pct",
    "percent",
    "function",
    "1",
}
# With fewer, columns called 0, 1, 2 are as likely to be features as logits.
_FEWEST_BARE_LOGITS = 5

_SPELLINGS: tuple[Callable[[str], str], ...] = (str, str.lower, lambda name: re.sub(r"\W", "_", name.lower()))
"""Ever looser ways to compare a label with part of a column's name. R writes "not spam" as not.spam."""


@dataclass(frozen=True, eq=False)
class Outputs:
    """A group of columns that may hold one model's outputs."""

    columns: list[Column]
    entries: list[Column]
    is_evident: bool = True
    """Whether it is used unasked if it fits the labels. If not, it is only pointed out."""

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.entries]

    @cached_property
    def is_named_so(self) -> bool:
        """Whether every column has a word such as "prob" in its name."""
        return all(is_named_an_output(column.name) for column in self.columns)

    @cached_property
    def complete_rows(self) -> Ints:
        """The rows, counted from 0, in which no entry is blank."""
        is_blank = np.zeros(len(_values(self.entries[0])), dtype=bool)
        for entry in self.entries:
            is_blank |= np.isnan(_values(entry)) if entry.missing else False
        return np.flatnonzero(~is_blank)

    @cached_property
    def sample_rows(self) -> Ints:
        return self.complete_rows[:: 1 + len(self.complete_rows) // _ROWS_COMPARED]

    @cached_property
    def sample(self) -> Floats:
        return self.matrix(self.sample_rows)

    def matrix(self, rows: Ints) -> Floats:
        return matrix_of([_values(entry) for entry in self.entries], rows)

    def agrees_with(self, other: "Outputs") -> bool:
        """Return whether the two are one model's, such as its logits and its probabilities."""
        rows = np.intersect1d(self.sample_rows, other.complete_rows)
        own, others = self.matrix(rows), other.matrix(rows)
        if min(own.shape[1], others.shape[1]) == 1:
            ranks = [np.argsort(np.argsort(each[:, -1])) for each in (own, others)]
            return bool(abs(np.corrcoef(ranks[0], ranks[1])[0, 1]) > _NEARLY_ALL)
        return bool(np.mean(own.argmax(axis=1) == others.argmax(axis=1)) > _NEARLY_ALL)

    def scale(self, values: Floats) -> OutputScale:
        scale = scale_of(values)
        is_called_logit = all("logit" in column.name.lower() for column in self.columns)
        return "logits" if is_called_logit and len(self.entries) == 1 else scale


def matrix_of(columns: Sequence[Floats], rows: Ints) -> Floats:
    """Gather these rows of the columns, a block at a time so that the block stays in the cache."""
    matrix = np.empty((len(rows), len(columns)))
    for first in range(0, len(rows), _BLOCK_ROWS):
        block = rows[first : first + _BLOCK_ROWS]
        matrix[first : first + len(block)] = np.array([column[block] for column in columns]).T
    return matrix


def _values(entry: Column) -> Floats:
    assert entry.numbers is not None
    return entry.numbers


def outputs_in(columns: list[Column], progress: Progress) -> Outputs:
    """Take these columns as outputs, or refuse them."""
    entries = [entry for column in columns for entry in entries_of(column, progress)]
    if len(entries) > MAX_OUTPUT_LABELS:
        raise Refusal(
            f"There are {len(entries):,} model outputs; the limit is {MAX_OUTPUT_LABELS:,} labels: merge "
            "some."
        )
    if not len((outputs := Outputs(columns, entries)).complete_rows):
        raise Refusal(
            "No row has a number for every model output: save the scores of all the labels, as top_k=None "
            "does in Hugging Face, or choose other columns (--model-outputs)."
        )
    return outputs


def entries_of(column: Column, progress: Progress) -> list[Column]:
    """Return a column of numbers itself, or a column for each place or label in a column of lists."""
    if column.numbers is not None:
        if column.strays is None:
            return [column]
        # The logarithm of a probability of 0 is a value, not a slip.
        is_log_of_zero = np.array(
            [cell.strip().lower().startswith("-inf") for cell in column.strays.spellings]
        )
        return [
            replace(column, numbers=np.where(is_log_of_zero[column.strays.codes], -np.inf, column.numbers))
        ]
    if column.kind != "list":
        raise Refusal(
            f"{quoted(column.name)} holds no numbers: name columns of probabilities (--model-outputs)."
        )
    texts = column.texts(progress)
    cells = []
    for cell in texts.spellings:
        progress.check()
        cells.append(_scores_in(cell))
    keys = ordered_labels({key for cell in cells for key in cell})
    if all(numbered := [re.fullmatch(r"\D+(\d+)", key) for key in keys]):  # LABEL_2 comes before LABEL_10.
        keys = tuple(found[0] for found in sorted(filter(None, numbered), key=lambda found: int(found[1])))
    require_shape(len(texts.codes), len(keys))
    values = np.array([[cell.get(key, np.nan) for key in keys] for cell in cells]).reshape(
        len(cells), len(keys)
    )
    if len(keys) == 2 and max(map(len, cells)) == 1:
        # Only the top label was saved, which leaves the other the rest.
        values = np.where(np.isnan(values), (1 - values[:, ::-1]).round(15), values)
    names = [f"{column.name}[{key}]" for key in keys]
    entries = [
        numeric_column(name, own[texts.codes], column.texts, [])
        for name, own in zip(names, values.T, strict=True)
    ]
    if not entries or any(entry.numbers is None for entry in entries):
        raise Refusal(
            f"The lists in {quoted(column.name)} hold no scores: name other columns (--model-outputs)."
        )
    return entries


def with_ranked_scores_named(table: ParsedTable) -> ParsedTable:
    """Pair a column of scores, ranked in each row, with the column that lists their labels in that order.

    Hugging Face's zero-shot pipeline writes such a pair, and so does PyTorch's topk.
    """
    firsts = dict(zip(table.columns, table.preview.first_rows[0], strict=False))
    for scores in (column for column in table.columns if column.kind == "list"):
        values = list(_scores_in(firsts[scores]).values())
        for names, cell in firsts.items() if values == sorted(values, reverse=True) else ():
            if (
                names.kind == "text"
                and len(_names_in(cell)) == len(values) > 1
                and _RANKED_LABELS.search(names.name)
            ):
                return table.replacing(
                    [
                        replace(scores, texts=partial(_paired, names, scores)),
                        replace(names, flaw="names the scores"),
                    ]
                )
    return table


def _names_in(cell: str) -> list[str]:
    found = re.findall(r""""([^"]*)"|'([^']*)'|([^][,\s]+)""", cell) if cell.startswith("[") else []
    return [*map("".join, found)]


def _paired(names: Column, scores: Column, progress: Progress) -> Texts:
    labels, values = names.texts(progress), scores.texts(progress)
    cells = [
        json.dumps(
            dict(
                zip(
                    _names_in(labels.spellings[label]),
                    _scores_in(values.spellings[value]).values(),
                    strict=False,
                )
            )
        )
        for label, value in zip(labels.codes, values.codes, strict=True)
    ]
    return Texts(cells, np.arange(len(cells)))


def _scores_in(cell: str) -> dict[str, float]:
    """Read a vector, a mapping from label to score, or a list of labels with their scores."""
    if sparse := re.match(r"\s*\((\d{1,4}), ?\[(.*?)\], ?\[(.*?)\]", cell):  # Spark's (size, places, values).
        places, scores = (_NUMBER.findall(part) for part in sparse.groups()[1:])
        return dict.fromkeys(map(str, range(int(sparse[1]))), 0.0) | dict(
            zip(places, map(float, scores), strict=False)
        )
    if not re.search(r"[\"']", vector := cell.split("]")[0]) and "{" not in vector:
        return {str(place): float(score) for place, score in enumerate(_NUMBER.findall(vector))}
    plain = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", cell.strip())
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, KeyError, IndexError, RecursionError, MemoryError):
            return {str(label): float(score) for label, score in _pairs_in(parse(plain))}
    return {}


def _pairs_in(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict):
        if {"labels", "scores"} <= value.keys():  # Hugging Face's zero-shot pipeline.
            return list(zip(value["labels"], value["scores"], strict=True))
        if {"type", "values"} <= value.keys():  # Spark's vector, in Parquet or JSON.
            places = value.get("indices") or range(len(value["values"]))
            return [
                *((place, 0) for place in range(min(value.get("size") or 0, MAX_OUTPUT_LABELS + 1))),
                *zip(places, value["values"], strict=True),
            ]
        scores = [each for key, each in value.items() if is_named_an_output(str(key))]
        labels = [each for key, each in value.items() if key in ("label", "class", "name", "category")]
        return [(labels[0], scores[0])] if labels and scores else list(value.items())
    if isinstance(value[0], str):
        return [(value[0], value[1])]
    return [pair for each in value for pair in _pairs_in(each)]


def labels_in_names(names: Sequence[str], labels: Sequence[str]) -> list[str | None]:
    """Return the label that each name holds, however it is glued on, as in p_cat, ProbCat or P(cat).

    The names must share what stands before and after the label, and one that does not gets None. A name that
    fits but holds no known label gives its own middle part.
    """
    best, most = list[str | None]([None] * len(names)), (0, 0)
    for spelled in _SPELLINGS:
        known, texts = {_plain_number(spelled(label)): label for label in labels}, [*map(spelled, names)]
        # A few labels are enough to suggest every frame, which is then tried on all of them.
        keys = sorted(known, key=len, reverse=True)[:_LABELS_TRIED]
        frames = {text.rpartition(key)[::2]: None for key in keys for text in texts if key in text}
        for before, after in list(frames)[: 10 * _LABELS_TRIED] if len(known) == len(labels) else ():
            fits = [
                len(t) > len(before + after) and t.startswith(before) and t.endswith(after) for t in texts
            ]
            middles = [
                name[len(before) : len(name) - len(after)] if fit else None
                for name, fit in zip(names, fits, strict=True)
            ]
            found = [middle and known.get(_plain_number(spelled(middle))) for middle in middles]
            if (merit := (len({*found} - {None}), is_named_an_output(before + " " + after))) > most:
                best, most = [label or middle for label, middle in zip(found, middles, strict=True)], merit
    return best


def _plain_number(text: str) -> str:
    return re.sub(r"^\+?0*(?=\d+$)", "", text)


def is_anonymous(names: Sequence[str]) -> bool:
    """Return whether the names, such as x1 or column 2, only count the columns."""
    return all(map(_ANONYMOUS.fullmatch, names))


def find_outputs(
    table: ParsedTable, free: list[Column], label_sets: list[list[str]], progress: Progress
) -> list[Outputs]:
    """Return the groups of `free` columns that look like outputs, those of probabilities first.

    `label_sets` holds some values of each column that might be the label.
    """
    groups: list[Outputs] = []
    numeric = [column for column in free if column.numbers is not None]
    for columns, are_labelled in _groups_of(table, free, numeric, label_sets):
        if not any({*columns} & {*group.columns} for group in groups):
            with suppress(Refusal):
                if group := _judged(outputs_in(columns, progress), table, numeric, are_labelled):
                    groups.append(group)
    if any(group.is_evident for group in groups):
        return sorted(groups, key=lambda group: group.scale(group.sample).startswith("log"))
    return [*groups, *(outputs_in([c], progress) for c in _single_outputs(table, numeric, label_sets))]


def _groups_of(
    table: ParsedTable, free: list[Column], numeric: list[Column], label_sets: list[list[str]]
) -> Iterator[tuple[list[Column], bool]]:
    """Yield each group worth judging, and whether the names of its columns hold labels that are words."""
    if table.matrix is not None and (whole := [c for c in numeric if is_anonymous([c.name])]):
        yield whole, False
    for column in (column for column in free if column.kind == "list"):
        # Embeddings are lists too, and would be slow to read for nothing.
        cells = (row[table.columns.index(column)] for row in table.preview.first_rows)
        if is_named_an_output(column.name) or any(
            abs(sum(_scores_in(cell).values()) - 1) < 0.1 for cell in cells
        ):
            yield [column], False
    for labels in label_sets:
        left = [column for column in numeric if not is_anonymous([column.name])]
        while True:  # Two models side by side have a frame each.
            found = labels_in_names([column.name for column in left], labels)
            known = [column for column, label in zip(left, found, strict=True) if label in labels]
            if len(known) < max(2, len(labels) / 2):
                break
            are_words = not all(label.lstrip("-").isdigit() for label in labels)
            # A column that fits the frame may be a label that never occurs, or something else such as p_max.
            framed = [column for column, label in zip(left, found, strict=True) if label]
            has_frame = any(column.name not in labels for column in known)
            yield from ((columns, are_words) for columns in ([framed, known] if has_frame else []))
            yield from ((run, are_words) for run in _runs_of_shares(numeric) if {*known} <= {*run})
            yield known, are_words
            left = [column for column in left if column not in known]
    stems: dict[str, list[Column]] = {}
    for column in numeric:
        stems.setdefault(re.sub(r"\d+(?=\D*$)", "#", column.name), []).append(column)
    yield from (
        (own, False)
        for stem, own in stems.items()
        if len(own) > 1 and (stem == "#" or is_named_an_output(stem))
    )
    yield from ((run, False) for run in _runs_of_shares(numeric))


def _runs_of_shares(numeric: list[Column]) -> Iterator[list[Column]]:
    """Yield each longest run of neighbouring columns whose first rows sum to about 1."""
    first = np.array([_values(column)[:_ROWS_TRIED_FIRST] for column in numeric], ndmin=2)
    is_share = np.count_nonzero((first < 0) | (first > 1.01), axis=1) == 0
    totals = np.nancumsum(np.vstack([0 * first[:1], np.where(is_share[:, None], first, 2)]), axis=0)
    start = 0
    while start < len(numeric) - 1:
        sums = (
            totals[start + 2 : start + MAX_OUTPUT_LABELS + 1] - totals[start]
            if is_share[start]
            else totals[:0]
        )
        stops = np.flatnonzero((np.abs(sums - 1) < 0.03).mean(axis=1) > 0.9)
        if len(stops):
            yield numeric[start : start + 2 + stops[-1]]
        start += 2 + stops[-1] if len(stops) else 1


def _judged(group: Outputs, table: ParsedTable, numeric: list[Column], are_labelled: bool) -> Outputs | None:
    """Return the group if its values could be outputs, marked by whether its names bear that out."""
    values, count = group.sample, len(group.entries)
    scale = scale_of(values)
    # Columns of 0 and 1 that sum to one are a category, written one-hot.
    if count < 2 or (all(entry.whole for entry in group.entries) and scale != "percentages"):
        return None
    is_called_features = _FEATURE_MATRIX.search(table.matrix or "") is not None
    words = {word for name in [*group.names, table.matrix or ""] for word in words_of(name)}
    is_named = are_labelled or group.is_named_so or is_named_an_output(table.matrix or "")
    is_all = all(column.whole or column in group.columns for column in numeric)
    if scale == "logits":
        # Any numbers could be logits, so there must be more than their values to go by.
        is_sure = bool(words & PROBABILITY_WORDS)
        is_bare = is_all and (table.matrix is not None or count >= _FEWEST_BARE_LOGITS)
        is_likely = is_sure or ((is_named or is_bare) and values.min() < 0)
        return group if is_likely and not is_called_features else None
    if scale == "unnormalised" and np.median(np.abs(values.sum(axis=1) - 1)) > 0.02:
        return None
    is_bare = is_all and is_anonymous(group.names) and scale != "percentages"
    is_evident = is_named or is_bare or group.columns[0].kind == "list" or is_named_an_output(group.names[0])
    return replace(group, is_evident=is_evident and not is_called_features)


def _single_outputs(table: ParsedTable, numeric: list[Column], label_sets: list[list[str]]) -> list[Column]:
    """Return the columns that could each be one probability or logit of a model for two labels."""
    measured = [column for column in numeric if not column.whole and not column.flaw]
    label_words = {word for labels in label_sets for label in labels for word in words_of(label)}
    # Two columns with the same labels are the truth and a prediction, so a score beside them is the model's.
    has_twins = len({frozenset(labels) for labels in label_sets}) < len(label_sets) and any(
        TRUTH_NAME.fullmatch(c.name) or PREDICTION_NAME.fullmatch(c.name)
        for c in table.columns
        if c.distinct == 2
    )
    others = [c for c in table.columns if not c.flaw and not (c in measured and is_named_an_output(c.name))]

    def is_output(column: Column) -> bool:
        words, values = {*words_of(column.name)}, _values(column)
        is_plain = words <= OUTPUT_WORDS | _FILLER_WORDS | label_words
        is_sure = is_plain and bool(words & PROBABILITY_WORDS or words & label_words or "y" in words)
        is_share = bool(np.nanmin(values) >= 0 and np.nanmax(values) <= 1)
        is_alone = len(others) <= 1 or (has_twins and is_plain)
        return bool(words & OUTPUT_WORDS) and (is_sure or (is_share and is_alone))

    return [] if _FEATURE_MATRIX.search(table.matrix or "") else [*filter(is_output, measured)]
