"""What is seen in a recording's picture. It is cached in blocks, so that moving a clip's end costs at most one."""

import math
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rhapsody_dataset.utils import cache
from rhapsody_studio.rendering.framing.camera_cuts import runs, shot_numbers
from rhapsody_studio.rendering.framing.frames import Frame, Frames
from rhapsody_studio.rendering.geometry import Rect

# Raise it whenever the same block would be seen otherwise.
_REVISION = 5
_BLOCK_S = 5
_PIXELS = 960 * 540
_THUMBNAIL = (32, 18)

# The studio asks again after each edit, and a second request should wait for the first one's blocks.
_looking = threading.Lock()

_Block = dict[str, np.ndarray]


class Sighting(NamedTuple):
    """One face through some frames. Each array has a row for each of them, and lengths are the picture's pixels."""

    frames: np.ndarray
    """As positions among those that were surveyed."""
    faces: np.ndarray
    """The centre's x and y, and the size, of a square from the forehead to the chin."""
    mouth: np.ndarray
    """How fast it moves, in face heights a second."""
    change: np.ndarray
    """How much that place changes, in levels of grey."""
    tiles: np.ndarray
    """The x, y, width and height of the face's own part of a split screen."""


class Survey(NamedTuple):
    """What is seen in some frames. Each array has a row for each of them."""

    shots: np.ndarray
    """A number that rises at each of the camera's cuts."""
    thumbnails: np.ndarray
    is_slide: np.ndarray
    sightings: list[Sighting]


def survey(frames: Frames, numbers: np.ndarray) -> Survey:
    """Return what is seen in the frames that have these numbers, which rise."""
    length = math.ceil(_BLOCK_S * frames.rate)
    wanted = np.unique(numbers // length)
    blocks = _blocks(frames, wanted.tolist(), length)
    rows = np.searchsorted(wanted, numbers // length) * length + numbers % length
    thumbnails, is_slide = (np.concatenate([block[name] for block in blocks]) for name in ("thumbnails", "is_slide"))
    sightings = [
        sighting
        for index, block in zip(wanted, blocks, strict=True)
        for sighting in _sightings(block, numbers - index * length)
    ]
    return Survey(shot_numbers(thumbnails)[rows], thumbnails[rows], is_slide[rows], sightings)


def _sightings(block: _Block, numbers: np.ndarray) -> Iterator[Sighting]:
    """Yield a block's tracks in those of its frames that have these numbers, counted from its first."""
    is_wanted = np.isin(block["frames"], numbers)
    for track in np.unique(block["tracks"][is_wanted]):
        rows = is_wanted & (block["tracks"] == track)
        positions = np.searchsorted(numbers, block["frames"][rows])
        yield Sighting(positions, *(block[name][rows] for name in ("faces", "mouth", "change", "tiles")))


def _blocks(frames: Frames, indices: Sequence[int], length: int) -> list[_Block]:
    content = cache.content_hash(frames.media)

    def path(index: int) -> Path:
        return cache.cache_path("framing", _REVISION, content, str(frames.rate), index)

    def missing() -> np.ndarray:
        return np.array([index for index in indices if not path(index).exists()], int)

    def look_again(index: int) -> _Block:
        (block,) = _look(frames, range(index, index + 1), length)
        return block

    if len(missing()):
        with _looking:
            absent = missing()
            for run in runs(absent - np.arange(len(absent))):  # neighbours are decoded in one go
                neighbours = range(absent[run.start], absent[run.start] + len(run))
                for index, block in zip(neighbours, _look(frames, neighbours, length), strict=True):
                    cache.store_arrays(path(index), block)
    return [cache.cached_arrays(path(index), partial(look_again, index)) for index in indices]


def _look(frames: Frames, indices: range, length: int) -> Iterator[_Block]:
    """Yield what is seen in these blocks, each of `length` frames. One is decoded while the last is looked at."""
    bounds = frames.bounds
    scale = min(1.0, math.sqrt(_PIXELS / (bounds.width * bounds.height)))
    width, height = (2 * max(2, round(side * scale / 2)) for side in (bounds.width, bounds.height))
    block = []
    seen: Future[_Block] | None = None
    with ThreadPoolExecutor(1) as pool:
        for frame in frames.read(range(indices.start * length, indices.stop * length), width, height):
            block.append(frame)
            if len(block) == length:
                if seen:
                    yield seen.result()
                seen, block = pool.submit(_seen_in, block, float(frames.rate), bounds), []
        if seen:
            yield seen.result()


def _seen_in(frames: Sequence[Frame], rate: float, bounds: Rect) -> _Block:
    import cv2

    from rhapsody_studio.rendering.framing.faces import Face, FaceDetector
    from rhapsody_studio.rendering.framing.scenery import is_slide, tile_around
    from rhapsody_studio.rendering.framing.tracking import track_faces

    detector, greys = FaceDetector(), [frame.grey for frame in frames]
    small = Rect(0, 0, greys[0].shape[1], greys[0].shape[0])
    thumbnails = np.stack(
        [cv2.resize(grey[::3, ::3].copy(), _THUMBNAIL, interpolation=cv2.INTER_AREA) for grey in greys]
    )
    slides = np.zeros(len(greys), bool)
    empty = {"tracks": (0,), "frames": (0,), "faces": (0, 3), "mouth": (0,), "change": (0,), "tiles": (0, 4)}
    columns: dict[str, list[np.ndarray]] = {name: [np.zeros(shape)] for name, shape in empty.items()}
    for shot in runs(shot_numbers(thumbnails)):
        slides[shot] = is_slide(greys[shot[len(shot) // 2]])
        for track in track_faces(frames[shot.start : shot.stop], rate, detector):
            first, count = shot.start + track.first, len(track.faces)
            tile = tile_around(greys[first + count // 2], Face(*track.faces[count // 2])).mapped(small, bounds)
            columns["tracks"].append(np.full(count, len(columns["tracks"])))
            columns["frames"].append(np.arange(first, first + count))
            columns["faces"].append(track.faces * bounds.height / small.height)
            columns["mouth"].append(track.mouth)
            columns["change"].append(track.change)
            columns["tiles"].append(np.tile(tile, (count, 1)))
    joined = {name: np.concatenate(parts).astype(np.float32) for name, parts in columns.items()}
    return {"thumbnails": thumbnails, "is_slide": slides, **joined}
