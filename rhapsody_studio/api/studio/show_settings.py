"""A show's names, glossary and style, as the studio reads them from rhapsody.toml and writes them back."""

import threading
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.text_files import MAX_SMALL_BYTES, read_text
from rhapsody_studio.api.studio.library import Library
from rhapsody_studio.api.studio.review import STYLE_FILES, Review
from rhapsody_studio.api.studio.root import ConflictError, NotFoundError
from rhapsody_studio.show import settings
from rhapsody_studio.show.settings import Settings, nearest_config, parse_settings
from rhapsody_studio.show.settings_editing import ShowValues, changed_settings
from rhapsody_studio.show.style import Style
from rhapsody_studio.show.toml_editing import write_toml

_LOCK = threading.Lock()
_NEW_FILE = "# The show's settings. The studio's Show page changes them, and keeps your comments.\nformat = 1\n"


class ShowState(NamedTuple):
    """A settings file as it stands."""

    path: Path
    text: str
    values: ShowValues

    @property
    def revision(self) -> str:
        """Changes with the file, whoever changes it."""
        return cache.key(self.text)[:16]


class ShowSettings:
    """The settings files of a studio's folder. Most have one, and a folder of several shows has one for each."""

    def __init__(self, library: Library) -> None:
        self._library, self._root = library, library.root

    def path(self, name: str | None = None) -> Path:
        """Return the file that pages call by a name, or else the one that new episodes follow."""
        paths = self._library.settings_files()
        path = next((path for path in paths if name in (None, self._root.name_of(path))), None)
        if path is None:
            raise NotFoundError(f"The studio's folder has no settings called {name}.")
        return path

    def state(self, path: Path) -> ShowState:
        """Read a file. One that does not exist yet starts as a copy of the one above it, which it would hide."""
        origin = self._root.inside(path) if path.is_file() else nearest_config(path.parent)
        text = read_text(origin, MAX_SMALL_BYTES) if origin else _NEW_FILE
        read = parse_settings(text, origin or path)
        values = ShowValues.of(read, path.parent)
        if origin and origin != path:
            text = changed_settings(text, origin, ShowValues.of(read, origin.parent), values)
        return ShowState(path, text, values)

    def draft(self, path: Path, values: ShowValues) -> Settings:
        """Return the settings that saving some values would give, or say what is wrong with them."""
        return parse_settings(self._text_with(self.state(path), values), path)

    def save(self, path: Path, revision: str, values: ShowValues) -> ShowState:
        """Write the values that differ from those of a revision."""
        with _LOCK:
            state = self.state(path)
            if state.revision != revision:
                name = self._root.name_of(path)
                raise ConflictError(
                    f"{name} has changed since this page read it, so nothing was saved. Discard shows it as it is now."
                )
            return self._write(state, values)

    def add_to_glossary(self, review: Review, name: str, heard: str) -> None:
        """Add a name, and how it was misheard, to the settings that an episode follows."""
        nearest = nearest_config(review.home)
        is_own = nearest is not None and nearest.parent.is_relative_to(self._root.path)
        with _LOCK:
            state = self.state(nearest if nearest and is_own else self._new_file_for(review))
            self._write(state, state.values.with_name(" ".join(name.split()), " ".join(heard.split())))

    def _new_file_for(self, review: Review) -> Path:
        """Beside other shows that have settings, a file at the top would become that of every new episode."""
        has_others = self.path().is_file()
        return (review.home if has_others else self._root.path) / settings.FILE

    def _text_with(self, state: ShowState, values: ShowValues) -> str:
        for key in STYLE_FILES:
            name = values.style.get(key)
            if isinstance(name, str) and name != state.values.style[key]:
                self._root.inside(Path(self._root.name_of(state.path.parent), name))
        return changed_settings(state.text, state.path, state.values, values)

    def _write(self, state: ShowState, values: ShowValues) -> ShowState:
        if values != state.values:
            text = self._text_with(state, values)
            if len(text.encode(errors="replace")) > MAX_SMALL_BYTES:
                raise RhapsodyError(f"{state.path} would be over the limit of {MAX_SMALL_BYTES // 10**6} MB.")
            parse_settings(text, state.path)
            write_toml(self._root.inside(state.path).resolve(), text)
        return self.state(state.path)


def style_choices() -> dict[str, tuple[Any, ...]]:
    """Return the values of each key of a style that takes one of a few."""
    return {key: get_args(kind) for key, kind in get_type_hints(Style).items() if get_origin(kind) is Literal}
