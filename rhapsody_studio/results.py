"""Writing a selection out: clips, captions, videos, exports and the report."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from rhapsody_dataset import RhapsodyError, audio
from rhapsody_dataset.files import slug
from rhapsody_dataset.machine import cores
from rhapsody_dataset.transcripts.writing import to_srt, to_vtt
from rhapsody_studio.clips.sound import RATE, write_sound
from rhapsody_studio.clips.video import write_video
from rhapsody_studio.exports import tables, timeline
from rhapsody_studio.folder import OutputFolder
from rhapsody_studio.report import episode_report, index_entry, index_page
from rhapsody_studio.selection import Clip, Selection, relative_path
from rhapsody_studio.settings import Settings, Style


@dataclass(frozen=True)
class _Cut:
    name: str
    recipe: object
    shape: str | None = None


def write_results(selection: Selection, folder: OutputFolder, style: Style, shapes: Sequence[str] = ()) -> Path:
    """Write everything, skipping clips that are already there as they would be. Return the report."""
    if shapes and not selection.episode.media:
        raise RhapsodyError(f"{selection.episode.origin} has no audio beside it, so no video can be made.")
    files = _cut_all(selection, folder, style, shapes) if selection.episode.media else [[] for _ in selection.clips]
    for clip, stem, names in zip(selection.clips, _stems(selection.clips), files, strict=True):
        for suffix, write in (("srt", to_srt), ("vtt", to_vtt)):
            names.append(folder.write(f"{stem}.{suffix}", write(clip.own_words)))
    record = selection.record(folder.path)
    texts = {
        "highlights.json": json.dumps(selection.highlights(), indent=1, ensure_ascii=False) + "\n",
        "highlights.csv": tables.to_csv(selection.clips, [names[0] for names in files]),
        "labels.txt": tables.to_audacity_labels(selection.clips),
        "soundbites.xml": tables.to_soundbites(selection.clips),
        "timeline.otio": timeline.to_otio(selection),
        "selection.json": json.dumps(record, ensure_ascii=False) + "\n",
        "report.html": episode_report(selection, record, files),
    }
    written = {name: folder.write(name, text) for name, text in texts.items()}
    folder.remember(
        id=selection.episode.id,
        source=relative_path(selection.source, folder.path),
        written=[*written.values(), *(name for names in files for name in names)],
        selection=written["selection.json"],
        highlights=selection.highlights(),
        index=index_entry(selection, written["report.html"], files),
        inputs=None,
    )
    return folder.path / written["report.html"]


def remove_old_clips(selection: Selection, folder: OutputFolder, settings: Settings) -> None:
    """Delete the clips of an earlier run that are no longer picked, unless they were edited or posted."""
    posted = (_time_stem(entry.start) for entry in settings.posted if entry.episode == selection.episode.id)
    kept = (*(stem + mark for stem in _stems(selection.clips) for mark in ".-"), *posted)
    folder.remove(lambda name: name.startswith("clips/") and not name.startswith(kept))


def write_index(root: Path) -> Path | None:
    """List every episode that has results under `root`, from this run or an earlier one."""
    folders = sorted(path for path in root.glob("*") if path.is_dir())
    entries = {path.name: entry for path in folders if (entry := OutputFolder(path).recall("index"))}
    title = root.resolve().name.removesuffix(".highlights")
    return root / OutputFolder(root).write("index.html", index_page(title, entries)) if entries else None


def _time_stem(start: float) -> str:
    minutes, seconds = divmod(int(start), 60)
    return f"clips/{minutes:03}m{seconds:02}s"


def _stems(clips: Sequence[Clip]) -> list[str]:
    """Named by time and not by rank, so a rerun that reorders clips leaves their files be."""
    stems = [f"{_time_stem(clip.start)}-{slug(clip.title) or 'clip'}" for clip in clips]
    return [f"{stem}_{at + 1}" if stem in stems[:at] else stem for at, stem in enumerate(stems)]


def _cuts(clip: Clip, stem: str, media_hash: str | None, style: Style, shapes: Sequence[str]) -> list[_Cut]:
    sound = [media_hash, clip.start, clip.end, clip.title]
    videos = [
        _Cut(f"{stem}.{shape.replace(':', 'x')}.mp4", [sound, clip.words, style.state()], shape) for shape in shapes
    ]
    return [_Cut(f"{stem}.mp3", sound), *videos]


def _cut_all(selection: Selection, folder: OutputFolder, style: Style, shapes: Sequence[str]) -> list[list[str]]:
    media, clips = selection.source, selection.clips
    plans = [
        _cuts(clip, stem, selection.media_hash, style, shapes) for clip, stem in zip(clips, _stems(clips), strict=True)
    ]
    wanted = [at for at, plan in enumerate(plans) if not all(folder.existing(cut.name, cut.recipe) for cut in plan)]

    def cut_one(at: int, samples: np.ndarray) -> None:
        for cut in plans[at]:
            write = (
                partial(write_video, clips[at], media, cut.shape, style)
                if cut.shape
                else partial(write_sound, clips[at].title)
            )
            folder.make(cut.name, cut.recipe, partial(write, samples))

    if wanted:
        spans = [(round(clips[at].start * RATE), round(clips[at].end * RATE)) for at in wanted]
        # Clips are encoded while the rest is still being decoded. A video takes every core by itself.
        pool = ThreadPoolExecutor(1 if shapes else cores())
        try:
            excerpts = audio.excerpts(audio.stereo_stream(media, RATE), spans)
            for job in [pool.submit(cut_one, wanted[index], samples) for index, samples in excerpts]:
                job.result()
        finally:
            pool.shutdown(cancel_futures=True)
    names = [[name for cut in plan if (name := folder.existing(cut.name, cut.recipe))] for plan in plans]
    if not all(names):
        raise RhapsodyError(f"{media} ends before clip {names.index([]) + 1} starts.")
    return names
