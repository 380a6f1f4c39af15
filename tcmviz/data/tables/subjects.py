"""Find subjects that gave several rows each, and keep one random row of every subject.

When a patient gives six rows, a shuffle puts near copies of each new row among the known ones. Every check
then passes, but the guarantee holds only for more rows of the same patients. One random row of each patient
is exchangeable with a new patient's. A row that a retry wrote twice is the same kind of thing.

The sign is an identifier that recurs, on rows that are each other's nearest neighbours. Rows that merely
happen to be equal, as in a survey, share no identifier and so stay.
"""

import re
from dataclasses import dataclass

import numpy as np

from tcmviz.data.tables.columns import IDENTIFIERS, TOO_VARIED, Column, categories_of
from tcmviz.data.tables.spelling import IDENTIFIER_NAME, MISSING_TEXT, is_missing, words_of
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.limits import MAX_SEED
from tcmviz.support.progress import Progress
from tcmviz.support.randomness import Purpose, uniforms

FEWEST_SUBJECTS = 20
"""With fewer rows than this, every region at δ = 5% would hold every label."""
_FEWEST_TO_MENTION = 5
# No run has this seed, so the choice of rows is independent of its shuffle. Saved experiments depend on it.
_SEED = MAX_SEED + 1
_SUBJECT_WORDS = {
    "name",
    "person",
    "speaker",
    "writer",
    "author",
    "animal",
    "individual",
    "respondent",
    "subj",
}
_SUBJECT_WORDS |= {"patient", "subject", "participant", "student", "customer", "user", "client", "pid", "mrn"}
_SUBJECT_WORDS |= {"username", "uid", "uuid", "session", "device", "donor", "volunteer", "player"}
_CODE = re.compile(r"[^\W\d]+[-_ ]?\d+")
_NUMBERED = re.compile(r"(.+)[-_. /]\D{0,5}\d+(\.\w{2,4})?")
_ROWS_ASKED, _ROWS_SEARCHED, _COLUMNS_COMPARED = 300, 3_000, 40
# Of the rows whose subject has another, at least this share must have it as their nearest neighbour, and
# that must be this many times what chance gives.
_LEAST_SHARE, _TIMES_CHANCE = 0.1, 3
# Rows that share a time are retries only if there are at most this many different ones for each copy.
_MOST_TIES = 0.1


@dataclass(frozen=True, eq=False)
class Subjects:
    column: Column
    kept: Ints
    """One random row of each subject, counted from 0 and in the table's order."""
    example: str = ""
    """A subject's name, if it is only the first part of the column's values."""


def chosen_subjects(column: Column, rows: Ints, progress: Progress) -> Subjects:
    """Take the values of this column as the subjects of these rows."""
    codes, example = _subject_codes(column, rows, progress)
    return Subjects(column, _one_of_each(codes, rows), example)


def found_subjects(
    columns: list[Column], features: list[Column], rows: Ints, progress: Progress
) -> list[Subjects]:
    """Return each of `columns` whose rows are near copies. The one with the fewest subjects is last."""
    candidates = []
    for column in columns:
        if column.distinct >= _FEWEST_TO_MENTION and (
            _is_named_so(column) or column.flaw == IDENTIFIERS or _holds_codes(column, progress)
        ):
            codes, example = _subject_codes(column, rows, progress)
            if (
                _FEWEST_TO_MENTION
                <= (count := 1 + np.count_nonzero(np.diff(np.sort(codes[rows]))))
                < len(rows)
            ):
                candidates.append((count, column, codes, example))
    others = [each for each in features if all(each is not column for _, column, *_ in candidates)]
    found = []
    # A clinic's rows are neighbours if its patients' are, so each is tried on the rows that remain.
    for count, column, codes, example in sorted(candidates, key=lambda each: -each[0]):
        # A family shares a ticket, so a column with no telling name counts only if it marks exact copies.
        only_copies = not (example or _is_named_so(column) or _holds_codes(column, progress))
        if others and _are_neighbours(codes, rows, others, only_copies, progress):
            found.append(Subjects(column, _one_of_each(codes, rows), example))
            rows = found[-1].kept if count >= FEWEST_SUBJECTS else rows
    return found


def without_retries(
    rows: Ints, times: Floats, labels: Ints, features: list[Column], progress: Progress
) -> Ints:
    """Drop each row that repeats an earlier one at the same time, in a log whose times otherwise hardly tie.

    There the time serves as an identifier. Where many different rows share a time, it says nothing.
    """
    ordered = rows[np.argsort(times[rows], kind="stable")]
    ties = np.flatnonzero(np.diff(times[ordered]) == 0)
    earlier, later = ordered[ties], ordered[ties + 1]
    is_copy = labels[earlier] == labels[later]
    for column in features if is_copy.any() else ():
        values = column.texts(progress).codes if column.numbers is None else column.numbers
        is_copy &= np.isclose(values[earlier], values[later], rtol=0, atol=0, equal_nan=True)
    are_retries = is_copy.any() and np.count_nonzero(~is_copy) < _MOST_TIES * is_copy.sum()
    return np.setdiff1d(rows, later[is_copy]) if are_retries else rows


def names_people(column: Column) -> bool:
    """Return whether a column of many recurring values is called patient_id, user or the like."""
    words = {*words_of(column.name)} - {"id", "no", "nr", "number", "code"}
    is_named = bool(words) and words <= _SUBJECT_WORDS and (column.kind == "text" or column.whole)
    # A bare word such as "author" or "device" may well be a category that new rows will share.
    return is_named and column.distinct >= FEWEST_SUBJECTS and bool(IDENTIFIER_NAME.fullmatch(column.name))


def _is_named_so(column: Column) -> bool:
    is_named = (
        IDENTIFIER_NAME.fullmatch(column.name) or {*words_of(column.name)} - {"code", "no"} <= _SUBJECT_WORDS
    )
    return bool(is_named and words_of(column.name)) and (column.kind == "text" or column.whole)


def _holds_codes(column: Column, progress: Progress) -> bool:
    """Return whether a column has many values such as P017, whatever it is called."""
    if column.kind != "text" or column.distinct < FEWEST_SUBJECTS or column.flaw not in ("", TOO_VARIED):
        return False
    return all(_CODE.fullmatch(cell) for cell in column.texts(progress).spellings[:FEWEST_SUBJECTS] if cell)


def _subject_codes(column: Column, rows: Ints, progress: Progress) -> tuple[Ints, str]:
    """Return a number for each row's subject, and one subject's name if it had to be cut out of a value.

    A row with a blank identifier is a subject by itself.
    """
    example = ""
    # Beyond 2⁵³, different identifiers can be the same float.
    if column.numbers is not None and np.nanmax(np.abs(column.numbers)) < 2**53:
        codes = np.where(np.isnan(column.numbers), -1, np.unique(column.numbers, return_inverse=True)[1])
    elif not column.flaw and column.kind == "text":
        codes = categories_of(column, ".", False, progress).codes
    else:
        texts = column.texts(progress)
        codes, cells = texts.codes, texts.spellings
        if len(cells) >= len(codes) - column.missing and (stems := _stems(cells)):
            codes, example = np.unique(stems, return_inverse=True)[1][codes], stems[texts.codes[rows[0]]]
        if column.missing:
            codes = np.where(
                np.array([is_missing(cell, MISSING_TEXT) for cell in cells])[texts.codes], -1, codes
            )
    return np.where(codes < 0, -1 - np.arange(len(codes)), codes), example


def _stems(cells: list[str]) -> list[str]:
    """Return values such as S01_3 without their last number, if that leaves several subjects."""

    def stem(cell: str) -> str:
        return found[1] if (found := _NUMBERED.fullmatch(cell)) else cell

    some = cells[:: 1 + len(cells) // _ROWS_SEARCHED]
    are_numbered = 2 * sum(stem(cell) != cell for cell in some) > len(some)
    return [*map(stem, cells)] if are_numbered and len({*map(stem, some)}) >= _FEWEST_TO_MENTION else []


def _one_of_each(codes: Ints, rows: Ints) -> Ints:
    """Draw one row of each subject. The seed is fixed, so every shuffle of a table has the same rows."""
    shuffled = rows[np.argsort(uniforms(_SEED, Purpose.SHUFFLE, len(codes))[rows], kind="stable")]
    return np.sort(shuffled[np.unique(codes[shuffled], return_index=True)[1]])


def _are_neighbours(
    codes: Ints, rows: Ints, features: list[Column], only_copies: bool, progress: Progress
) -> bool:
    """Return whether a row's nearest neighbour is of its own subject far more often than by chance."""
    shuffled = rows[np.argsort(uniforms(_SEED + 1, Purpose.SHUFFLE, len(rows)))]
    by_subject = np.argsort(codes[shuffled], kind="stable")
    pairs = shuffled[np.column_stack([by_subject[:-1], by_subject[1:]])][np.argsort(by_subject[:-1])]
    pairs = pairs[codes[pairs[:, 0]] == codes[pairs[:, 1]]][:_ROWS_ASKED]
    if not len(pairs):
        return False
    # Two frogs in a zoo share a name and are alike, so a handful of rows count only if they are copies.
    only_copies = only_copies or len(pairs) < _FEWEST_TO_MENTION
    asked, searched = pairs[:, 0], np.union1d(shuffled[:_ROWS_SEARCHED], pairs)
    distances = _squared_distances(features, asked, searched, progress)
    distances[asked[:, None] == searched] = np.inf
    is_nearest = distances <= (0 if only_copies else distances.min(axis=1, keepdims=True))
    is_own = (codes[asked, None] == codes[searched]) & (asked[:, None] != searched)
    share = (is_nearest & is_own).any(axis=1).mean()
    # If the identifiers were dealt at random, each of the subject's other rows could be any row.
    chance = (1 - (1 - is_nearest.sum(axis=1) / (len(searched) - 1)) ** is_own.sum(axis=1)).mean()
    is_clear = (share - chance) * np.sqrt(len(asked)) > 3 * np.sqrt(chance * (1 - chance))
    return bool(
        is_clear
        and share > max(0.5 if only_copies else _LEAST_SHARE, min(_TIMES_CHANCE * chance, (1 + chance) / 2))
    )


def _squared_distances(features: list[Column], asked: Ints, searched: Ints, progress: Progress) -> Floats:
    """Measure as a run does by default, with numbers standardised, but on a limited number of columns."""
    distances = np.zeros((len(asked), len(searched)))
    for column in features[:: 1 + len(features) // _COLUMNS_COMPARED]:
        progress.check()
        if column.numbers is None:
            codes = column.texts(progress).codes
            distances += 2 * (codes[asked, None] != codes[searched])
        else:
            values = np.nan_to_num(column.numbers[searched].clip(-1e100, 1e100), nan=0)
            values /= values.std() or 1
            distances += (values[np.searchsorted(searched, asked), None] - values) ** 2
    return distances
