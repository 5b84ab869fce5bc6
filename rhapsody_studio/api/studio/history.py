"""An episode's edits as they are stored: every step that can be undone or redone, in its results folder."""

import json
import os
from itertools import count
from pathlib import Path
from typing import Any, Self, TypeAlias

from pydantic import BaseModel, TypeAdapter, model_validator

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.documents import errors_naming, parse_json
from rhapsody_dataset.utils.files import staged
from rhapsody_dataset.utils.formats import check_format
from rhapsody_dataset.utils.text_files import read_text
from rhapsody_dataset.utils.validation import validated

FILE = ".rhapsody.edits.json"
"""No analysis reads, replaces or deletes it."""

_FORMAT = 1
_MAX_STEPS = 100

Record: TypeAlias = dict[str, Any]


class Step(BaseModel):
    """The edits after one change. Most clips are as in the step before, so each is named by its key in `parts`."""

    clips: list[str]
    transcript: str
    """The key of the edits that are of no clip: corrections, and speakers' names."""
    group: str = ""
    """The next change of the same group joins this step."""
    ticks: dict[str, bool] = {}
    """The clips whose Posted box this change ticked or unticked, by id."""


class History(BaseModel):
    """The stored form."""

    format: int = _FORMAT
    fingerprint: str
    """Of the episode that the edits are of."""
    media_sha256: str | None
    words_key: str
    """With `media_sha256`, tells whether the edits' times are those of the latest analysis."""
    changes: int = 0
    """How often it has been written."""
    position: int = 0
    """The step that is in force. Those after it can be redone."""
    steps: list[Step] = []
    parts: dict[str, Record] = {}
    heard: dict[str, tuple[str, str, str]] = {}
    """For each corrected word, by its times: what the analysis has before it, for it and after it."""

    @model_validator(mode="after")
    def _check_steps(self) -> Self:
        if self.steps and not (0 <= self.position < len(self.steps) and self._keys_in_use() <= self.parts.keys()):
            raise ValueError("refers to a step or a clip that it does not hold")
        return self

    @property
    def edits(self) -> Record:
        """Those in force."""
        step = self.steps[self.position]
        return {**self.parts[step.transcript], "clips": [self.parts[key] for key in step.clips]}

    def add(self, edits: Record, group: str = "", ticks: dict[str, bool] | None = None) -> None:
        """Put new edits in force, in place of any steps that could have been redone."""
        transcript = {name: value for name, value in edits.items() if name != "clips"}
        keys = [cache.key(part)[:16] for part in (transcript, *edits["clips"])]
        self.parts |= zip(keys, (transcript, *edits["clips"]), strict=True)
        step = Step(transcript=keys[0], clips=keys[1:], group=group, ticks=ticks or {})
        earlier = self.steps[: self.position + 1]
        if group and earlier == self.steps and earlier and earlier[-1].group == group:
            step.ticks = earlier.pop().ticks | step.ticks
        self.steps = [*earlier, step][-_MAX_STEPS - 1 :]
        self.position = len(self.steps) - 1
        in_use = self._keys_in_use()
        self.parts = {key: part for key, part in self.parts.items() if key in in_use}

    def write(self, results: Path) -> None:
        """Replace the folder's file, so that a crash or a power cut leaves either the old one or the new."""
        self.changes += 1
        with staged(results / FILE) as draft, draft.open("w", encoding="utf-8") as file:
            file.write(json.dumps(self.model_dump(), separators=(",", ":")))
            file.flush()
            os.fsync(file.fileno())

    def _keys_in_use(self) -> set[str]:
        return {key for step in self.steps for key in (step.transcript, *step.clips)}


_HISTORY = TypeAdapter(History)


def read_history(path: Path) -> History | None:
    """Return the edits in a file, or None if there is no file. Refuse one that is damaged or newer."""
    if not path.exists():
        return None
    try:
        with errors_naming(path):
            values = parse_json(read_text(path))
        check_format(path, values.get("format") if isinstance(values, dict) else None, _FORMAT)
        history = validated(_HISTORY, values, path)
    except RhapsodyError as error:
        raise RhapsodyError(f"{error} To open the episode without these edits, move that file away.") from None
    return history if history.steps else None


def earlier_path(results: Path) -> Path:
    """Return a free name under which to keep edits that no longer fit the folder's episode."""
    paths = (results / f".rhapsody.edits.earlier-{number}.json" for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))
