"""An episode that is waiting its turn: its files, or the way to download them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.media import probe
from rhapsody_dataset.sources import EpisodeFiles
from rhapsody_dataset.speech.transcribe import Transcriber
from rhapsody_dataset.utils import cache
from rhapsody_studio.show.settings import Settings, load_settings, nearest_config

# What an episode costs, in seconds of audio to transcribe.
_LOADING_WORK, _CUTTING_WORK, _READING_WORK_A_SECOND = 450.0, 800.0, 0.4
_USUAL_DURATION_S = 3000.0


@dataclass(frozen=True)
class Job:
    """One episode of a batch. A local one has `files`, and a remote one has `fetch` and `keys`."""

    stem: str
    identity: str
    """Where it lies, however it was named: its folder and stem, or its first key. What it holds is a `Fingerprint`."""
    files: EpisodeFiles | None = None
    fetch: Callable[[Path, Transcriber], EpisodeFiles] | None = field(default=None, compare=False)
    keys: tuple[str, ...] = ()
    """A remote episode is the one that was stored with any of these."""
    has_changed: Callable[[Path], bool] = field(default=lambda _: False, compare=False)
    """Whether the publisher has replaced the recording that was downloaded into this `home`."""

    def with_transcript(self, path: Path) -> "Job":
        """Return the job with the transcript that the user named in place of its own."""
        if self.files:
            return replace(self, files=self.files.with_transcript(path))
        fetch = self.fetch
        assert fetch
        return replace(self, fetch=lambda folder, transcriber: fetch(folder, transcriber).with_transcript(path))

    def home(self, results: Path | None = None) -> Path:
        """Return the folder that holds the episode's files. A download goes with its results, if there are any."""
        if self.files:
            return (self.files.media or self.files.origin).parent
        if results:
            return results / "source"
        places = [cache.cache_path("downloads", key) for key in self.keys]
        return next((place for place in places if place.is_dir()), places[0])

    def settings(self, config: Path | None = None, results: Path | None = None) -> Settings:
        """Return the settings in `config`, or else the nearest. For a URL, those of the current folder serve too."""
        home = self.home(results)
        return load_settings(home, config or nearest_config(home) or (None if self.files else nearest_config(Path())))

    def get(self, transcriber: Transcriber, results: Path | None = None) -> EpisodeFiles:
        """Return the episode's files, downloading them if need be."""
        if self.files:
            return self.files
        assert self.fetch
        return self.fetch(self.home(results), transcriber)

    def state(self) -> object:
        """Return what changes when a local episode's files do, without reading them."""
        paths = self.files.paths if self.files else []
        statuses = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
        return [*statuses, self.files.listed if self.files else None]

    def work(self) -> float:
        """Estimate its cost, in seconds of audio to transcribe."""
        media, duration = self.files and self.files.media, _USUAL_DURATION_S
        if media:
            try:
                duration = probe(media).duration or 0.0
            except (RhapsodyError, OSError):  # it is reported when its turn comes
                duration = 0.0
        work = _LOADING_WORK + _READING_WORK_A_SECOND * duration
        if self.files and not media:
            return work
        return work + _CUTTING_WORK + (0.0 if self.files and self.files.transcripts else duration)
