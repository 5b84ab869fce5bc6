"""The files that Zoom saves for each participant, beside a meeting's recording."""

import re
from pathlib import Path

from rhapsody_dataset.sources import zoom

_CLOUD_TRACK = re.compile(r"_separate\d+(?: ?\(\d+\))?$")


def participant_tracks(recording: Path) -> list[Path]:
    """Return them in order of name. A recording that Zoom did not make, or that is itself one of them, has none."""
    if not zoom.is_zoom_name(recording) or _CLOUD_TRACK.search(recording.stem):
        return []
    meetings = zoom.meeting_stems([path for path in recording.parent.iterdir() if path.suffix in (".mp4", ".m4a")])
    if zoom.holds_local_recording([recording.name]):
        # With several recordings in a folder, nothing tells which one the tracks are of.
        tracks = (recording.parent / zoom.TRACKS_FOLDER).glob("[!.]*.m4a")
        return sorted(tracks) if len(set(meetings.values())) == 1 else []
    own = meetings.get(recording)
    return sorted(path for path, meeting in meetings.items() if meeting == own and _CLOUD_TRACK.search(path.stem))
