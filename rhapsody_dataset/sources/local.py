"""Finding episodes on disk. Files that share a stem are one episode: ID.mp3, ID.en.vtt, ID.info.json."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Literal

from rhapsody_dataset.sources import zoom
from rhapsody_dataset.sources.retention import is_retention
from rhapsody_dataset.sources.spotify import Listed, catalogue_for
from rhapsody_dataset.transcripts import NotATranscriptError, read_transcript
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.documents import parse_json
from rhapsody_dataset.utils.errors import RhapsodyError, describe_error
from rhapsody_dataset.utils.files import MANIFEST
from rhapsody_dataset.utils.text_files import is_zip, read_text

logger = logging.getLogger(__name__)

MEDIA_SUFFIXES = tuple(
    ".wav .flac .aiff .aif .mp3 .m4a .m4b .aac .opus .ogg .oga .wma .caf .amr .ac3 .mka .mp2 .weba .wv .au "
    ".mp4 .m4v .mov .mkv .webm .avi .mpg .mpeg .ts .mts .flv .wmv .ogv .3gp .mxf".split()
)
# In the order in which they are tried: the earlier formats hold finer times.
TRANSCRIPT_SUFFIXES = tuple(".json .json3 .vtt .webvtt .srt .ttml .dfxp .sbv .html .htm .txt .md".split())
# Most files of these formats are something else. The last few cannot be read, but are named if they lie beside audio.
DOCUMENT_SUFFIXES = tuple(".ass .ssa .itt .xml .tsv .csv .docx .lrc .rtf .pdf .doc .odt .scc".split())
_INFO_ENDING = ".info.json"
_RETENTION_ENDING = re.compile(r"\.retention\.(?:csv|zip)$", re.IGNORECASE)
_STUDIO_NAME = re.compile(r"all\.csv|audience retention .*\.zip", re.IGNORECASE)
_TRANSCRIPT_TAG = re.compile(r"[._ -]+(?:transcript|captions?|subtitles?|cc|otter_ai)$", re.IGNORECASE)
_LANGUAGE_TAG = re.compile(
    r"\.(en|eng|ar|bg|bn|ca|cs|da|de|el|es|et|fa|fi|fr|he|hi|hr|hu|id|it|iw|ja|ko|lt|lv|ms|nb|nl|no|pl|pt|ro|ru|sk|sl|sr"
    r"|sv|sw|ta|te|th|tl|tr|uk|ur|vi|zh)(?:[-_][\w-]+)?$",
    re.IGNORECASE,
)
_NOT_EPISODES = re.compile(
    r"(?:(?:readme|licen[cs]e|changelog)\.(?:md|txt)|highlights\.json|.*\.live_chat\.json)$", re.IGNORECASE
)

_Role = Literal["media", "transcript", "info", "retention"]


class NoEpisodesError(RhapsodyError):
    """A folder holds nothing that could be an episode."""


@dataclass(frozen=True)
class EpisodeFiles:
    """The files on disk that make up one episode. Any of them may be absent, but not all."""

    stem: str
    media: Path | None = None
    transcripts: tuple[Path, ...] = ()
    """Candidates, best first. Some may turn out to be show notes."""
    info: Path | None = None
    """What yt-dlp saves about a video."""
    transcript_named: bool = False
    """The user chose the transcript, so nothing else may stand in for it."""
    retention: Path | None = None
    """YouTube Studio's export of audience retention."""
    listed: Listed | None = None
    """Its line in the Spotify corpus's metadata.tsv."""

    @property
    def paths(self) -> list[Path]:
        """Every file, with the recording first."""
        return [path for path in (self.media, *self.transcripts, self.info, self.retention) if path]

    @property
    def names(self) -> list[str]:
        """What a user may call the episode, besides its id."""
        return [self.stem, *(path.name for path in self.paths)]

    @property
    def origin(self) -> Path:
        """The file that stands for the episode in messages."""
        return self.transcripts[0] if self.transcript_named else self.paths[0]

    def with_transcript(self, path: Path) -> "EpisodeFiles":
        """Return the same episode with the transcript that the user named, in place of any found beside it."""
        return replace(self, transcripts=(path,), transcript_named=True)


def find_episodes(source: str | Path) -> list[EpisodeFiles]:
    """Return the episode that a file belongs to, or all those in and below a folder, in order of name."""
    source = Path(source)
    if source.is_dir():
        episodes = _joined([episode for files in _folders(source) for episode in _episodes_in(files)])
        if not episodes:
            raise NoEpisodesError(f"{source} holds no audio, video or transcript files.")
        return episodes
    if not source.is_file():
        raise RhapsodyError(f"{source} does not exist." if not source.exists() else f"{source} is not a regular file.")
    if zoom.is_chat(source):
        raise RhapsodyError(f"{source} is the chat of a Zoom meeting, not its speech. Give the recording or its VTT.")
    return [_episode_of(source)]


def media_named(folder: Path, stem: str) -> Path | None:
    """Return the recording of this stem, whatever its suffix."""
    return next((path for suffix in MEDIA_SUFFIXES if (path := folder / f"{stem}{suffix}").exists()), None)


def _episode_of(source: Path) -> EpisodeFiles:
    """Return the episode that a file belongs to, with that file in place of any other of its role."""
    siblings = [
        path
        for path in sorted(source.parent.iterdir())
        if (path.name[:1] == source.name[:1] or zoom.is_zoom_name(path)) and path.is_file()
    ]
    stems = _stems(siblings)
    stem = stems.get(source, source.stem)
    episode = _grouped({path: stem for path in stems if stems[path] == stem}).get(stem, EpisodeFiles(stem))
    role = _role(source) or ("media" if _is_binary(source) and not is_zip(source) else "transcript")
    if role == "transcript":
        return episode.with_transcript(source)
    return replace(episode, media=source) if role == "media" else episode


def _episodes_in(files: list[Path]) -> list[EpisodeFiles]:
    """Return the episodes among one folder's files."""
    exports = [path for path in files if _STUDIO_NAME.fullmatch(path.name) and is_retention(path)]
    groups = _grouped(_stems([path for path in files if path not in exports])).values()
    episodes = [episode for episode in groups if not _is_playlist(episode) and not _is_other_document(episode)]
    # An export that keeps Studio's own name does not say which video it is of.
    if len(exports) == len(episodes) == 1:
        return [replace(episodes[0], retention=episodes[0].retention or exports[0])]
    for path in exports:
        logger.warning("%s is not used. Name it after its episode, as ID.retention%s.", path, path.suffix)
    return episodes


def _is_other_document(files: EpisodeFiles) -> bool:
    """Whether the files are only documents or tables that hold no transcript."""
    if any(path.suffix.lower() not in DOCUMENT_SUFFIXES or path == files.retention for path in files.paths):
        return False
    for path in files.transcripts:
        try:
            read_transcript(path)
        except NotATranscriptError:
            continue
        except (RhapsodyError, OSError) as error:  # it may never have been meant as an episode, so it fails no run
            logger.warning("%s It is not used.", describe_error(error))
            continue
        return False
    return True


def _is_playlist(files: EpisodeFiles) -> bool:
    """yt-dlp saves an info file for the playlist too, beside those of its videos."""
    try:
        info = parse_json(read_text(files.info)) if files.info and files.paths == [files.info] else None
    except (RhapsodyError, ValueError, OSError):  # reported when its turn comes
        return False
    return isinstance(info, dict) and info.get("_type") == "playlist"


def _joined(episodes: list[EpisodeFiles]) -> list[EpisodeFiles]:
    """Bring together the audio and the transcript that the Spotify corpus keeps in different folders."""
    joined: dict[object, EpisodeFiles] = {}
    for at, files in enumerate(episodes):
        key = files.listed or at
        other = joined.get(key, files)
        joined[key] = replace(
            other,
            media=other.media or files.media,
            transcripts=other.transcripts or files.transcripts,
            info=other.info or files.info,
            retention=other.retention or files.retention,
        )
    return list(joined.values())


def _folders(root: Path) -> Iterator[list[Path]]:
    def refuse(error: OSError) -> None:
        raise RhapsodyError(f"{error.filename} cannot be read: {error.strerror}.")

    ours: set[Path] = set()
    for folder, subfolders, names in os.walk(root, onerror=refuse):
        if zoom.TRACKS_FOLDER in subfolders and zoom.holds_local_recording(names):
            subfolders.remove(zoom.TRACKS_FOLDER)
        manifest = cache.load(Path(folder, MANIFEST))
        if isinstance(manifest, dict):
            ours.update(Path(folder, name) for name in manifest.get("files") or ())
        shown = (name for name in subfolders if not name.startswith(".") and not name.endswith(".highlights"))
        subfolders[:] = sorted(name for name in shown if not _is_results(Path(folder, name)))
        paths = (
            Path(folder, name)
            for name in sorted(names)
            if not name.startswith((".", "~$")) and not _NOT_EPISODES.match(name)
        )
        yield [path for path in paths if path not in ours]


def _is_results(folder: Path) -> bool:
    """Whether we made the folder, for results or an index. One that was there before may hold episodes too."""
    manifest = cache.load(folder / MANIFEST)
    return isinstance(manifest, dict) and bool(manifest.get("own_folder") and manifest.get("owner"))


def _role(path: Path) -> _Role | None:
    suffix = path.suffix.lower()
    if path.name.lower().endswith(_INFO_ENDING):
        return "info"
    if _RETENTION_ENDING.search(path.name):
        return "retention"
    if suffix in MEDIA_SUFFIXES:
        return "media"
    return "transcript" if suffix in TRANSCRIPT_SUFFIXES + DOCUMENT_SUFFIXES and not zoom.is_chat(path) else None


def _is_binary(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(4096)
    return bool(re.search(rb"[\x01-\x08]", head)) and not head.startswith((b"\xff\xfe", b"\xfe\xff"))


def _stems(files: list[Path]) -> dict[Path, str]:
    """Return the stem of the episode that each of a folder's files belongs to. Files with no role are left out."""
    roles = {path: _role(path) for path in files}
    stems = zoom.meeting_stems([path for path in files if roles[path] in ("media", "transcript")])
    for path in files:
        if roles[path] == "media":
            stems.setdefault(path, path.stem)
        elif roles[path] == "info":
            stems[path] = path.name[: -len(_INFO_ENDING)]
    # These are known to be whole, so that "let.it.srt" still joins "let.it.mp3".
    whole = {path.stem: stem for path, stem in stems.items() if roles[path] == "media"}
    whole = {stem: stem for stem in stems.values()} | whole
    for path in files:
        if roles[path] == "transcript":
            stems[path] = _transcript_stem(path, whole, stems.get(path))
        elif roles[path] == "retention":
            stem = _RETENTION_ENDING.sub("", path.name)
            stems[path] = whole.get(stem, stem)
    known = set(stems.values())
    stems |= {path: path.stem for path in files if path.suffix.lower() == ".zip" and path.stem in known}
    return {path: stems[path] for path in files if path in stems}


def _transcript_stem(path: Path, whole: dict[str, str], meeting_stem: str | None) -> str:
    """`whole` gives the episode's stem for each name that a recording or an info file has."""
    stem = _LANGUAGE_TAG.sub("", path.stem)
    if Path(stem).suffix.lower() in MEDIA_SUFFIXES:  # whisper.cpp names its output ID.wav.srt
        stem = Path(stem).stem
    for name in (path.stem, stem, _TRANSCRIPT_TAG.sub("", stem)):
        if name in whole:
            return whole[name]
    return meeting_stem or stem


def _media_order(path: Path) -> tuple[int, int]:
    return zoom.rank(path), MEDIA_SUFFIXES.index(path.suffix.lower())


def _transcript_order(path: Path) -> tuple[bool, int, int]:
    tag = _LANGUAGE_TAG.search(path.stem)
    is_foreign = tag is not None and not tag[1].lower().startswith("en")
    return is_foreign, (TRANSCRIPT_SUFFIXES + DOCUMENT_SUFFIXES).index(path.suffix.lower()), zoom.rank(path)


def _grouped(stems: dict[Path, str]) -> dict[str, EpisodeFiles]:
    groups: dict[str, dict[_Role | None, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path, stem in stems.items():
        groups[stem][_role(path)].append(path)
    catalogue = catalogue_for(next(iter(stems)).parent) if stems else {}
    return {
        stem: EpisodeFiles(
            stem,
            media=min(by_role["media"], key=_media_order, default=None),
            transcripts=tuple(sorted(by_role["transcript"], key=_transcript_order)),
            info=next(iter(by_role["info"]), None),
            # An archive that has only the episode's stem may hold anything.
            retention=next(chain(by_role["retention"], filter(is_retention, by_role[None])), None),
            listed=catalogue.get(stem),
        )
        for stem, by_role in groups.items()
    }
