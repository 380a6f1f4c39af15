"""An object that is a picture, beside the pictures nearest to it."""

import math

import numpy as np

from tcmviz.captions import distance_name
from tcmviz.gui import theme
from tcmviz.gui.panels.examples.scene import Scene
from tcmviz.gui.panels.panel import BEFORE_FIRST_TRIAL
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.painting import shades
from tcmviz.gui.plotting.plot import Plot
from tcmviz.text.abbreviation import short_names

_MOST_NEIGHBOURS = 20


def draw_images(plot: Plot, scene: Scene) -> None:
    view, look = scene.view, theme.current()
    stream, index = view.trace.stream, view.trial - 1
    width, height = plot.width(), plot.height()
    plot.begin(Axis(0, width, ticks=None), Axis(0, height, ticks=None))
    if not view.trial:
        plot.message(BEFORE_FIRST_TRIAL)
        return
    line, gap = plot.text_size("0")[1], look.px(8)
    darkest, lightest = stream.box[1].max(), stream.box[0].min()
    neighbours = scene.neighbours[:_MOST_NEIGHBOURS]
    shown = [index, *neighbours.tolist()]
    ink = (stream.objects[shown] - lightest) / (darkest - lightest or 1)
    squares = shades(look.surface, look.ink, ink).reshape(len(shown), stream.image_side or 1, -1)
    pixels = dict(zip(shown, squares, strict=True))

    def picture(example: int, left: float, top: float, side: float, caption: str, colour: str) -> None:
        plot.boxes((left - 2, left + side + 2), (top - side - 2, top + 2), colour)
        plot.picture(pixels[example], (left, left + side), (top - side, top))
        plot.text(caption, left + side / 2, top - side - 3, look.readable(colour), (0.5, 0))

    top, large = height - line - 6, min(height - 2 * line - 12, 0.28 * width)
    truth = short_names(stream.label_names, 10)[stream.labels[index]]
    plot.text("new object", 3 + large / 2, height, look.muted, (0.5, 0))
    picture(index, 3, top, large, f"true label {truth}" if scene.shows_truth else "label unknown", look.ink)
    left = large + 4 * gap
    heading = _heading(scene, len(neighbours))
    if plot.frame.pixel(left, 0)[0] + plot.text_size(heading)[0] > plot.frame.area.right():
        heading = heading.partition(" (")[0]
    plot.text(heading, left, height, look.muted, (0, 0))
    if not len(neighbours):
        return
    room = (width - left + gap - 3, top + gap - 3)

    def side_with(columns: int) -> float:
        rows = math.ceil(len(neighbours) / columns)
        return float(min(room[0] / columns - gap, room[1] / rows - line - gap - 3, large))

    side, columns = max((side_with(columns), columns) for columns in range(1, len(neighbours) + 1))
    pitch = min(room[0] / columns, side + max(gap, look.px(70) - side))
    distances = np.linalg.norm(stream.examples.objects[neighbours] - stream.examples.objects[index], axis=1)
    for place, (example, distance) in enumerate(zip(neighbours.tolist(), distances, strict=True)):
        row, column = divmod(place, columns)
        label = int(stream.labels[example])
        caption = short_names(stream.label_names, max(int(pitch / (0.6 * line)), 3))[label]
        with_distance = f"{caption}: {distance:.3g}"
        if not view.playing_fast and plot.text_size(with_distance)[0] < pitch - 4:
            caption = with_distance
        corner = left + column * pitch, top - row * (side + line + gap + 3)
        picture(example, *corner, side, caption, look.label(label))


def _heading(scene: Scene, shown: int) -> str:
    experiment = scene.view.experiment
    if not shown:
        return "no neighbours yet" if experiment.predictor.k_symbol else "its score uses no neighbours"
    # Quick playback leaves the distances out, as they would be a blur of digits.
    key = "" if scene.view.playing_fast else f" (label: {distance_name(experiment)})"
    if name := experiment.predictor.neighbours_name:
        return name + key
    return f"its {shown} nearest of {len(scene.neighbours):,} voters{key}"
