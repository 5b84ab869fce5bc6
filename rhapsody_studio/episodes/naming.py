"""Naming episodes' files in a folder that several of them share, so that one never replaces another's."""

from pathlib import Path
from typing import Any

from rhapsody_dataset import Episode
from rhapsody_dataset.sources.identity import Fingerprint, Known, Register
from rhapsody_dataset.utils.files import gives_place_away, numbered_names, relative_path
from rhapsody_studio.episodes.jobs import Job


class OutputNames:
    """An episode's files are named by its stem, numbered if another has that. It keeps the name wherever it moves.

    Args:
        folder: Where the files go.
        stored: What `to_record` gave after the last run, if anything.
    """

    def __init__(self, folder: Path, stored: object = None) -> None:
        self._folder = folder
        self._register = Register()
        for key, entry in stored.items() if isinstance(stored, dict) else ():
            if isinstance(entry, str):  # release 0.1.0 kept each name under its episode's place or key
                self._register.add(
                    entry, Known(None, Path(key)) if Path(key).is_absolute() else Known(None, keys=[key])
                )
            elif isinstance(entry, dict):
                source = folder / entry["source"] if entry.get("source") else None
                known = Known(Fingerprint.parse(entry.get("fingerprint")), source, entry.get("keys", ()))
                self._register.add(key, known)

    def name_of(self, job: Job, episode: Episode) -> str:
        """Return the stem for an episode's files, and keep it for that episode."""
        fingerprint = Fingerprint.of(episode)
        name = self._register.follow(fingerprint, job.files) if job.files else self._register.with_keys(job.keys)
        if name is None:
            taken = {name.casefold() for name in self._register.known}
            choices = numbered_names(job.stem)
            name = next(choice for choice in choices if choice.casefold() not in taken)
        source = (job.files.media or job.files.origin) if job.files else None
        self._register.add(name, Known(fingerprint, source, job.keys))
        return name

    def to_record(self) -> dict[str, Any]:
        """Return the names as JSON."""
        return {
            name: {
                "fingerprint": str(known.fingerprint) if known.fingerprint else None,
                "source": self._way_to(known.source) if known.source else None,
                "keys": list(known.keys),
            }
            for name, known in self._register.known.items()
        }

    def _way_to(self, source: Path) -> str:
        """With its name alone an episode counts as having moved, and is followed by its fingerprint."""
        return source.name if gives_place_away(source, self._folder) else relative_path(source, self._folder)
