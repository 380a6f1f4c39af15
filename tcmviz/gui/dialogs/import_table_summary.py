"""What a table comes to: its labels with their counts, its first pictures, and what was done to it."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QPlainTextEdit, QScrollArea, QVBoxLayout, QWidget

from tcmviz.data.tables.choices import Preview
from tcmviz.gui import theme
from tcmviz.gui.buttons import literal, push_button
from tcmviz.gui.dialogs.import_table_draft import Draft, without_flags
from tcmviz.gui.text import Text, describe
from tcmviz.support.arrays import Floats
from tcmviz.text.abbreviation import short_names
from tcmviz.text.wording import counted, listed, quoted, shortened

_BAR_HEIGHT = 17
_PICTURE_SIDE = 26
_CANDIDATES_OFFERED = 4
_FEWEST_LINES, _MOST_LINES = 6, 10


class LabelCounts(QWidget):
    """A bar for each label, in the colour that it will have."""

    def __init__(self) -> None:
        super().__init__()
        self.counts: tuple[tuple[str, int], ...] = ()

    def show_counts(self, counts: tuple[tuple[str, int], ...]) -> None:
        self.counts = counts
        describe(self, "Labels", listed([f"{shortened(name, 60)}: {count:,}" for name, count in counts], 20))
        self.setMinimumHeight(len(counts) * theme.current().px(_BAR_HEIGHT))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.counts:
            return
        look, font = theme.current(), theme.current().font(theme.SMALL)
        metrics, height, gap = QFontMetrics(font), look.px(_BAR_HEIGHT), look.px(8)
        letters = max(self.width() // 2 // metrics.averageCharWidth(), 5)
        names = short_names(tuple(name for name, _ in self.counts), letters)
        most = max(count for _, count in self.counts)
        name_width = min(max(map(metrics.horizontalAdvance, names)) + 2, self.width() // 2)
        room = self.width() - name_width - metrics.horizontalAdvance(f"{most:,}") - 3 * gap
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.setPen(QColor(look.ink))
            for index, (name, (_, count)) in enumerate(zip(names, self.counts, strict=True)):
                bar = QRect(
                    name_width + gap, index * height + 3, max(round(room * count / most), 2), height - 6
                )
                painter.fillRect(bar, QColor(look.label(index)))
                name = metrics.elidedText(name, Qt.TextElideMode.ElideRight, name_width)
                for left, text in ((0, name), (bar.right() + gap, f"{count:,}")):
                    box = QRect(left, index * height, self.width(), height)
                    painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)


class Pictures(QWidget):
    """The first rows as images, which shows at a glance whether they are any."""

    def __init__(self) -> None:
        super().__init__()
        self.images: list[QImage] = []
        describe(self, "Pictures", "The first rows, as images")

    def show_pictures(self, pictures: Floats | None) -> None:
        self.images = []
        if pictures is not None:
            ink = np.interp(pictures, (pictures.min(), pictures.max()), (0, 255)).astype(np.uint8)
            side, grey = pictures.shape[1], QImage.Format.Format_Grayscale8
            shades = ink if theme.current().dark else 255 - ink
            self.images = [QImage(each.tobytes(), side, side, side, grey).copy() for each in shades]
        length = theme.current().px(_PICTURE_SIDE)
        self.setFixedSize(len(self.images) * (length + 4), length)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for index, image in enumerate(self.images):
                painter.drawImage(QRect(index * (self.height() + 4), 0, self.height(), self.height()), image)


class Candidates(QWidget):
    """A button for each of the likeliest label columns."""

    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._names: tuple[str, ...] = ()
        self.buttons = [
            push_button("", "", partial(self._choose, index)) for index in range(_CANDIDATES_OFFERED)
        ]
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 2, 0, 0)
        column.setSpacing(4)
        for button in self.buttons:
            button.setAutoDefault(False)
            column.addWidget(button)
        column.addStretch()

    def offer(self, names: tuple[str, ...]) -> None:
        self._names = names
        self.setVisible(bool(names))
        for index, button in enumerate(self.buttons):
            button.setVisible(index < len(names))
            if index < len(names):
                button.setText(literal(shortened(names[index], 24)))
                describe(
                    button, names[index], f"Predict {names[index]}. The list on the left has every column."
                )

    def _choose(self, index: int) -> None:
        self.chosen.emit(self._names[index])


class Summary(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.candidates = Candidates()
        self.label_title, self.feature_title = Text(bold=True), Text(bold=True)
        self.counts, self.pictures, self.notes = LabelCounts(), Pictures(), QPlainTextEdit(readOnly=True)
        self.notes.setTabChangesFocus(True)
        self.notes.document().setDocumentMargin(0)
        describe(self.notes, "Notes", "Everything that was left out, filled in, merged or encoded.")
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(self.counts)
        describe(scroller, "Labels", "How many examples have each label.")
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(theme.current().px(20))
        grid.setVerticalSpacing(2)
        grid.addWidget(self.label_title, 0, 0)
        grid.addWidget(self.feature_title, 0, 1)
        grid.addWidget(self.pictures, 0, 2)
        grid.addWidget(scroller, 1, 0)
        grid.addWidget(self.candidates, 1, 0)
        grid.addWidget(self.notes, 1, 1, 1, 2)
        grid.setColumnMinimumWidth(0, theme.current().px(280))
        grid.setColumnStretch(1, 1)

    def show_draft(self, draft: Draft) -> None:
        preview = draft.preview or Preview(0, ())
        labels, name = len(preview.label_counts), quoted(preview.label or "")
        if labels or not preview.label_candidates:
            self.label_title.say(f"{counted(labels, 'label')} in {name}" if labels else "No labels", "ink")
        else:
            self.label_title.say("Which column is the label?", "accent")
        self.candidates.offer(() if labels else preview.label_candidates)
        features, side = counted(preview.feature_count, "feature"), preview.image_side
        title = f"{features}, as {side}×{side} images" if side else features
        title = f"A model's outputs for {counted(labels, 'label')}" if preview.named("output") else title
        self.feature_title.say(title if draft.table else "Notes")
        self.counts.show_counts(preview.label_counts)
        self.pictures.show_pictures(draft.pictures)
        nothing = "Nothing was left out, filled in or merged." if draft.table else ""
        notes = _notes(preview)
        self.notes.setPlainText("\n".join(f"• {line}" for line in notes) or nothing)
        lines = min(max(labels, 2 * len(notes), _FEWEST_LINES), _MOST_LINES) if labels else _MOST_LINES - 2
        self.setFixedHeight(theme.current().px(_PICTURE_SIDE + 4) + lines * theme.current().px(_BAR_HEIGHT))


def _notes(preview: Preview) -> list[str]:
    lines = [*preview.left_out_lines(), *map(without_flags, preview.notes)]
    texts = [quoted(each.name) for each in preview.columns if each.role == "feature" and each.kind == "text"]
    if texts:
        lines.append(f"Text becomes a 0-or-1 feature for each of its values (one-hot) in {listed(texts)}.")
    return lines
