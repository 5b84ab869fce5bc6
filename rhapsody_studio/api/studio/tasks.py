"""A piece of long work, with how far it has got."""

import time
import uuid
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from rhapsody_studio.api.studio.worker import Listener

Kind: TypeAlias = Literal["link", "episode", "index", "export", "playable", "framing"]
Status: TypeAlias = Literal["waiting", "running", "done", "failed", "cancelled"]

# What a task is doing while no progress bar says.
_STAGES: dict[Kind, str] = {
    "link": "Reading the link",
    "episode": "Finding clips",
    "index": "Indexing",
    "export": "Rendering",
    "playable": "Making a playable copy",
    "framing": "Finding faces",
}
# These bars' labels go on to name a file.
_SHORTENED = ("Transcribing", "Downloading", "Finding the speakers")
_LAST_STAGE = "Rendering"
# A stage's first moments go to loading, and say little of its pace.
_MIN_MEASURED_S, _MIN_MEASURED_SHARE = 2.0, 0.02
_MAX_WARNINGS = 5


@dataclass(eq=False)
class Task(Listener):
    """One entry of the queue. Its fields are stored, and the attributes that say how far it has got are not."""

    kind: Kind
    title: str
    arguments: dict[str, Any] = field(default_factory=dict)
    episode: str | None = None
    """The key of the results that it is of, once there are any."""
    work: float = 0.0
    """Its cost in seconds of audio to transcribe, or 0 if that is unknown."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    status: Status = "waiting"
    error: str | None = None
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.stage = ""
        self.fraction: float | None = None
        self.is_stopping = self.has_transcribed = False
        self._expected_end: float | None = None
        self._closing_s = 0.0
        self._first_measured: tuple[float, float] | None = None

    @property
    def is_open(self) -> bool:
        """Whether it is waiting or running."""
        return self.status in ("waiting", "running")

    @property
    def seconds_left(self) -> float | None:
        """While it runs. None where nothing tells, or it has outrun its estimate."""
        left = self._expected_end - time.monotonic() if self._expected_end and self.status == "running" else 0
        return left if left > 0 else None

    def start(self, expected_s: float, closing_s: float) -> None:
        """Begin, with a guess at how long it takes in all, and how long what follows transcription does."""
        self.status, self.error, self.warnings, self.is_stopping = "running", None, [], False
        self._expected_end, self._closing_s = time.monotonic() + expected_s, closing_s
        self.stage, self.fraction = "Reading" if self.kind == "episode" else _STAGES[self.kind], None

    def on_progress(self, label: str, fraction: float | None) -> None:
        """Show a bar as the stage, and estimate the end from its pace."""
        now = time.monotonic()
        stage = next((name for name in _SHORTENED if label.startswith(name)), label or _STAGES[self.kind])
        if self.kind == "index":  # its bars are of steps that mean nothing to a user
            stage = _STAGES[self.kind]
        if stage != self.stage or not label:
            self._first_measured = None
            if self.stage == "Transcribing":
                self.has_transcribed = True
                self._expected_end = now + self._closing_s
        self.stage, self.fraction = stage, fraction or None
        if fraction is None:
            return
        # Work that goes on after a restart does not start from nothing.
        since, first = self._first_measured = self._first_measured or (now, fraction)
        if fraction - first >= _MIN_MEASURED_SHARE and now - since >= _MIN_MEASURED_S:
            stage_end = now + (now - since) * (1 - fraction) / (fraction - first)
            if self.kind != "episode" or stage == _LAST_STAGE:
                self._expected_end = stage_end
            elif stage == "Transcribing":
                self._expected_end = stage_end + self._closing_s
            else:
                self._expected_end = max(self._expected_end or 0, stage_end)

    def on_warning(self, message: str) -> None:
        """Keep the first few, for the page to show."""
        if message not in self.warnings and len(self.warnings) < _MAX_WARNINGS:
            self.warnings.append(message)

    def is_cancelled(self) -> bool:
        """Whether the user has asked it to stop."""
        return self.is_stopping
