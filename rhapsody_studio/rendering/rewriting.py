"""Writing results where there are some already: what of the last run goes, and what must stay."""

import logging
import re
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path

from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_studio.clips.selection import Selection
from rhapsody_studio.rendering.cutting import CLIPS, time_stem
from rhapsody_studio.rendering.exports.editors import TIMELINE
from rhapsody_studio.rendering.notes import Notes, read_notes
from rhapsody_studio.rendering.results import is_version_of, write_results
from rhapsody_studio.show.style import Style

logger = logging.getLogger(__name__)

# Encoders pad, so one cut in two formats differs by this much.
_SAME_CUT_S = 0.5
# "-2" is what a file gets beside the user's own, and "_2" is another clip.
_ENDING = re.compile(r"(-\d+)?\..*$")


def rewrite_results(
    selection: Selection,
    folder: OutputFolder,
    style: Style,
    shapes: Sequence[str],
    posted_starts: Collection[float],
    only: Collection[int] | None = None,
) -> Path:
    """`write_results`, and delete the last run's clips that are no longer chosen. Return the report.

    A clip stays, with all its files, if it was posted, if the user edited any of them, or if it could not be cut
    again. If the last run was of another episode, all that it wrote stays.

    Args:
        selection: What to write.
        folder: Where.
        style: How videos look.
        shapes: Those of the videos to make.
        posted_starts: In seconds, of the episode's posted clips.
        only: The places in `selection.clips` of those whose videos are made. The others' videos stay as they are.
    """
    earlier = read_notes(folder.path)
    if earlier and not holds_episode(earlier, selection):
        _set_aside(earlier, folder)
        earlier = None
    report = write_results(selection, folder, style, shapes, only)
    if earlier:
        dropped = {name for name in earlier.written if name.startswith((CLIPS, TIMELINE))}
        dropped -= set(folder.recall("written"))
        if only is not None:
            dropped -= _left_for_later(dropped, earlier, selection, only, folder)
        kept = {_clip_of(name) for name in folder.names if name.startswith(CLIPS) and not folder.is_ours(name)}
        if not selection.episode.media or abs(earlier.index.duration - selection.episode.duration) > _SAME_CUT_S:
            kept |= {_clip_of(name) for name in dropped if name.endswith(".mp3")}
        posted = tuple(map(time_stem, posted_starts))
        folder.remove(lambda name: name in dropped and _clip_of(name) not in kept and not name.startswith(posted))
    return report


def _left_for_later(
    dropped: Collection[str], earlier: Notes, selection: Selection, only: Collection[int], folder: OutputFolder
) -> set[str]:
    """Return the outdated videos of the clips that were passed over, and note them for the run that replaces them."""

    def versions(name: str) -> set[int]:
        span = earlier.clips.get(_clip_of(name))
        return {number for number, clip in enumerate(selection.clips) if not span or is_version_of(clip, span)}

    videos = {name for name in dropped if name.endswith(".mp4") and versions(name).difference(only)}
    spans = {stem: span for stem, span in earlier.clips.items() if stem in map(_clip_of, videos)}
    folder.remember(written=[*folder.recall("written"), *sorted(videos)], clips=spans | folder.recall("clips"))
    return videos


def holds_episode(notes: Notes, selection: Selection) -> bool:
    """Whether a folder's results are of the selection's episode."""
    fingerprint = notes.known().fingerprint
    return fingerprint.matches(selection.fingerprint) if fingerprint else notes.id == selection.episode.id


def _clip_of(name: str) -> str:
    """Return what all the files of one clip share."""
    return _ENDING.sub("", name)


def _set_aside(earlier: Notes, folder: OutputFolder) -> None:
    """Its report and exports get a prefix. Its clips keep their names, so that the report still plays them."""
    names = [name for name in folder.names if name in earlier.written]
    prefixes = (f"earlier-{number}." for number in count(1))
    prefix = next(prefix for prefix in prefixes if not any(folder.path.glob(f"{prefix}*")))
    folder.give_up(name for name in names if "/" in name)
    folder.remember(clips={})
    for name in names:
        if "/" not in name and folder.is_ours(name):
            folder.give_up([prefix + name])
            (folder.path / name).rename(folder.path / (prefix + name))
    logger.info("%s held the results of another recording. They are kept there as %s*", folder.path, prefix)
