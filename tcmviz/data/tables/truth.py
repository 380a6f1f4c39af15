"""Tell the true label from a model's outputs and from that model's own prediction.

The order matters. The outputs show which column is the prediction, and only then can the truth be told. A
prediction that was taken for the truth would make any model look nearly faultless.
"""

from dataclasses import replace

import numpy as np

from tcmviz.data.tables import flaws
from tcmviz.data.tables.columns import (
    COUNTED,
    FEW,
    TOO_VARIED,
    Column,
    ColumnCategories,
    categories_of,
)
from tcmviz.data.tables.labels import (
    evident_label,
    question_for_label,
    read_labels,
    require_classes,
)
from tcmviz.data.tables.matching import Match, Misfit, expected_mistakes, is_prediction_of, match_outputs
from tcmviz.data.tables.outputs import Outputs, find_outputs, is_anonymous, labels_in_names, outputs_in
from tcmviz.data.tables.roles import Roles
from tcmviz.data.tables.spelling import (
    PREDICTION_NAME,
    TRUTH_NAME,
    is_named_a_label,
    tidy,
)
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats
from tcmviz.support.limits import most_labels
from tcmviz.text.wording import counted, listed, quoted

_CLASS_COLUMNS_TRIED, _ROWS_TRIED_FIRST = 6, 5_000
# A column that never disagrees with a model which expects this many mistakes is that model's prediction.
_TOO_MANY_TO_AVOID = 10
# A pixel at the edge is blank in at least this share of the pictures, and no label is so common.
_BLANK_SHARE = 0.8


def find_truth(roles: Roles) -> None:
    """Find and read the label, with the model's outputs for it if the table holds any."""
    groups = _find_outputs(roles)
    evident = [group for group in groups if group.is_evident]
    try:
        label, is_guess = _find_label(roles, evident)
    except Refusal:  # The preview that goes with the question shows the outputs as such.
        roles.given |= {column.name: "output" for group in evident[:1] for column in group.columns}
        raise
    if roles.table.doubt:
        raise Refusal(roles.table.doubt)
    _read_labels(roles, label, groups)
    if not is_guess or (roles.choices.earlier_rules and roles.match):
        return
    if roles.match is None:
        require_classes(label)
    elif not (roles.match.is_borne_out or is_named_a_label(label.name) or label.name in roles.table.joined):
        raise Refusal(
            f"Nothing shows that the model's outputs are for {quoted(label.name)}: choose the label "
            "(--label), or give the file that holds the labels (--label-file)."
        )


def _class_columns(roles: Roles) -> list[Column]:
    """Return the few columns that are likeliest to hold the truth or a prediction, of up to 1,000 labels."""
    chosen = [column for column in (roles.column("label"), roles.column("prediction")) if column]
    few = [c for c in roles.free() if (c.kind == "text" or c.whole) and 1 < c.distinct < COUNTED]
    few = [
        c
        for c in few
        if not c.flaw or c.flaw == TOO_VARIED or is_named_a_label(c.name) or PREDICTION_NAME.fullmatch(c.name)
    ]
    places = {name: place for place, name in enumerate(roles.table.preview.label_candidates)}
    few.sort(
        key=lambda c: (
            not (is_named_a_label(c.name) or PREDICTION_NAME.fullmatch(c.name)),
            c.name not in roles.table.joined,
            places.get(c.name, len(places)),
        )
    )
    return [*chosen, *few[:_CLASS_COLUMNS_TRIED]]


def _some_values(roles: Roles, column: Column) -> list[str]:
    if column.numbers is not None:
        first = column.numbers[:_ROWS_TRIED_FIRST]
        return [f"{value:.15g}" for value in np.unique(first[~np.isnan(first)])[:COUNTED]]
    cells = (tidy(cell) for cell in column.texts(roles.progress).spellings[:COUNTED])
    return list({cell.lower() if len(cell) > 1 else cell: cell for cell in cells if cell}.values())


def _find_outputs(roles: Roles) -> list[Outputs]:
    choices = roles.choices
    if choices.model_outputs:
        columns = roles.wanted(choices.model_outputs, "model outputs (--model-outputs)")
        roles.given |= {column.name: "output" for column in columns}
        return [outputs_in(columns, roles.progress)]
    if roles.table.stacked_images or roles.table.first_index is not None or roles.for_own_model:
        return []
    free = [column for column in roles.free() if column.name not in roles.table.joined]
    groups = find_outputs(
        roles.table, free, [_some_values(roles, c) for c in _class_columns(roles)], roles.progress
    )
    # Releases up to 0.2.0 used outputs unasked only if they were a whole matrix of probabilities.
    is_guessing = not (choices.features or choices.images or choices.model_outputs == ())
    return [
        replace(group, is_evident=False)
        if not is_guessing
        or (
            choices.earlier_rules
            and (roles.table.matrix is None or group.scale(group.sample) != "probabilities")
        )
        else group
        for group in groups
    ]


def _find_label(roles: Roles, groups: list[Outputs]) -> tuple[Column, bool]:
    """Return the label column and whether it is a guess, having set aside the model's own prediction."""
    classes = [c for c in _class_columns(roles) if not any(c in group.columns for group in groups)]
    if not roles.choices.earlier_rules:
        _find_predictions(roles, classes, groups)
    if label := roles.column("label"):
        return label, False
    if len(roles.table.columns) == 1:
        raise Refusal("The table has only one column: check the separator (--separator), or add a label.")
    taken = {*roles.features, *(column for group in groups for column in group.columns)}
    columns = [c for c in roles.free() if c not in taken and c.name in (roles.table.joined or (c.name,))]
    candidates = [roles.table.by_name[name] for name in roles.table.preview.label_candidates]
    candidates = [column for column in candidates if column in columns]
    if len(roles.table.joined) == 1:
        label = roles.table.by_name[roles.table.joined[0]]
    elif groups and (fitting := _fitting(roles, [c for c in classes if c in columns], groups)):
        true = [column for column in fitting if TRUTH_NAME.fullmatch(column.name)] or fitting
        label, candidates = true[0] if len(true) == 1 else evident_label(true, true), fitting
    elif groups and (prediction := roles.column("prediction")):
        raise Refusal(
            f"{quoted(prediction.name)} is the model's own prediction, and no column holds the truth: give "
            "the file that holds the labels (--label-file), or choose their column (--label)."
        )
    else:
        label = evident_label(columns, candidates) or _label_beside_pictures(columns, candidates)
    if label is None:
        raise question_for_label(candidates)
    roles.given[label.name] = "label"
    roles.note(label=label.name)
    return label, True


def _find_predictions(roles: Roles, classes: list[Column], groups: list[Outputs]) -> None:
    """Tell a model's prediction by its name, or by its never disagreeing with the highest output."""
    values = {column: {*map(str.lower, _some_values(roles, column))} for column in classes}
    for column in classes:
        if (
            column.name in roles.given
            or column.name in roles.table.joined
            or TRUTH_NAME.fullmatch(column.name)
        ):
            continue
        twins = [
            c
            for c in classes
            if c is not column and 2 * len(values[c] & values[column]) > len(values[column])
        ]
        # Beside a column called actual, one called label is what the model said.
        is_beside_truth = any(TRUTH_NAME.fullmatch(c.name) for c in twins) and is_named_a_label(column.name)
        is_named = PREDICTION_NAME.fullmatch(column.name) is not None
        follows = [group for group in groups if is_prediction_of(group, _codes(roles, column))]
        rivals = [_codes(roles, c) for c in twins if follows and not PREDICTION_NAME.fullmatch(c.name)]
        if (
            (is_named and groups)
            or (is_beside_truth and (groups or not roles.column("label")))
            or any(not is_prediction_of(group, codes) for group in follows for codes in rivals)
            or any(expected_mistakes(group) >= _TOO_MANY_TO_AVOID for group in follows)
        ):
            roles.given[column.name] = "prediction"
    roles.note(
        label_candidates=tuple(
            name for name in roles.table.preview.label_candidates if roles.given.get(name) != "prediction"
        )
    )


def _codes(roles: Roles, column: Column) -> Floats:
    if column.numbers is not None:
        return column.numbers
    codes = categories_of(column, roles.table.preview.decimal, False, roles.progress).codes
    return np.where(codes < 0, np.nan, codes)


def _fitting(roles: Roles, classes: list[Column], groups: list[Outputs]) -> list[Column]:
    """Return the columns whose values the outputs are named after, or else those that could be the label."""

    def is_named_after(column: Column) -> bool:
        values = _some_values(roles, column)
        names = [group.names for group in groups if not is_anonymous(group.names)]
        return any(
            len({*labels_in_names(each, values)} & {*values}) >= max(2, len(values) / 2) for each in names
        )

    prediction, most = roles.column("prediction"), max(max(len(group.entries), 2) for group in groups)
    if named := [*filter(is_named_after, classes)]:
        return named
    called = [column for column in classes if is_named_a_label(column.name)]
    if called or (prediction and is_named_after(prediction)):
        return called
    # Of many labels, a good part may never occur.
    return [column for column in classes if min(most / 2, FEW) <= column.distinct <= most + 2]


def _read_labels(roles: Roles, label: Column, groups: list[Outputs]) -> None:
    choices, evident = roles.choices, [group for group in groups if group.is_evident]

    def read(for_outputs: bool) -> ColumnCategories:
        waiting = choices.unlabelled or ()
        return read_labels(
            label, roles.table, choices.keep_case, waiting, most_labels(for_outputs), roles.progress
        )

    if evident:
        roles.note(label_values=(labels := read(True)).names)
        roles.match = _best_match(roles, evident, labels, label)
    roles.labels = roles.match.labels if roles.match else read(False)
    roles.rows = np.flatnonzero(roles.labels.codes >= 0)
    roles.note(*roles.labels.notes(label.name), *_unlabelled_note(roles, label))
    if roles.match:
        _take_outputs(roles, roles.match)
    elif offered := [
        group
        for group in groups
        if label not in group.columns and len(group.entries) >= len(roles.labels.names)
    ]:
        names = tuple(column.name for column in offered[0].columns)
        where = listed([*map(quoted, names)])
        note = f"If a trained model's outputs are in {where}, use them as such (--model-outputs)."
        roles.note(
            *([] if choices.features or choices.model_outputs == () else [note]), offered_outputs=names
        )
    roles.count_labels()


def _best_match(roles: Roles, groups: list[Outputs], labels: ColumnCategories, label: Column) -> Match | None:
    """Return the first model whose outputs fit the labels. Its probabilities are preferred to its logits."""
    prediction, matches, misfits = roles.column("prediction"), [], []
    predicted = (
        categories_of(prediction, roles.table.preview.decimal, False, roles.progress) if prediction else None
    )
    for group in groups:
        try:
            matches.append(match_outputs(group, labels, predicted, roles.choices))
        except Refusal as refusal:
            if roles.choices.model_outputs or (group.is_named_so and not isinstance(refusal, Misfit)):
                roles.given |= {column.name: "output" for column in group.columns}
                raise
            misfits += (
                [f"Not used as model outputs: {listed([quoted(c.name) for c in group.columns])}. {refusal}"]
                if str(refusal) and group.is_named_so
                else []
            )
    if not matches:
        roles.note(*misfits)
        return None
    first = matches[0].outputs
    for each in matches[1:]:
        if not any(map(each.outputs.agrees_with, [first, *roles.other_outputs])):
            roles.other_outputs.append(each.outputs)
    if (
        roles.choices.label
        and not roles.choices.earlier_rules
        and is_prediction_of(first, _codes(roles, label))
        and expected_mistakes(first) >= _TOO_MANY_TO_AVOID
    ):
        roles.note(
            f"{quoted(label.name)} never disagrees with the outputs: if it is the model's own prediction, "
            "choose the true label (--label)."
        )
    return matches[0]


def _take_outputs(roles: Roles, match: Match) -> None:
    roles.given |= {column.name: "output" for column in match.outputs.columns}
    if not roles.choices.model_outputs:
        roles.note(
            "The columns look like a trained model's outputs, and are used as such. To read them as "
            "features: --no-model-outputs."
        )
    roles.note(*match.notes, logits=match.scale == "logits")
    if len(blank := np.setdiff1d(roles.rows, match.outputs.complete_rows, assume_unique=True)):
        if 2 * len(blank) > len(roles.rows):
            raise Refusal(
                f"Most rows lack a model output, such as {roles.table.place(blank[0])}: save the score of "
                "every label."
            )
        places = listed([*map(roles.table.place, blank[:3])], 3, len(blank))
        roles.note(f"Left out for a blank model output: {places}.")
        roles.rows = np.setdiff1d(roles.rows, blank, assume_unique=True)


def _unlabelled_note(roles: Roles, label: Column) -> list[str]:
    if not len(unlabelled := np.flatnonzero(roles.labels.codes < 0)):
        return []
    texts = label.texts(roles.progress)
    # A word such as NA might have been meant as a label, so it is shown in preference to a blank.
    spelled = np.array([bool(cell.strip()) for cell in texts.spellings])[texts.codes[unlabelled]]
    row = int(unlabelled[spelled.argmax()])
    note = (
        f"Left out for having no label: {counted(len(unlabelled), 'row')}, such as {roles.table.place(row)}"
    )
    if spelled.any():
        is_waiting = roles.choices.unlabelled or (roles.match and roles.match.unlabelled)
        meaning = ", taken to mean no label yet" if is_waiting else "; if that is a label, rename it"
        note += f", which has {quoted(texts.spellings[texts.codes[row]])}{meaning}"
    return [f"{note}."]


def _label_beside_pictures(columns: list[Column], candidates: list[Column]) -> Column | None:
    """Pixels may hold few values too, but the label is at one end and is not nearly constant."""
    ends = [column for column in candidates if column is columns[0] or column is columns[-1]]
    ends = [c for c in ends if c.numbers is None or np.mean(c.numbers == 0) < _BLANK_SHARE]
    if len(ends) == 1 and flaws.look_like_pictures([column for column in columns if column is not ends[0]]):
        return ends[0]
    return None
