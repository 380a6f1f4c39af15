"""What a report holds, and how it is laid out as a web page."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from tcmviz.analysis.calibration.suggestions import Price, Suggestion
from tcmviz.captions import caption
from tcmviz.formats.export.recipes import repeating_report
from tcmviz.formats.session import Session
from tcmviz.formats.web_page import Figure, render
from tcmviz.options.values import for_shell
from tcmviz.text.wording import counted, level, named, percent, typeset

Tone = Literal["fails", "caution", "passes", "neutral"]
Row = tuple[str, ...]

_WORST_FIRST: tuple[Tone, ...] = ("fails", "caution", "passes", "neutral")
_WHAT_A_CURE_DOES = {
    "adapt": "The threshold loosens after each error and tightens after each success, so that errors average "
    "δ even if the data changes.",
    "restart": "When the alarm rings, the earlier cases are forgotten, and the method learns afresh.",
    "by-label": "Each label gets a threshold of its own, so that δ is promised for every label.",
    "by-group": "Each group gets a threshold of its own, so that δ is promised for every group.",
    "blind": "Which cases get a true label, and when, no longer depends on what the cases are like.",
    "order": "This undoes the shuffle. It mends nothing, but shows what the change costs and what would.",
}


@dataclass(frozen=True)
class Finding:
    """One line of the verdict."""

    tone: Tone
    text: str


@dataclass(frozen=True)
class ReportTable:
    title: str
    headings: Row
    rows: list[Row]


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    findings: list[Finding]
    """What the section adds to the verdict."""
    paragraphs: list[str]
    panels: tuple[str, ...] = ()
    """The keys of the panels to draw, which are all on one page of the window."""
    tables: tuple[ReportTable, ...] = ()


@dataclass(frozen=True)
class Report:
    session: Session
    """What the hidden window shows while the panels are drawn."""
    opening: list[Finding]
    """The first lines of the verdict, on the error rate of the whole run."""
    sections: list[Section]
    cures: tuple[Suggestion, ...]
    in_full: list[str]
    """The verdict in the words of `tcmviz run`, for a reader who knows the subject."""
    alarms: list[str]
    """The reasons why `--check` fails."""
    reassuring: bool

    @property
    def verdict(self) -> list[tuple[Finding, str]]:
        """Every line of the verdict, the worst first, with the key of the section that has its details."""
        lines = [(each, section.key) for section in self.sections for each in section.findings]
        lines = [*((each, "") for each in self.opening), *lines]
        return sorted(lines, key=lambda line: _WORST_FIRST.index(line[0].tone))

    @property
    def concerns(self) -> list[Finding]:
        """The lines of the verdict that fail, or that call for care."""
        return [each for each, _ in self.verdict if each.tone in ("fails", "caution")]

    @property
    def headline(self) -> Finding:
        if self.alarms:
            return Finding("fails", "A check fails.")
        if cautions := len(self.concerns):
            return Finding("caution", f"{counted(cautions, 'finding needs', 'findings need')} care.")
        return (
            Finding("passes", "Every check passes.")
            if self.reassuring
            else Finding("neutral", "No check fails.")
        )


def page_of(report: Report, figures: Mapping[str, Figure]) -> bytes:
    """Return the page. `figures` has the report's panels, by their keys."""
    experiment, delta = report.session.experiment, report.session.delta
    facts = experiment.source.facts
    cures = [
        (
            each,
            _WHAT_A_CURE_DOES[each.kind],
            for_shell(each.options),
            each.price and _price_table(each.price),
        )
        for each in report.cures
    ]
    return render(
        "report.html",
        report=report,
        figures=figures,
        cures=cures,
        name=facts.title + (f", model {named(facts.model, 40)}" if facts.models else ""),
        percent=percent,
        delta=level(delta),
        caption=typeset(caption(experiment)),
        recipe=repeating_report(experiment, delta, report.session.display.group),
    )


def _price_table(price: Price) -> ReportTable:
    def shares(*values: float) -> Iterable[str]:
        return map(percent, values)

    rows: list[Row] = [
        (f"Errors {price.worst}", *shares(price.worst_errors_before, price.worst_errors_after)),
        ("Errors in all", *shares(price.errors_before, price.errors_after)),
        ("Regions with several labels", *shares(price.uncertain_before, price.uncertain_after)),
        ("Mean size of a region", f"{price.mean_size_before:.2f}", f"{price.mean_size_after:.2f}"),
    ]
    return ReportTable("Measured on the same cases", ("", "Now", "With it"), rows)
