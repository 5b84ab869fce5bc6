"""Which of an index's episodes a file or a feed's item is, and which episodes have left their folders."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from rhapsody_dataset import Episode
from rhapsody_dataset.sources import EpisodeFiles
from rhapsody_dataset.sources.identity import Fingerprint, Known, Register
from rhapsody_dataset.utils.files import numbered_names
from rhapsody_studio.episodes.jobs import Job
from rhapsody_studio.search.entries import Entry
from rhapsody_studio.search.paths import actual_path, stored_path


class Catalogue:
    """The entries of the index in the folder `index`, found by place, by key and by content.

    An entry is claimed when one of this run's episodes turns out to be it. No other can be it after that.
    """

    def __init__(self, index: Path, entries: dict[str, Entry]) -> None:
        self._index = index
        self._entries: dict[str, Entry] = {}
        self._register = Register()
        # These two only narrow a search, so ids that have gone stale in them do no harm.
        self._ids_by_place: dict[str, list[str]] = defaultdict(list)
        self._ids_by_size: dict[int, list[str]] = defaultdict(list)
        self._claimed: set[str] = set()
        for episode_id, entry in entries.items():
            self.note(episode_id, entry)

    def note(self, episode_id: str, entry: Entry) -> None:
        """Learn of an entry, in the place of any that has the id."""
        self._entries[episode_id] = entry
        self._ids_by_place[entry.identity].append(episode_id)
        self._ids_by_size[entry.bytes].append(episode_id)
        fingerprint = Fingerprint.parse(entry.fingerprint)
        if entry.is_remote:
            self._register.add(episode_id, Known(fingerprint, keys=[entry.identity, *entry.keys]))
        else:
            self._register.add(episode_id, Known(fingerprint, actual_path(entry.source, self._index)))

    def forget(self, episode_id: str) -> None:
        """Drop an entry, which frees its id."""
        del self._entries[episode_id]
        self._register.remove(episode_id)

    def claim(self, episode_id: str) -> None:
        """Note that one of this run's episodes is this entry."""
        self._claimed.add(episode_id)

    def identity_of(self, job: Job) -> str:
        """Return the `identity` of a job's entry."""
        return stored_path(Path(job.identity), self._index) if job.files else job.identity

    def in_place_of(self, job: Job) -> list[str]:
        """Return the unclaimed episodes that were last seen where this one lies, or under one of its keys."""
        if job.files is None:
            episode_id = self._register.with_keys(job.keys)
            return [episode_id] if episode_id and episode_id not in self._claimed else []
        identity = self.identity_of(job)
        return [name for name, entry in self._unclaimed(self._ids_by_place[identity]) if entry.identity == identity]

    def perhaps_moved_to(self, files: EpisodeFiles) -> list[str]:
        """Return the unclaimed episodes that have left their places, and were of this size. Namesakes come first."""
        source = files.media or files.origin
        sized = (name for name, _ in self._unclaimed(self._ids_by_size[source.stat().st_size]))
        left = [name for name in sized if self._register.known[name].has_left()]
        return sorted(left, key=lambda name: source.name not in self._entries[name].names)

    def recognize(self, job: Job, files: EpisodeFiles, episode: Episode, fingerprint: Fingerprint) -> str | None:
        """Return the id of the entry that an episode takes over, now that it has been read, or None if it is new."""
        if job.files:
            followed = self._register.follow(fingerprint, files)
            if followed and followed not in self._claimed:
                return followed
        in_place = self.in_place_of(job)
        if in_place or job.files:
            return next(iter(in_place), None)
        # Format 1 knew a feed's episode only by a key that changed with the feed's private token.
        for episode_id, entry in self._unclaimed(self._register.matching(fingerprint)):
            if entry.is_remote and not entry.keys and entry.details.title == episode.title:
                return episode_id
        return None

    def free_id(self, wanted: str, source: Path) -> str:
        """Return `wanted` or, since every season may have an "ep1", FOLDER/`wanted`."""
        qualified = f"{source.resolve().parent.name}/{wanted}"
        names = chain([wanted], numbered_names(qualified))
        return next(name for name in names if name not in self._entries)

    def departed(self, folders: Sequence[Path], jobs: Sequence[Job]) -> list[str]:
        """Return the episodes to drop, once this run's `jobs`, some of them from `folders`, have all had their turn."""
        roots = [folder.resolve() for folder in folders]
        places = {self.identity_of(job) for job in jobs}
        sources = (job.files.media or job.files.origin for job in jobs if job.files)
        occupied = {folder for source in sources for folder in (source.parent.resolve() / source.name).parents}
        claimed = [self._entries[name] for name in self._claimed if name in self._entries]
        claimed_places, claimed_talk = {entry.identity for entry in claimed}, set(map(_talk_of, claimed))

        def has_departed(entry: Entry) -> bool:
            if entry.identity in places:  # its place has gone to another, unless its own files could not be read
                return entry.identity in claimed_places
            if entry.is_remote:
                return not entry.keys and _talk_of(entry) in claimed_talk
            source = actual_path(entry.source, self._index)
            if source.exists():
                return False
            if _talk_of(entry) in claimed_talk:  # it was copied, and then deleted
                return True
            # A folder that is left without episodes may be a disk that is not mounted.
            nearest = next(folder for folder in source.parents if os.path.lexists(folder) or folder == folder.parent)
            return any(map(source.is_relative_to, roots)) and nearest in occupied

        return [name for name, entry in self._unclaimed(sorted(self._entries)) if has_departed(entry)]

    def _unclaimed(self, ids: Sequence[str]) -> Iterator[tuple[str, Entry]]:
        for episode_id in dict.fromkeys(ids):
            if episode_id in self._entries and episode_id not in self._claimed:
                yield episode_id, self._entries[episode_id]


def _talk_of(entry: Entry) -> object:
    """Return what two entries share only if they were made from copies of one file."""
    fingerprint = Fingerprint.parse(entry.fingerprint)
    return entry.bytes, entry.duration, fingerprint.phrases if fingerprint and fingerprint.phrases else entry.identity
