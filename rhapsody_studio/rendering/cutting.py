"""Cutting a selection's clips and its trailer, in one pass over the recording."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rhapsody_dataset import RhapsodyError, audio
from rhapsody_dataset.speech.transcribe import BAR_FORMAT
from rhapsody_dataset.transcripts.writing import to_srt, to_vtt
from rhapsody_dataset.utils.files import slug
from rhapsody_dataset.utils.machine import cores
from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_dataset.utils.processes import WorkerPool
from rhapsody_dataset.utils.terminal import progress
from rhapsody_studio.clips.selection import Clip, Selection
from rhapsody_studio.rendering import SHAPES
from rhapsody_studio.rendering.mixing import Trailer, mixed
from rhapsody_studio.rendering.sound import RATE, spliced, write_sound
from rhapsody_studio.rendering.video import write_video
from rhapsody_studio.show.style import Style

CLIPS = "clips/"
"""What the name of each clip's file starts with."""

# Raise one whenever the same clip of the same recording would sound, be joined or look otherwise. It is then cut again.
_SOUND_REVISION, _JOINS_REVISION, _VIDEO_REVISION = 2, 1, 3
_CAPTIONS = {".srt": to_srt, ".vtt": to_vtt}
# A second of sound takes about this share of the time of a second of video.
_SOUND_WORK = 0.05


class _File(NamedTuple):
    name: str
    recipe: object
    write: Callable[[np.ndarray, Path], None]
    work: float


class _Cut(NamedTuple):
    """Spans of the recording in samples, how their sounds become one, and the files that are made of that."""

    spans: list[tuple[int, int]]
    join: Callable[[Sequence[np.ndarray]], np.ndarray]
    files: list[_File]


def time_stem(start: float) -> str:
    """Return what the names of a clip's files start with, from its start in seconds."""
    minutes, seconds = divmod(int(start), 60)
    return f"{CLIPS}{minutes:03}m{seconds:02}s"


def stems(clips: Sequence[Clip]) -> list[str]:
    """Return each clip's name. It goes by time and not by rank, so a rerun that reorders clips leaves them be."""
    names = [f"{time_stem(clip.start)}-{slug(clip.title) or 'clip'}" for clip in clips]
    return [f"{name}_{at + 1}" if name in names[:at] else name for at, name in enumerate(names)]


def video_name(stem: str, shape: str) -> str:
    """Return the name of a clip's video of a shape such as "9:16"."""
    return f"{stem}.{shape.replace(':', 'x')}.mp4"


def current_files(selection: Selection, folder: OutputFolder, style: Style) -> list[list[str]]:
    """Return, for each clip, its files that are up to date: sound, videos, captions. It reads and writes nothing."""
    return [
        list(filter(None, (folder.existing(*file) for file in _recipes(selection, clip, stem, style).items())))
        for clip, stem in zip(selection.clips, stems(selection.clips), strict=True)
    ]


def cut_all(
    selection: Selection,
    played: Sequence[Clip],
    trailer: Trailer | None,
    folder: OutputFolder,
    style: Style,
    shapes: Sequence[Sequence[str]],
) -> list[str]:
    """Make the clips' files that are not up to date, and the trailer's sound. Return its name, if there is one.

    Args:
        selection: The clips as they were edited, which name the files.
        played: The same clips, with their joins placed.
        trailer: Where there is one.
        folder: Where they go.
        style: How videos look.
        shapes: For each clip, those of its videos.
    """
    cuts, captions = [], []
    for clip, final, stem, own_shapes in zip(selection.clips, played, stems(selection.clips), shapes, strict=True):
        recipes = _recipes(selection, clip, stem, style)
        cuts.append(_clip_cut(selection.source, final, stem, recipes, style, own_shapes))
        captions += [(stem + end, recipes[stem + end], to_text(final.own_words)) for end, to_text in _CAPTIONS.items()]
    if trailer:
        recipe = [_SOUND_REVISION, selection.media_hash, trailer.spans, selection.title]
        file = _File("trailer.mp3", recipe, partial(write_sound, selection.title), _SOUND_WORK * trailer.clip.length)
        cuts.append(_Cut(trailer.spans, partial(mixed, trailer), [file]))

    def unmade(cut: _Cut) -> list[_File]:
        return [file for file in cut.files if not folder.existing(file.name, file.recipe)]

    if selection.episode.media:
        _run([cut._replace(files=unmade(cut)) for cut in cuts if unmade(cut)], selection.source, folder)
        if late := [number for number, cut in enumerate(cuts, 1) if unmade(cut)]:
            raise RhapsodyError(f"{selection.source} ends before clip {late[0]} starts.")
    for name, caption_recipe, text in captions:
        folder.make(name, caption_recipe, partial(Path.write_bytes, data=text.encode(errors="replace")))
    return list(filter(None, [folder.existing("trailer.mp3", recipe)])) if trailer else []


def _recipes(selection: Selection, clip: Clip, stem: str, style: Style) -> dict[str, object]:
    """Return each file that a clip may have, with all that its content depends on."""
    words = [(word.text, word.start, word.end, word.speaker) for word in clip.words]
    # Joins are placed by the words around them.
    joins = [[_JOINS_REVISION, sorted(clip.cuts), words, selection.episode.word_timed]] if clip.cuts else []
    captions: dict[str, object] = {stem + end: [to_text(clip.own_words), *joins] for end, to_text in _CAPTIONS.items()}
    if not selection.episode.media:
        return captions
    sound = [_SOUND_REVISION, selection.media_hash, clip.start, clip.end, clip.title, *joins]
    video = [_VIDEO_REVISION, sound, words, style.state()]
    return {f"{stem}.mp3": sound, **{video_name(stem, shape): video for shape in SHAPES}, **captions}


def _clip_cut(
    media: Path, clip: Clip, stem: str, recipes: dict[str, object], style: Style, shapes: Sequence[str]
) -> _Cut:
    files = [
        _File(f"{stem}.mp3", recipes.get(f"{stem}.mp3"), partial(write_sound, clip.title), _SOUND_WORK * clip.length)
    ]
    for shape in shapes:
        name = video_name(stem, shape)
        files.append(_File(name, recipes.get(name), partial(write_video, clip, media, shape, style), clip.length))
    first = round(clip.start * RATE)
    pieces = [(round(piece.start * RATE) - first, round(piece.end * RATE) - first) for piece in clip.pieces]
    return _Cut([(first, round(clip.end * RATE))], lambda sounds: spliced(sounds[0], pieces), files)


def _run(cuts: Sequence[_Cut], media: Path, folder: OutputFolder) -> None:
    """Each cut is encoded as soon as its sound has passed, while the rest is still being decoded."""
    if not cuts:
        return

    def finish(cut: _Cut, sounds: dict[int, np.ndarray]) -> None:
        samples = cut.join([sounds[at] for at in sorted(sounds)])
        for file in cut.files:
            folder.make(file.name, file.recipe, partial(file.write, samples))
            bar.update(file.work)

    cut_of_span = [number for number, cut in enumerate(cuts) for _ in cut.spans]
    waiting: dict[int, dict[int, np.ndarray]] = {number: {} for number in cut_of_span}
    spans = [span for cut in cuts for span in cut.spans]
    files = [file for cut in cuts for file in cut.files]
    has_video = any(file.name.endswith(".mp4") for file in files)  # which takes every core by itself
    encodings = []
    with (
        progress(None, "Rendering", sum(file.work for file in files) + 1e-6, bar_format=BAR_FORMAT) as bar,
        WorkerPool(1 if has_video else cores()) as pool,
    ):
        for at, samples in audio.excerpts(audio.stereo_stream(media, RATE), spans):
            number = cut_of_span[at]
            waiting[number][at] = samples
            if len(waiting[number]) == len(cuts[number].spans):
                encodings.append(pool.submit(finish, cuts[number], waiting.pop(number)))
        for encoding in encodings:
            encoding.result()
