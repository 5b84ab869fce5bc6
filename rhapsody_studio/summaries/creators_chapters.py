"""The chapters that an episode's creator made: in its file, its info file or the lines of its description."""

import re
from itertools import pairwise

from rhapsody_dataset import Chapter, Episode

_STAMP = r"(?:\d{1,2}:)?\d{1,3}:[0-5]\d\b"
# It may give its end too. With "am" or "pm" it is a time of day.
_STAMPED_LINE = re.compile(rf"[^\w\n]{{0,8}}({_STAMP})(?! ?[AaPp]\.?[Mm]\b)(?: ?[–-] ?{_STAMP})?+[ \t)\]:|–—-]*+(\S.*)")
# What editors and yt-dlp call a chapter that nobody named.
_UNNAMED = re.compile(r"\W*(?:(?:untitled|chapter|marker|track)\W*)*\d{0,3}\W*", re.IGNORECASE)
_MIN_LISTED = 3
_MIN_INTRO_S = 10


def creators_chapters(episode: Episode) -> list[Chapter]:
    """Return them from 0 on, as YouTube needs, or none. One that the creator did not name has an empty title."""
    own = episode.chapters if len(episode.chapters) > 1 else _listed_in(episode.description)
    chapters = [
        Chapter(start, "" if _UNNAMED.fullmatch(title) and not title.isdecimal() else title)
        for start, title in own
        if start < episode.duration
    ]
    # Of several at one time, the last is the one that holds any talk.
    chapters = list({chapter.start: chapter for chapter in chapters}.values())
    if len(chapters) < 2:
        return []
    if chapters[0].start >= _MIN_INTRO_S:
        return [Chapter(0.0, "Intro"), *chapters]
    return [chapters[0]._replace(start=0.0), *chapters[1:]]


def _listed_in(description: str) -> list[Chapter]:
    listed = [
        Chapter(
            float(sum(int(part) * 60**place for place, part in enumerate(reversed(stamp.split(":"))))), title.strip()
        )
        for stamp, title in (line.groups() for line in map(_STAMPED_LINE.match, description.splitlines()) if line)
    ]
    rises = all(earlier.start < later.start for earlier, later in pairwise(listed))
    return listed if rises and len(listed) >= _MIN_LISTED else []
