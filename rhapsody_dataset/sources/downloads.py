"""A remote episode's files in a folder: KEY.mp3, KEY.txt if the feed's transcript fits, and KEY.info.json."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from rhapsody_dataset import audio
from rhapsody_dataset.sources.addresses import last_part, recording_name, shown
from rhapsody_dataset.sources.feeds import Item, document_type
from rhapsody_dataset.sources.local import MEDIA_SUFFIXES, EpisodeFiles, media_named
from rhapsody_dataset.sources.matching import matches_audio
from rhapsody_dataset.sources.web import SAMPLE_BYTES, Downloader, Version
from rhapsody_dataset.speech.transcribe import Transcriber
from rhapsody_dataset.transcripts import read_transcript
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.errors import RhapsodyError
from rhapsody_dataset.utils.formats import check_format

logger = logging.getLogger(__name__)

_FORMAT = 1
_MAX_TRANSCRIPT_BYTES = 50_000_000
_MAX_TRANSCRIPT_TRIES = 4
# Adverts that a host stitches in change a file's size by less than this share.
_ADVERT_SHARE = 0.25
_OGG_LAST_PAGE = 0x04


class Stored(NamedTuple):
    """A download in a folder. Its stem is the key that the episode had when it was first fetched."""

    stem: str
    media: Path | None
    info: dict[str, Any]
    """Empty until a first download is finished."""

    @property
    def record(self) -> dict[str, Any]:
        """The episode's keys, and the recording's version and description. Release 0.1.0 stored none."""
        return self.info.get("download", {})

    def version(self, media: Path) -> Version:
        """Return the version that its recording had on the server."""
        return Version(*self.record["version"]) if self.record else Version.of_file(media)

    def files(self, folder: Path) -> EpisodeFiles:
        """Return the files for `load_episode`."""
        transcript = folder / f"{self.stem}.txt"
        transcripts = (transcript,) if transcript.exists() else ()
        return EpisodeFiles(self.stem, self.media, transcripts, folder / f"{self.stem}.info.json")


def stored_in(folder: Path, keys: tuple[str, ...]) -> Stored:
    """Return what a folder holds of the episode with these keys."""
    found: dict[str, Stored] = {}
    for path in sorted(folder.glob("*.info.json")):
        info = cache.load(path)
        if isinstance(info, dict):
            stem, record = path.name.removesuffix(".info.json"), info.get("download", {})
            check_format(path, record.get("format", 0), _FORMAT)
            found |= dict.fromkeys([stem, *record.get("keys", ())], Stored(stem, media_named(folder, stem), info))
    unfinished = next((key for key in keys if media_named(folder, key)), keys[0])
    return next((found[key] for key in keys if key in found), Stored(unfinished, media_named(folder, unfinished), {}))


@dataclass(frozen=True)
class Download:
    """Keeps one recording, and its feed's transcript, up to date in a folder.

    Attributes:
        downloader: The one that listed the episode.
        item: The episode as its feed describes it. A lone recording has only a URL and a title.
        keys: See `RemoteEpisode.keys`.
        episode_id: Its id, unless it is stored with one already. By default that is its key.
    """

    downloader: Downloader
    item: Item
    keys: tuple[str, ...]
    episode_id: str = ""

    def has_changed(self, folder: Path) -> bool:
        """Whether the server has another recording than the one in `folder`. See `RemoteEpisode.has_changed`."""
        stored = stored_in(folder, self.keys)
        if stored.media is None:
            return False
        try:
            return self._is_new_upload(stored.version(stored.media), stored.record.get("description"))
        except RhapsodyError as error:
            logger.info("Using the earlier download, since %s", error)
            return False

    def fetch(self, folder: Path, transcriber: Transcriber) -> EpisodeFiles:
        """Download what is missing or has changed, and return the files."""
        stored = stored_in(folder, self.keys)
        record = stored.record
        info = {"id": self.episode_id or stored.stem, "title": self.item.title, **stored.info}
        if not stored.info:
            about = {"description": self.item.description, "cast": list(self.item.people), "creator": self.item.authors}
            info |= {key: value for key, value in about.items() if value}
        media = stored.media
        if media is None or not stored.info or self.has_changed(folder):
            media, version = self._replace_files(folder, stored, transcriber)
        else:
            version = stored.version(media)
        # The description stays that of our copy, so that a change is still seen if the server is late with it.
        description = record["description"] if record.get("version") == list(version) else self._description()
        keys = list(self.keys)
        info["download"] = {"format": _FORMAT, "keys": keys, "version": list(version), "description": description}
        if info != stored.info:  # written last, so it marks the transcript's check as done
            cache.store(folder / f"{stored.stem}.info.json", info)
        return Stored(stored.stem, media, info).files(folder)

    def _is_new_upload(self, ours: Version, description: str | None) -> bool:
        """Compare our copy with the server's. `description` is None for a copy that release 0.1.0 fetched."""
        sample = self.downloader.sample(self.item.media_url, measure=True)
        theirs = sample.version
        if not theirs.differs_from(ours) or document_type(sample.opening):  # a sign-in page is no new recording
            return False
        is_redescribed = description != self._description() if description else self.item.stated_bytes == theirs.size
        if is_redescribed:
            return True
        if ours.size and theirs.size and abs(theirs.size - ours.size) > _ADVERT_SHARE * max(ours.size, theirs.size):
            return True
        # With adverts stitched in, a file has another size than its feed states, or differs at each request.
        if self.item.stated_bytes != ours.size and self._describes_length(ours):
            return False
        return not self.downloader.sample(self.item.media_url, measure=True).version.differs_from(theirs)

    def _description(self) -> str:
        """Return a hash of what the feed says of the recording, which a publisher's new upload changes."""
        return cache.key([self.item.stated_bytes, self.item.stated_duration, recording_name(self.item.media_url)])

    def _describes_length(self, ours: Version) -> bool:
        """Whether the feed gives a length that a new upload would change. Many give a filler, such as 1, as size."""
        return bool(self.item.stated_duration) or self.item.stated_bytes > (ours.size or 0) / 2

    def _replace_files(self, folder: Path, stored: Stored, transcriber: Transcriber) -> tuple[Path, Version]:
        """Download the recording and its transcript. An earlier recording stays until the new one is known to play."""
        url = self.item.media_url
        suffix = last_part(url).suffix.lower()
        media = folder / f"{stored.stem}{suffix if suffix in MEDIA_SUFFIXES else '.mp3'}"
        draft = folder / f".{media.name}"
        version = self.downloader.download(url, draft, is_cut=self._is_cut)
        try:
            next(audio.stream(draft))
        except RhapsodyError as error:  # such as a sign-in page, which every later run would take for the episode
            draft.unlink()
            raise RhapsodyError(str(error).replace(str(draft), shown(url))) from None
        if stored.media and stored.info and cache.content_hash(stored.media) == cache.content_hash(draft):
            draft.unlink()
            return stored.media, version
        transcript = folder / f"{stored.stem}.txt"
        transcript.unlink(missing_ok=True)
        draft.replace(media)
        if stored.media and stored.media != media:
            stored.media.unlink()
        self._fetch_transcript(media, transcript, transcriber)
        return media, version

    def _is_cut(self, path: Path) -> bool:
        """Whether a recording is much shorter than its feed or its own header says."""
        if path.stat().st_size < (1 - _ADVERT_SHARE) * self.item.stated_bytes or _is_unfinished_ogg(path):
            return True
        try:
            return audio.duration(path) < 0.99 * (audio.claimed_duration(path) or 0.0) - 1.0
        except RhapsodyError:  # it is named when it is found not to play
            return False

    def _fetch_transcript(self, media: Path, path: Path, transcriber: Transcriber) -> None:
        draft = path.with_name(f".{path.name}")
        for url in self.item.transcript_urls[:_MAX_TRANSCRIPT_TRIES]:
            try:
                self.downloader.download(url, draft, _MAX_TRANSCRIPT_BYTES)
                transcript = read_transcript(draft)
            except RhapsodyError as error:
                logger.info("The feed's transcript is not usable: %s", str(error).replace(str(draft), shown(url)))
                continue
            if matches_audio(transcript, media, transcriber):
                draft.replace(path)
            else:
                logger.info("The feed's transcript does not match this download, as happens when ads are inserted.")
            break
        draft.unlink(missing_ok=True)


def _is_unfinished_ogg(path: Path) -> bool:
    """Ogg states no length, and flags its last page (RFC 3533, section 6)."""
    with path.open("rb") as file:
        if file.read(4) != b"OggS":
            return False
        file.seek(max(0, path.stat().st_size - SAMPLE_BYTES))
        flags = file.read().rpartition(b"OggS\0")[2][:1]
    return not (flags and flags[0] & _OGG_LAST_PAGE)
