import numpy as np
import pytest
from PIL import Image, ImageSequence

from tcmviz.errors import Refusal
from tcmviz.formats.export.gif import writing_gif
from tcmviz.formats.export.kinds import REST_MILLISECONDS, FrameRange

WHITE, RED, TEAL = 0xFFFFFF, 0xD32F2F, 0x10A0B0


def written(path, frames):
    with writing_gif(path, frames[0].shape[::-1], [WHITE, RED]) as gif:
        for index, pixels in enumerate(frames):
            gif.add(pixels, 100 + 10 * index)
    with Image.open(path) as image:
        assert image.info["loop"] == 0
        return [
            (np.asarray(frame.convert("RGB")).astype(int) @ [65536, 256, 1], frame.info["duration"])
            for frame in ImageSequence.Iterator(image)
        ]


def noise(seed=0):
    return np.random.default_rng(seed).integers(2**24, size=(90, 120), dtype=np.uint32)


def test_frames_of_few_colours_read_back_exactly_even_when_nothing_changes(tmp_path):
    frames = [np.full((30, 40), WHITE, dtype=np.uint32) for _ in range(5)]
    frames[1][3:9, 5:20] = frames[2][3:9, 5:20] = RED
    frames[3][20:, 30:], frames[4][:2] = TEAL, 0
    found = written(tmp_path / "out.gif", frames)
    assert [duration for _, duration in found] == [100, 110, 120, 130, 140]
    assert all(np.array_equal(pixels, frame) for (pixels, _), frame in zip(found, frames, strict=True))


def test_what_holds_still_keeps_its_colours_and_a_late_solid_colour_gets_its_own(tmp_path):
    frames = [noise(), noise(), noise()]
    frames[1][45:], frames[2][45:] = noise(1)[45:], TEAL
    first, second, third = (pixels for pixels, _ in written(tmp_path / "out.gif", frames))
    assert np.array_equal(first[:45], second[:45]) and np.array_equal(first[:45], third[:45])
    assert (third[45:] == TEAL).all()


def test_a_frame_costs_only_what_changed(tmp_path):
    frames = [noise() for _ in range(20)]
    for index, frame in enumerate(frames):
        frame[index, index] = RED
    written(tmp_path / "one.gif", frames[:1])
    written(tmp_path / "all.gif", frames)
    assert (tmp_path / "all.gif").stat().st_size < 1.2 * (tmp_path / "one.gif").stat().st_size


@pytest.mark.parametrize(
    ("first", "last", "seconds", "count"), [(1, 5000, 6, 60), (0, 6, 2.5, 7), (9, 10, 60, 2)]
)
def test_a_stretch_runs_from_end_to_end_in_the_time_asked(first, last, seconds, count):
    trials, milliseconds = zip(*FrameRange(first, last, seconds).frames(), strict=True)
    assert (trials[0], trials[-1], len(set(trials))) == (first, last, count)
    assert sum(milliseconds) == 1000 * seconds + REST_MILLISECONDS


@pytest.mark.parametrize("values", [(5, 5, 6), (-1, 5, 6), (1, 5, 0), (1, 5, 61), (1, 5, float("nan"))])
def test_a_senseless_stretch_is_refused(values):
    with pytest.raises(Refusal):
        FrameRange(*values)
