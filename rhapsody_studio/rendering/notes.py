"""What a results folder's manifest says of its episode and of the run that filled it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.sources.identity import Fingerprint, Known
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.files import MANIFEST
from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_studio.clips.selection import Span
from rhapsody_studio.clips.selection_file import read_selection
from rhapsody_studio.rendering.pages import IndexEntry
from rhapsody_studio.rendering.source_link import source_at


@dataclass(frozen=True)
class Notes:
    """The notes of a results folder. Names of files are relative to `folder`."""

    folder: Path
    id: str
    source: str
    """The way to the episode: see `way_to`."""
    written: list[str]
    """The files of the last run."""
    selection: str
    highlights: dict[str, Any]
    """What `--json` prints."""
    index: IndexEntry
    owner: str | None = None
    """The command that wrote it."""
    fingerprint: str | None = None
    """Release 0.1.0 stored none."""
    content: str | None = None
    """The SHA-256 of the recording, or else of the transcript."""
    keys: list[str] = field(default_factory=list)
    """A remote episode's."""
    identity: str | None = None
    """In release 0.1.0, a remote episode's one key, or a local one's place."""
    inputs: str | None = None
    """Stands for all that the results depend on but `shapes`. None until a run is complete."""
    shapes: list[str] = field(default_factory=list)
    """Of the videos that the last run made for every clip."""
    clips: dict[str, Span] = field(default_factory=dict)
    """Where each clip lies in the episode, by the name of its files. Release 0.1.0 stored none."""

    @property
    def source_path(self) -> Path:
        """Where the recording, or else the transcript, was."""
        return source_at(self.source, self.folder)

    def is_whole(self) -> bool:
        """Whether every file of the last run is still there."""
        return all((self.folder / name).exists() for name in self.written)

    def known(self) -> Known:
        """Return the episode as it was last seen. For release 0.1.0, that takes reading its selection."""
        is_key = self.identity is not None and self.identity.isalnum()
        keys = [self.identity] if self.identity and is_key else self.keys
        return Known(Fingerprint.parse(self.fingerprint) or self._fingerprint_of_selection(), self.source_path, keys)

    def _fingerprint_of_selection(self) -> Fingerprint | None:
        path = self.folder / self.selection
        try:
            entry = cache.cache_path("fingerprints", cache.content_hash(path), self.content)
            if cached := Fingerprint.parse(cache.load(entry)):
                return cached
            selection = read_selection(path).selection
        except (RhapsodyError, OSError):
            return Fingerprint(self.content) if self.content else None
        fingerprint = Fingerprint.of_words(selection.episode.words, selection.media_hash or self.content or "")
        cache.store(entry, str(fingerprint))
        return fingerprint


_NOTES = TypeAdapter(Notes)


def read_notes(folder: Path) -> Notes | None:
    """Return the notes of a results folder, or None for any other folder, or one that this release cannot read."""
    try:
        stored = cache.load(folder / MANIFEST)
        if not isinstance(stored, dict):
            return None
        notes = _NOTES.validate_python({**stored, "folder": folder})
        OutputFolder(folder)  # refuses a newer format
    except (ValidationError, RhapsodyError, OSError):
        return None
    return notes if Path(notes.selection).name == notes.selection else None


def clip_spans(folder: OutputFolder) -> dict[str, Span]:
    """Return `Notes.clips` of a folder, which may be new."""
    notes = read_notes(folder.path)
    return notes.clips if notes else {}


def results_key(folder: Path) -> str:
    """Return what a selection keeps of its results folder: enough to tell two apart, and not their names."""
    return cache.key(folder.resolve().name)[:8]


def last_place(episode_id: str, media_hash: str | None, key: str) -> Path:
    """Return the cache's entry for where these results were last written. A saved selection cannot say that itself."""
    return cache.cache_path("results", episode_id, media_hash, key)
