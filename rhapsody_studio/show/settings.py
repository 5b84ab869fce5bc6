"""A show's settings: rhapsody.toml beside its episodes."""

import unicodedata
from collections.abc import Iterable
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, PlainValidator, StrictInt, TypeAdapter

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.utils.documents import errors_naming, parse_toml
from rhapsody_dataset.utils.formats import check_format
from rhapsody_dataset.utils.text_files import MAX_SMALL_BYTES, read_text
from rhapsody_dataset.utils.validation import validated
from rhapsody_studio.show.ranges import IN_ORDER, Range, Seconds, table_of
from rhapsody_studio.show.speakers import EpisodeSpeakers, without_other_episodes
from rhapsody_studio.show.style import Style
from rhapsody_studio.text.skipped import SkipKind

MIN_SECONDS, MAX_SECONDS = 20.0, 90.0
FILE = "rhapsody.toml"

_FORMAT = 1
_LONGEST_CLIP_S = 600
_MAX_SPEAKERS = 16


def _name(text: str) -> str:
    if not any(map(str.isalnum, text)):
        raise ValueError(f"should have a letter or a digit, not be {text!r}")
    return " ".join(unicodedata.normalize("NFC", text).split())


def _one_or_several(heard: Any) -> Any:
    heard = [heard] if isinstance(heard, str) else heard
    return [text for text in heard if text != ""] if isinstance(heard, list) else heard


def _names_alone(glossary: Any) -> Any:
    if isinstance(glossary, list) and all(isinstance(name, str) for name in glossary):
        return {name: [] for name in glossary}
    return glossary


def _speakers_entry(value: object) -> str | EpisodeSpeakers:
    """Read a name, or an episode's table. A label whose name is still blank is passed over."""
    if not isinstance(value, dict):
        return _NAME.validate_python(value)
    if any(isinstance(entry, dict) for entry in value.values()):
        raise ValueError('has a table inside it. Put a name that has a dot in quotes, as in [speakers."pilot.mp3"]')
    names = {label: name for label, name in value.items() if name != ""}
    facts = {label.lower(): names.pop(label) for label in list(names) if label.lower() in ("count", "duration")}
    return EpisodeSpeakers(_NAMES.validate_python(names), **dict(_EpisodeFacts.model_validate(facts)))


class _EpisodeFacts(BaseModel):
    count: Annotated[StrictInt, Field(ge=1, le=_MAX_SPEAKERS)] | None = None
    duration: Seconds | None = None


_Name = Annotated[str, AfterValidator(_name)]
_NAME, _NAMES = TypeAdapter[str](_Name), TypeAdapter(dict[str, _Name])
_Phrases = Annotated[list[_Name], BeforeValidator(_one_or_several)]


@dataclass(frozen=True)
class Settings:
    """The keys of rhapsody.toml, which docs/clips.md describes. The annotations say how each is read from the file."""

    min_seconds: Seconds = MIN_SECONDS
    max_seconds: Seconds = MAX_SECONDS
    glossary: Annotated[dict[_Name, _Phrases], BeforeValidator(_names_alone)] = field(default_factory=dict)
    """Each name, with the ways in which it is misheard."""
    speakers: dict[str, Annotated[str | EpisodeSpeakers, PlainValidator(_speakers_entry)]] = field(default_factory=dict)
    """The name for each label of a transcript, and a table for each episode that has one."""
    find_speakers: bool = True
    """Whether to tell speakers apart by the sound, where no transcript does."""
    hosts: _Phrases = field(default_factory=list)
    """Who presents every episode. Show notes name them."""
    skip: dict[SkipKind, _Phrases] = field(default_factory=dict)
    """The show's own phrases for each kind of part that is not the show. A sentence that holds one is skipped."""
    style: Annotated[Style, table_of(Style)] = field(default_factory=Style)
    never: tuple[Annotated[Range, table_of(Range), IN_ORDER], ...] = ()
    posted: tuple[Annotated[Range, table_of(Range), IN_ORDER], ...] = ()
    """Those that the user wrote here. The marks that commands make are in a file of their own: see `posted`."""

    def with_lengths(self, min_seconds: float | None, max_seconds: float | None) -> "Settings":
        """Apply the lengths that were given. The other bound gives way, unless it was given too."""
        shortest = self.min_seconds if min_seconds is None else min_seconds
        longest = self.max_seconds if max_seconds is None else max_seconds
        if shortest >= longest and min_seconds is None:
            shortest = longest / 2
        elif shortest >= longest and max_seconds is None:
            longest = shortest * 1.5
        if not 1 <= shortest < longest <= _LONGEST_CLIP_S:
            raise RhapsodyError(
                f"Clips of {shortest:g} to {longest:g} s are not possible: "
                f"keep 1 ≤ shortest < longest ≤ {_LONGEST_CLIP_S}."
            )
        return replace(self, min_seconds=shortest, max_seconds=longest)

    def state(self, names: Iterable[str]) -> object:
        """Return what one episode's results depend on, as JSON. A range of another episode leaves it the same."""
        names = list(names)
        never = [astuple(entry) for entry in self.never if entry.applies_to(names)]
        posted = [astuple(entry) for entry in self.posted if entry.applies_to(names)]
        speakers = without_other_episodes(self.speakers, names)
        rest = replace(self, never=(), posted=(), style=Style(), speakers=speakers)
        return [repr(rest), never, posted, self.style.state()]

    def excluded(self, names: Iterable[str], duration: float, *, posted: bool = True) -> list[tuple[float, float]]:
        """Return the starts and ends, in seconds, of what must not be clipped from the episode with these names."""
        names = list(names)
        ranges = self.never + self.posted if posted else self.never
        return [entry.span(duration) for entry in ranges if entry.applies_to(names)]


_SETTINGS: TypeAdapter[Settings] = TypeAdapter(Annotated[Settings, table_of(Settings)])


def nearest_config(folder: Path) -> Path | None:
    """Find the rhapsody.toml in or above a folder."""
    folder = folder.resolve()
    return next((place / FILE for place in (folder, *folder.parents) if (place / FILE).is_file()), None)


def load_settings(folder: Path, config: Path | None = None) -> Settings:
    """Return the settings for the episodes of a folder: those in `config`, or the nearest, or the defaults."""
    path = config or nearest_config(folder)
    if path is None:
        return Settings()
    return parse_settings(read_text(path, MAX_SMALL_BYTES), path)


def parse_settings(text: str, path: Path) -> Settings:
    """Return the settings that a file at `path` would give if it held this text."""
    with errors_naming(path):
        values = parse_toml(text)
    values = {key.lower().replace("-", "_"): value for key, value in values.items()}
    check_format(path, values.pop("format", _FORMAT), _FORMAT)
    read = validated(_SETTINGS, values, path)
    try:
        return replace(read, min_seconds=MIN_SECONDS, max_seconds=MAX_SECONDS).with_lengths(
            read.min_seconds if "min_seconds" in values else None,
            read.max_seconds if "max_seconds" in values else None,
        )
    except RhapsodyError as error:
        raise RhapsodyError(f"{path}: {error}") from None
