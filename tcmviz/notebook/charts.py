"""The small pictures of inline displays, as SVG. Merely showing a value must not load Qt, or need it."""

from html import escape

import numpy as np

from tcmviz.engine.trace import Trace
from tcmviz.support.colours import EMPTY_VIOLET, ERROR_RED, UNCERTAIN_AMBER
from tcmviz.sweep.criteria import EMPTY, UNCERTAIN
from tcmviz.sweep.results import SweepResult
from tcmviz.text.wording import level, number, round_up, shortened

_INK, _RULE = "#1c2430", "#c9d0da"
_WIDTH, _HEIGHT, _LINE, _LETTER = 340, 150, 17, 7
_MOST_POINTS = 200


def _text(words: str, x: float, y: float, anchor: str = "start", colour: str = _INK) -> str:
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def _line(x: object, y: object, colour: str, *, dashed: bool = False) -> str:
    points = " ".join(f"{a:.1f},{b:.1f}" for a, b in np.broadcast(np.asarray(x), np.asarray(y)))
    dashes = ' stroke-dasharray="4 3"' * dashed
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.5"{dashes}/>'


def _svg(marks: list[str], left: float, right: float, bottom: float) -> str:
    """The marks' origin is the plot's top left. It has its own paper, so it reads in a dark notebook too."""
    width, height = left + right, bottom + _LINE
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" '
        f'font-size="12"><rect width="{width}" height="{height}" fill="white"/>'
        f'<g transform="translate({left} {_LINE})">{"".join(marks)}</g></svg>'
    )


def rates_chart(trace: Trace, delta: float) -> str:
    """The shares of errors, uncertain and empty regions so far, against n."""
    trials = np.unique(np.linspace(1, len(trace), _MOST_POINTS).round().astype(int))
    x, at_delta = _WIDTH * trials / len(trace), _HEIGHT * (1 - delta)
    marks = [_line([0, 0, _WIDTH], [0, _HEIGHT, _HEIGHT], _RULE)]
    marks += [_text(level(share), -5, _HEIGHT * (1 - share), "end") for share in (0, 0.5, 1)]
    marks += [
        _text(words, place, _HEIGHT + 12, "middle") for words, place in (("0", 0), ("trials n", _WIDTH / 2))
    ]
    marks += [_text(f"{len(trace):,}", _WIDTH, _HEIGHT + 12, "end")]
    marks += [_line([0, _WIDTH], at_delta, _INK, dashed=True)]
    curves = [
        (_HEIGHT * (1 - happened.cumsum()[trials - 1] / trials), name, colour)
        for happened, name, colour in (
            (trace.empty(delta), "empty", EMPTY_VIOLET),
            (trace.errors(delta), "errors; δ is dashed", ERROR_RED),
            (trace.uncertain(delta), "uncertain", UNCERTAIN_AMBER),
        )
    ]
    lowest = float(_HEIGHT)
    for y, name, colour in sorted(curves, key=lambda curve: -curve[0][-1]):
        lowest = min(lowest, y[-1])
        marks += [_line(x, y, colour), _text(name, _WIDTH + 5, lowest, colour=colour)]
        lowest -= 13
    return _svg(marks, 42, _WIDTH + 125, _HEIGHT + 24)


def intervals_chart(reading: SweepResult, places: list[int]) -> str:
    """The criterion of these settings, with its intervals."""
    criterion, estimate = reading.criterion, reading.estimate(reading.criterion)
    colour = {UNCERTAIN: UNCERTAIN_AMBER, EMPTY: EMPTY_VIOLET}.get(criterion, _INK)
    names = [shortened(reading.plan.settings[place].name, 40) for place in places]
    top = min(round_up(np.fmax(estimate.high, estimate.mean)[places].max()), criterion.ceiling)
    bottom, written = _LINE * len(places), level if criterion.is_share else number
    marks = [_line([0, 0, _WIDTH], [-8, bottom, bottom], _RULE)]
    marks += [_text(written(top * share), _WIDTH * share, bottom + 12, "middle") for share in (0, 0.5, 1)]
    marks += [_text(criterion.title, _WIDTH / 2, bottom + 28, "middle")]
    for row, (place, name) in enumerate(zip(places, names, strict=True)):
        mean, *ends = (_WIDTH * each[place] / top for each in (estimate.mean, estimate.low, estimate.high))
        radius = 5 if place == reading.ranking.best else 3
        marks += [_text(name, -6, _LINE * row, "end")]
        marks += [_line(ends, _LINE * row, colour)] if reading.study.seeds > 1 else []
        marks += [f'<circle cx="{mean:.1f}" cy="{_LINE * row}" r="{radius}" fill="{colour}"/>']
    return _svg(marks, 12 + _LETTER * max(map(len, names)), _WIDTH + 24, bottom + 40)
