"""The fourth step: give each column of a table its role, as the user has chosen it or else by a guess.

`Roles` holds what is decided so far, and each function here decides one thing more. `truth.py` does the same
for the label and a model's outputs. `reader.py` calls them in turn.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from tcmviz.data.tables import flaws
from tcmviz.data.tables.choices import ColumnPreview, ImportChoices, Preview, Role
from tcmviz.data.tables.columns import (
    CONSTANT,
    DATES,
    FREE_TEXT,
    IDENTIFIERS,
    TOO_VARIED,
    Column,
    ColumnCategories,
    ParsedTable,
    as_categories,
    is_wordy,
)
from tcmviz.data.tables.labels import (
    label_candidates,
)
from tcmviz.data.tables.matching import Match
from tcmviz.data.tables.outputs import Outputs, with_ranked_scores_named
from tcmviz.data.tables.subjects import (
    FEWEST_SUBJECTS,
    chosen_subjects,
    found_subjects,
    names_people,
    without_retries,
)
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted, quoted

_REASONS: dict[Role, str] = {
    "prediction": "the model's own prediction",
    "subject": "identifies the subject",
    "time": DATES,
    "label time": "when the label came",
    "left out": "another model's outputs",  # No other column is given this role outright.
}


@dataclass(eq=False)
class Roles:
    """What each column is for. It is filled in step by step, so that a refusal can still show its preview."""

    table: ParsedTable
    choices: ImportChoices
    progress: Progress
    for_own_model: bool = False
    """Whether a user's own estimator will get the columns, and so can use free text."""

    given: dict[str, Role] = field(default_factory=dict)
    """The role of each column, by name, as far as it is decided. Features are kept apart in `features`."""
    labels: ColumnCategories = field(init=False)
    rows: Ints = field(init=False)
    """The rows that become examples, counted from 0."""
    features: list[Column] = field(default_factory=list)
    lengths: list[str] = field(default_factory=list)
    """The names of the features that are free text."""
    match: Match | None = None
    other_outputs: list[Outputs] = field(default_factory=list)
    """The outputs of any further models that were found unasked."""
    times: Floats | None = None
    """For every row of the table, as are `label_times`."""
    calendar_times: bool = False
    label_times: Floats | None = None

    def column(self, role: Role) -> Column | None:
        return next((self.table.by_name[name] for name, own in self.given.items() if own == role), None)

    def preview(self) -> Preview:
        """Return what is understood so far. Until the features are chosen, it shows the likely ones."""
        has_outputs, used = "output" in self.given.values(), {column.name for column in self.features}

        def shown(column: Column) -> ColumnPreview:
            role, reason = self.given.get(column.name), ""
            if column.name in used or not (
                used or role or has_outputs or column.flaw or self.choices.features
            ):
                role = "feature"
            elif role:
                reason = _REASONS.get(role, IDENTIFIERS if role == "identifier" else "")
            elif column.flaw in (IDENTIFIERS, flaws.ROW_NUMBERS):
                role, reason = "identifier", column.flaw
            else:
                role, reason = (
                    "left out",
                    "not a model output" if has_outputs else column.flaw or "not chosen",
                )
            return ColumnPreview(column.name, column.kind, role, reason, column.missing)

        return replace(self.table.preview, columns=tuple(map(shown, self.table.columns)))

    def note(self, *notes: str, **facts: object) -> None:
        self.table = self.table.noting(*notes, **facts)

    def free(self) -> list[Column]:
        """Return the columns that have no role yet."""
        return [column for column in self.table.columns if column.name not in self.given]

    def wanted(self, names: tuple[str, ...], among: str) -> list[Column]:
        """Find the columns that the user asks for. A pattern passes over those that have another role."""
        columns = self.table.matching(names)
        named = self.table.matching(name for name in names if "*" not in name and "?" not in name)
        if taken := [
            column.name for column in named if self.given.get(column.name) not in (None, "time", "prediction")
        ]:
            raise Refusal(f"{quoted(taken[0])} is the {self.given[taken[0]]}: take it out of the {among}.")
        return [column for column in columns if column in named or column.name not in self.given]

    def count_labels(self) -> None:
        counts = np.bincount(self.labels.codes[self.rows], minlength=len(self.labels.names))
        self.note(label_counts=tuple(zip(self.labels.names, counts.tolist(), strict=True)))


def take_chosen_columns(roles: Roles) -> None:
    """Find the flaws of the columns, and give them the roles that the user or the file has chosen."""
    choices, table = (
        roles.choices,
        flaws.with_flaws_found(roles.table, roles.choices.earlier_rules, roles.progress),
    )
    table = table if choices.earlier_rules else with_ranked_scores_named(table)
    candidates = label_candidates(table.columns, table.preview.row_count)
    roles.table = table = table.noting(label_candidates=tuple(column.name for column in candidates))
    chosen: dict[Role, object] = {
        "label": choices.label or table.preview.label,
        "prediction": choices.prediction,
        "identifier": choices.identifier,
        "subject": choices.subject,
        "time": choices.time,
        "label time": choices.label_time,
    }
    for role, wanted in chosen.items():
        if (
            isinstance(wanted, str)
            and (earlier := roles.given.setdefault(name := table.column(wanted).name, role)) != role
        ):
            if (earlier, role) != ("identifier", "subject"):
                raise Refusal(
                    f"{quoted(name)} cannot be both the {earlier} and the {role}: choose another for one."
                )
            roles.given[name] = role
    roles.note(label=(label := roles.column("label")) and label.name)
    asked = table.matching(choices.categorical or ())
    roles.note(categorical=tuple(column.name for column in table.columns if column in asked))
    roles.table = roles.table.replacing(as_categories(c, roles.progress) for c in asked if c is not label)
    if choices.features:
        roles.features = roles.wanted(choices.features, "features (--features)")
        roles.features.sort(key={c: place for place, c in enumerate(roles.table.columns)}.__getitem__)


def choose_features(roles: Roles) -> None:
    """Take the features that are asked for, or else every column that has no flaw and no other role."""
    choices, table = roles.choices, roles.table
    table = table.replacing(
        replace(c, flaw="from the label file") for c in roles.free() if c.name in table.joined and not c.flaw
    )
    roles.table = table
    usual = [column for column in roles.free() if not column.flaw]
    pixels = roles.features or [column for column in roles.free() if column.flaw in ("", CONSTANT)]
    if choices.images or (
        choices.images is None and (table.stacked_images or flaws.look_like_pictures(pixels))
    ):
        if not (side := flaws.square_side(pixels)):
            raise Refusal(
                f"Images need a square number of numeric features, which these {len(pixels):,} columns are "
                "not: choose the pixel columns (--features), or turn images off (--no-images)."
            )
        roles.features = pixels
        roles.note(image_side=side)
        return
    roles.table = table.replacing(flaws.leaks(usual, roles.labels, choices.earlier_rules, roles.progress))
    chosen = [roles.table.by_name[column.name] for column in roles.features]
    roles.features = chosen or [column for column in roles.free() if not column.flaw]
    if roles.for_own_model:
        texts = [
            c
            for c in chosen or roles.free()
            if c.kind == "text"
            and (
                c.flaw in (FREE_TEXT, IDENTIFIERS, TOO_VARIED)
                or (not c.flaw and is_wordy(c.texts(roles.progress).spellings))
            )
        ]
        if chosen or {*roles.features} <= {*texts}:
            texts = texts if chosen else [c for c in texts if c.flaw != IDENTIFIERS] or texts
            roles.features, roles.lengths = chosen or texts, [column.name for column in texts]
    if not roles.features:
        raise Refusal("No column is left to be a feature: choose some (--features), or check the separator.")


def keep_one_row_a_subject(roles: Roles) -> None:
    """Thin out the rows if subjects recur or retries repeat them, and keep subjects out of the features."""
    choices, count = roles.choices, len(roles.rows)
    compared = roles.match.outputs.entries if roles.match else roles.features
    column, why = roles.column("subject"), ""
    if column is None and not choices.earlier_rules and not (choices.subject is False and choices.features):
        column, why = _guessed_subject(roles, compared), ", and the rows of each are near copies"
    if choices.subject is False:
        return
    if column:
        subjects = chosen_subjects(column, roles.rows, roles.progress)
        roles.given[column.name], roles.rows = "subject", subjects.kept
        such = f", such as {quoted(subjects.example)}," if subjects.example else ""
        roles.note(
            f"{quoted(column.name)} names {counted(len(roles.rows), 'subject')}{such} in {count:,} "
            f"rows{why}. One random row of each is used, so that the guarantee holds for new subjects. To "
            "use every row: --no-subject."
        )
    elif roles.times is not None and not choices.earlier_rules:
        roles.rows = without_retries(roles.rows, roles.times, roles.labels.codes, compared, roles.progress)
        if retries := count - len(roles.rows):
            roles.note(
                f"Left out as written twice, with the same time and values: {counted(retries, 'row')}. To "
                "use every row: --no-subject."
            )
    roles.count_labels()


def _guessed_subject(roles: Roles, compared: list[Column]) -> Column | None:
    """Return the column that names recurring subjects. It and any like it stop being features."""
    free = [c for c in roles.table.columns if roles.given.get(c.name, "identifier") == "identifier"]
    found = found_subjects(
        [c for c in free if c.name not in roles.lengths], compared, roles.rows, roles.progress
    )
    if few := [each for each in found if len(each.kept) < FEWEST_SUBJECTS]:
        roles.note(
            f"The rows of each {quoted(few[0].column.name)} are near copies, so the guarantee holds only "
            f"for more rows of these {len(few[0].kept)}. For new ones, use one row of each (--subject)."
        )
    columns = [each.column for each in found if each not in few]
    # As a feature, a person's identifier would itself make that person's rows neighbours.
    people = [] if roles.choices.features else [c for c in roles.features if names_people(c)]
    hidden = {*columns, *people} if len(people) < len(roles.features) else {*columns}
    roles.features = [column for column in roles.features if column not in hidden]
    roles.table = roles.table.replacing(replace(column, flaw=IDENTIFIERS) for column in hidden)
    return columns[-1] if columns else None
