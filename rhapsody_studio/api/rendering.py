"""What is done with a saved selection: cutting its clips, and marking them as posted."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_studio.api.options import PathLike, Shapes, path_or_none, shapes_of
from rhapsody_studio.clips import tightening
from rhapsody_studio.clips.selection import Clip, Selection, Span
from rhapsody_studio.rendering.catalogue import keep_marks
from rhapsody_studio.rendering.cutting import CLIPS
from rhapsody_studio.rendering.locating import EDITED, Located, locate
from rhapsody_studio.rendering.notes import read_notes
from rhapsody_studio.rendering.results import is_version_of
from rhapsody_studio.rendering.rewriting import holds_episode, rewrite_results
from rhapsody_studio.show.posted import Mark, is_same_stretch, read_marks, remove_marks
from rhapsody_studio.show.settings import load_settings, nearest_config

logger = logging.getLogger(__name__)

_SPANS = TypeAdapter(list[Span])


def render(
    selection: PathLike,
    out: PathLike | None = None,
    *,
    video: Shapes = None,
    media: PathLike | None = None,
    config: PathLike | None = None,
    tighten: bool = False,
) -> Path:
    """Cut the clips of a saved selection, without analysing again, and return the new report.

    Clips that are ticked as posted are marked so, dropped ones too. One that was unticked loses its mark.

    Args:
        selection: The JSON file that a report saved, or a results folder.
        out: The folder. By default, `edited` in the results folder or, if that is not found, beside the selection.
        video: The shapes of the videos to make as well, such as "9:16".
        media: The recording, if it has moved or changed.
        config: A show's settings, in place of the nearest rhapsody.toml.
        tighten: Cut fillers, false starts and long silences out of the clips.

    Example:
        >>> render("episode.selection.json", video="1:1")
    """
    shapes, located = shapes_of(video), locate(Path(selection), path_or_none(media))
    chosen, home = located.selection, located.home
    if chosen.episode.media and home is None:
        raise RhapsodyError(
            f"{chosen.source} has changed since it was analysed. If its times still hold, name it with --media."
            if located.has_changed
            else f"The recording {chosen.source} is not there. Say where it is with --media."
        )
    settings = load_settings(Path(), path_or_none(config) or (nearest_config(home) if home else None))
    if tighten:
        chosen = tightening.tighten(chosen)
    ticked = [clip for clip in (*chosen.clips, *chosen.dropped) if clip.posted]
    with OutputFolder(path_or_none(out) or _default_folder(located)) as folder:
        folder.claim("render")
        earlier = read_notes(folder.path)
        if earlier and not holds_episode(earlier, chosen):
            raise RhapsodyError(f"{folder.path} holds the results of another episode. Choose another --out.")
        unticked = [*located.unposted, *_unticked_since(folder, chosen)]

        def is_unticked(mark: Mark) -> bool:
            span = mark.span_in(chosen.episode)
            is_ticked = any(span == (clip.start, clip.end) for clip in ticked)
            return not is_ticked and any(is_same_stretch(span, other) for other in unticked)

        marks = [mark for place in _places(located) for mark in read_marks(place, chosen.fingerprint, chosen.names)]
        posted_starts = [mark.start for mark in marks if not is_unticked(mark)] + [clip.start for clip in ticked]
        report = rewrite_results(chosen, folder, settings.style, shapes, posted_starts)
        if unticked:
            _unmark(located, is_unticked)
        folder.remember(ticked=[[clip.start, clip.end] for clip in ticked])
    if ticked and _places(located):
        _mark(located, ticked)
    elif ticked:
        logger.warning("No clip is marked as posted, since neither the episode nor its results were found.")
    return report


def mark_posted(results: PathLike, *ranks: int) -> Path:
    """Mark clips as posted, so that they are not offered again, and return the file that holds the marks.

    Args:
        results: An episode's results folder, or a saved selection.
        *ranks: The clips' numbers in the report, from 1.

    Example:
        >>> mark_posted("episode.highlights", 1, 3)
    """
    located = locate(Path(results))
    clips = located.selection.clips
    if not all(1 <= rank <= len(clips) for rank in ranks):
        raise RhapsodyError(f"{results} has only {len(clips)} clips, numbered from 1.")
    if not _places(located):
        raise RhapsodyError(f"The episode of {results} was not found, and marks are kept beside it. Give its results.")
    return _mark(located, [clips[rank - 1] for rank in ranks])


def _places(located: Located) -> list[Path]:
    """Marks go beside the episode. Where that has moved or cannot be written, its results keep them for it."""
    results = located.results
    if results and results.name == EDITED and read_notes(results.parent):
        results = results.parent
    return [place for place in (located.home, results) if place]


def _mark(located: Located, clips: Iterable[Clip]) -> Path:
    selection = located.selection
    marks = [Mark.of(clip.start, clip.end, selection.episode.words) for clip in clips]
    return keep_marks(_places(located), selection.fingerprint, selection.names, marks)


def _unticked_since(folder: OutputFolder, selection: Selection) -> list[Span]:
    """Return the clips that the last render into a folder had ticked, and that a selection has unticked.

    An unticked box alone says nothing: a report does not know of the marks that were made after it was written.
    """
    try:
        earlier = _SPANS.validate_python(folder.recall("ticked"))
    except ValidationError:
        return []
    clips = (*selection.clips, *selection.dropped)
    versions = {span: [clip for clip in clips if is_version_of(clip, span)] for span in earlier}
    return [span for span, own in versions.items() if own and not any(clip.posted for clip in own)]


def _unmark(located: Located, unwanted: Callable[[Mark], bool]) -> None:
    """A mark counts from above the episode's folder too, where it is tied to its fingerprint."""
    selection = located.selection
    places = dict.fromkeys(located.home.resolve().parents if located.home else (), ())
    removed = sum(
        remove_marks(place, selection.fingerprint, names, unwanted)
        for place, names in (places | dict.fromkeys(_places(located), selection.names)).items()
    )
    if removed:
        logger.info("No longer marked as posted: %d %s.", removed, "clip" if removed == 1 else "clips")


def _default_folder(located: Located) -> Path:
    results = located.results or located.path.parent
    folder = results if results.resolve().name == EDITED else results / EDITED
    # Somebody else's folder may come with links that lead anywhere.
    if (folder != results and folder.is_symlink()) or (folder / CLIPS).is_symlink():
        raise RhapsodyError(f"{folder} links to another folder. Say where the clips should go with --out.")
    return folder
