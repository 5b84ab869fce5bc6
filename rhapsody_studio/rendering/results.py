"""Writing a selection out: clips, captions, videos, exports and the report."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.transcripts.writing import to_srt, to_vtt
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_studio.clips.joins import with_joins_placed
from rhapsody_studio.clips.selection import Clip, Selection, Span
from rhapsody_studio.clips.selection_file import to_record
from rhapsody_studio.rendering import SHAPES
from rhapsody_studio.rendering.cutting import current_files, cut_all, stems, video_name
from rhapsody_studio.rendering.exports import tables
from rhapsody_studio.rendering.exports.chapters import chapter_files
from rhapsody_studio.rendering.exports.editors import timeline_files
from rhapsody_studio.rendering.exports.timeline import Timeline
from rhapsody_studio.rendering.mixing import lay_out
from rhapsody_studio.rendering.notes import clip_spans, last_place, read_notes, results_key
from rhapsody_studio.rendering.pages import IndexEntry, ReportFiles, episode_report, index_page, way_to_index
from rhapsody_studio.rendering.source_link import way_to
from rhapsody_studio.show.style import Style
from rhapsody_studio.summaries import show_notes


def write_results(
    selection: Selection,
    folder: OutputFolder,
    style: Style,
    shapes: Sequence[str] = (),
    only: Collection[int] | None = None,
) -> Path:
    """Write everything, skipping clips that are already there as they would be, and return the report.

    Each file that the report links was made from its clip as the report holds it.

    Args:
        selection: What to write.
        folder: Where.
        style: How videos look.
        shapes: Those of the videos to make, such as "9:16". A clip keeps any other that it has, or had before it
            was trimmed or retitled.
        only: The places in `selection.clips` of those whose videos are made. By default, all.
    """
    if shapes and not selection.episode.media:
        raise RhapsodyError(f"{selection.episode.origin} has no audio beside it, so no video can be made.")
    earlier = clip_spans(folder)
    own_shapes = [
        [*shapes, *(shape for shape in _shapes_had(clip, stem, earlier, folder) if shape not in shapes)]
        if only is None or number in only
        else []
        for number, (clip, stem) in enumerate(zip(selection.clips, stems(selection.clips), strict=True))
    ]
    played = with_joins_placed(selection.clips, selection.episode)
    files = _write_clips(selection, played, folder, style, own_shapes)
    source, key = way_to(selection.source, folder.path), results_key(folder.path)
    record = to_record(selection, source, key)
    texts = {
        "highlights.json": json.dumps(selection.highlights(), indent=1, ensure_ascii=False) + "\n",
        "highlights.csv": tables.to_csv(selection.clips, played, [names[0] for names in files.clips]),
        "labels.txt": tables.to_audacity_labels(played),
        "soundbites.xml": tables.to_soundbites(selection.clips, played),
        **timeline_files(Timeline.of(selection.episode, played), folder.path),
        "selection.json": json.dumps(record, ensure_ascii=False) + "\n",
        "report.html": episode_report(selection, record, files, style, way_to_index(folder)),
    }
    if selection.summary:
        texts["summary.txt"] = selection.summary + "\n"
    if notes := show_notes.show_notes(selection.summary, selection.takeaways, selection.chapters):
        texts[show_notes.FILE] = notes
    written = {name: folder.write(name, text) for name, text in texts.items()}
    folder.remember(  # `Notes` says what each of these is
        id=selection.episode.id,
        source=source,
        written=[*written.values(), *files.trailer, *files.chapters, *(name for own in files.clips for name in own)],
        selection=written["selection.json"],
        highlights=selection.highlights(),
        index=asdict(IndexEntry.of(selection, written["report.html"], files.clips)),
        fingerprint=str(selection.fingerprint),
        content=selection.fingerprint.sha256,
        identity=None,
        inputs=None,
        shapes=list(shapes) if only is None else [],
        clips={
            stem: [clip.start, clip.end] for clip, stem in zip(selection.clips, stems(selection.clips), strict=True)
        },
    )
    cache.store(last_place(selection.episode.id, selection.media_hash, key), str(folder.path.resolve()))
    return folder.path / written["report.html"]


def write_index(root: OutputFolder) -> Path | None:
    """List every episode that has results directly under `root`, from this run or an earlier one. Return the page."""
    found = map(read_notes, sorted(root.path.iterdir()))
    entries = {notes.folder.name: notes.index for notes in found if notes}
    title = root.path.resolve().name.removesuffix(".highlights")
    return root.path / root.write("index.html", index_page(title, entries)) if entries else None


def is_version_of(clip: Clip, earlier: Span) -> bool:
    """Whether a clip is an earlier one, perhaps trimmed or extended: they share over half of the shorter."""
    shared = min(clip.end, earlier.end) - max(clip.start, earlier.start)
    return shared > min(clip.end - clip.start, earlier.length) / 2


def _shapes_had(clip: Clip, stem: str, earlier: Mapping[str, Span], folder: OutputFolder) -> list[str]:
    own = [stem, *(name for name, span in earlier.items() if is_version_of(clip, span))]
    present = set(folder.names)
    return [shape for shape in SHAPES if any(video_name(name, shape) in present for name in own)]


def _write_clips(
    selection: Selection, played: Sequence[Clip], folder: OutputFolder, style: Style, shapes: Sequence[Sequence[str]]
) -> ReportFiles:
    trailer = lay_out(selection.episode, selection.trailer) if selection.trailer else None
    trailer_files = cut_all(selection, played, trailer, folder, style, shapes)
    if trailer:
        words = trailer.clip.own_words
        trailer_files += [folder.write("trailer.srt", to_srt(words)), folder.write("trailer.vtt", to_vtt(words))]
    return ReportFiles(
        clips=current_files(selection, folder, style),
        trailer=trailer_files,
        chapters=[folder.write(name, text) for name, text in chapter_files(selection.chapters).items()],
    )
