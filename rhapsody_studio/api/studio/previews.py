"""How clips will look as videos, worked out by the code that renders them."""

import tempfile
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.ffmpeg import input_arguments, run_ffmpeg
from rhapsody_dataset.media import probe
from rhapsody_dataset.speech.corrections import respell
from rhapsody_dataset.utils.terminal import progress
from rhapsody_studio.api.options import shapes_of
from rhapsody_studio.api.studio.edits import clip_of
from rhapsody_studio.api.studio.history import Record
from rhapsody_studio.api.studio.library import Library
from rhapsody_studio.api.studio.review import Review, checked_style
from rhapsody_studio.api.studio.root import NotFoundError, Root
from rhapsody_studio.api.studio.tasks import Task
from rhapsody_studio.clips.selection import Clip
from rhapsody_studio.show.settings import nearest_config
from rhapsody_studio.show.style import Style

_SAMPLE_S = 4.0
_IMAGE_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".webp": "image/webp"}
_MADE_UP = Clip(
    0.0,
    _SAMPLE_S,
    0.0,
    "A clip's title goes here",
    tuple(respell("And this is how your captions look.".split(), 0, 3, "Host")),
)
# Looking for faces keeps a core busy for seconds, and a page asks for all its clips at once.
_PLANNING = threading.Semaphore(2)


def plan_of(review: Review, clip: Record, shape: str) -> Record:
    """Return what a page needs to draw a clip as its video will be: the framing of each shot, and every text."""
    from rhapsody_studio.rendering.plan import plan_video

    (shape,) = shapes_of(shape)
    with _PLANNING:
        return plan_video(
            clip_of(clip, review.selection), review.selection.episode.media, shape, review.style()
        ).to_record()


def style_file(review: Review, key: str) -> tuple[bytes, str]:
    """Return the "font", the "logo" or the "cover" of an episode's show, with its media type.

    Where the show has no cover, it is the recording's own.
    """
    from rhapsody_studio.rendering.fonts import main_font

    style = review.style()
    if key == "font":
        return main_font(style.font), "font/ttf"
    path = {"logo": style.logo, "cover": style.cover}.get(key)
    if path:
        return path.read_bytes(), _IMAGE_TYPES.get(path.suffix.lower(), "application/octet-stream")
    index = probe(review.recording()).cover_index if key == "cover" else None
    if index is None:
        raise NotFoundError(f"The show has no {key}.")
    with tempfile.TemporaryDirectory() as scratch:
        output = ["-map", f"0:{index}", "-frames:v", "1", "cover.png"]
        run_ffmpeg(*input_arguments(review.recording()), *output, task="The cover cannot be read", cwd=Path(scratch))
        return Path(scratch, "cover.png").read_bytes(), "image/png"


def framing_task(review: Review) -> Task:
    """Return the task that looks for the faces in an episode's clips, so that their first previews need not wait."""
    return Task("framing", review.selection.title, {"key": review.key}, review.key)


def prepare_framing(root: Root, key: str) -> None:
    """Do a `framing_task`, in a worker. What is seen is cached, and serves every shape and style."""
    from rhapsody_studio.rendering.plan import plan_video

    selection = Review(Library(root), key).selection
    for clip in progress(selection.clips, "Finding faces"):
        plan_video(clip, selection.episode.media, "9:16", Style())


def style_preview(library: Library, settings_file: Path, style: Style, shape: str) -> bytes:
    """Return a JPEG of one frame in a style, from the show's newest recording or else from made-up words."""
    from rhapsody_studio.rendering.video import write_still

    (shape,) = shapes_of(shape)
    clip, media = _sample(library, settings_file)
    with tempfile.TemporaryDirectory() as scratch, _PLANNING:
        write_still(clip, media, shape, checked_style(style, library.root), Path(scratch, "frame.jpg"))
        return Path(scratch, "frame.jpg").read_bytes()


def _sample(library: Library, settings_file: Path) -> tuple[Clip, Path | None]:
    for key in library.newest_first():
        with suppress(RhapsodyError):
            review = Review(library, key)
            selection = review.selection
            is_of_show = not settings_file.is_file() or nearest_config(review.home) == settings_file
            if is_of_show and selection.episode.media and selection.clips:
                clip = selection.clips[0]
                end = min(clip.end, clip.start + _SAMPLE_S)
                words = tuple(word for word in clip.words if word.start < end)
                return replace(clip, end=end, words=words, cuts=()), selection.episode.media
    return _MADE_UP, None
