"""YouTube, through yt-dlp. Its info file brings the title, the chapters and the true replay graph."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import imageio_ffmpeg

from rhapsody_dataset.errors import RhapsodyError, SetupError, first_line, require_extra
from rhapsody_dataset.sources.web import TIMEOUT_S, shown

_HOSTS = re.compile(r"(?:.+\.)?(?:youtube\.com|youtube-nocookie\.com|youtu\.be)")
# The rest of yt-dlp's record holds signed links with the user's IP address in them.
_KEPT = "id title description duration heatmap chapters language channel channel_id categories view_count upload_date"
# yt-dlp passes on YouTube's own words, and has no codes for these.
_BLOCKED = re.compile(r"not a bot|captcha|try again later|HTTP Error 429", re.IGNORECASE)
_GONE = re.compile(
    r"private video|video is private|video (?:is )?(?:unavailable|not available|no longer)|been removed|terminated"
    r"|members|your age|live event|premieres? in|your country",
    re.IGNORECASE,
)


class UnavailableError(RhapsodyError):
    """A video that the public cannot watch."""


def is_youtube(url: str) -> bool:
    return bool(_HOSTS.fullmatch(urlsplit(url).hostname or ""))


def describe(url: str, latest: int | None = None) -> dict[str, Any]:
    """Return yt-dlp's record of a video, or of a playlist with its first `entries` in brief."""
    with _downloader(url, extract_flat="in_playlist", playlistend=latest, format="bestaudio/best") as downloader:
        return downloader.sanitize_info(downloader.extract_info(url, download=False))


def kept_info(found: dict[str, Any]) -> dict[str, Any]:
    return {key: found.get(key) for key in _KEPT.split()}


def download(found: dict[str, Any], folder: Path, stem: str, *, picture: bool, max_megabytes: int) -> Path:
    """Download the video that `describe` found, without asking for its page again."""
    url = found["webpage_url"]
    if found.get("is_live"):
        raise UnavailableError(f"{shown(url)} is still live.")
    formats = "bestvideo[height<=1080]+bestaudio/best" if picture else "bestaudio/best"
    too_large = RhapsodyError(f"{shown(url)} is over the limit of {max_megabytes} MB (see --max-download-mb).")

    def watch(progress: dict[str, Any]) -> None:
        if max(progress.get("downloaded_bytes") or 0, progress.get("total_bytes") or 0) > max_megabytes * 10**6:
            raise too_large

    options = {"paths": {"home": str(folder)}, "outtmpl": f"{stem}.%(ext)s", "progress_hooks": [watch]}
    with _downloader(url, format=formats, ffmpeg_location=imageio_ffmpeg.get_ffmpeg_exe(), **options) as downloader:
        return Path(downloader.process_ie_result(dict(found))["requested_downloads"][0]["filepath"])


@contextmanager
def _downloader(url: str, **options: Any) -> Iterator[Any]:
    yt_dlp = require_extra("youtube", "yt_dlp")
    silent = logging.Logger("yt-dlp", logging.CRITICAL)  # what matters comes back as the error
    settings = {"logger": silent, "noplaylist": True, "socket_timeout": TIMEOUT_S, "retries": 3, **options}
    try:
        with yt_dlp.YoutubeDL(settings) as downloader:
            yield downloader
    except yt_dlp.utils.YoutubeDLError as error:
        cause = first_line(error).removeprefix("ERROR: ")
        if _BLOCKED.search(cause):
            raise SetupError(
                "YouTube is refusing this machine for now, as too busy or as a robot. Run again later."
            ) from None
        kind = UnavailableError if _GONE.search(cause) else RhapsodyError
        raise kind(f"{shown(url)} could not be downloaded: {cause}") from None
