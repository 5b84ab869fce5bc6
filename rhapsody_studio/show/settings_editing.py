"""Changing the names, the glossary and the style in the text of a rhapsody.toml. Only what differs is touched."""

import unicodedata
from collections.abc import Mapping, MutableMapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import BaseModel, ConfigDict

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.utils.files import folded, relative_path
from rhapsody_studio.show.settings import Settings
from rhapsody_studio.show.style import Style
from rhapsody_studio.show.toml_editing import changed_toml, key_as_written

_SET_BY_HAND = ("crop_boxes",)


class ShowValues(BaseModel):
    """What can be changed here, in the form that the file has it."""

    model_config = ConfigDict(extra="forbid")

    hosts: list[str]
    speakers: dict[str, str]
    glossary: dict[str, list[str]]
    style: dict[str, str | bool | None]
    """A file is named from the settings' folder, and None is no file."""

    @classmethod
    def of(cls, settings: Settings, folder: Path) -> "ShowValues":
        """Return those of some settings, for a file in `folder`."""
        style = {key.name: getattr(settings.style, key.name) for key in fields(Style) if key.name not in _SET_BY_HAND}
        return cls(
            hosts=settings.hosts,
            speakers={label: name for label, name in settings.speakers.items() if isinstance(name, str)},
            glossary=settings.glossary,
            style={
                key: relative_path(value, folder) if isinstance(value, Path) else value for key, value in style.items()
            },
        )

    def with_name(self, name: str, heard: str = "") -> "ShowValues":
        """Return them with a name in the glossary, and one more way in which it was misheard, if one is given."""
        known = self.glossary.get(name, [])
        is_new = any(map(str.isalnum, heard)) and heard != name and folded(heard) not in map(folded, known)
        return self.model_copy(update={"glossary": self.glossary | {name: [*known, heard] if is_new else known}})


def changed_settings(text: str, path: Path, before: ShowValues, after: ShowValues) -> str:
    """Return the text of the file at `path`, whose values are `before`, with the values `after`."""

    def change(document: tomlkit.TOMLDocument) -> None:
        if before.hosts != after.hosts:
            document[key_as_written(document, "hosts")] = after.hosts
        _change_table(document, "speakers", before.speakers, after.speakers)
        _change_glossary(document, before.glossary, after.glossary)
        written = document.get(key_as_written(document, "style"), {})
        old, new = (
            {key_as_written(written, key): value for key, value in style.items() if value is not None}
            for style in (before.style, before.style | after.style)
        )
        _change_table(document, "style", old, new)

    return changed_toml(text, path, change)


def _change_table(
    document: tomlkit.TOMLDocument, name: str, before: Mapping[str, Any], after: Mapping[str, Any]
) -> None:
    if before == after:
        return
    name = key_as_written(document, name)
    if name not in document:
        document[name] = tomlkit.table()
    table: Any = document[name]
    for key in before.keys() - after.keys():
        table.pop(_entry(table, key), None)
    for key, value in after.items():
        if before.get(key) != value:
            if isinstance(table.get(key), dict):
                raise RhapsodyError(f"[{name}] has a table called {key!r} already. Choose another label.")
            table[_entry(table, key)] = value


def _change_glossary(
    document: tomlkit.TOMLDocument, before: Mapping[str, list[str]], after: Mapping[str, list[str]]
) -> None:
    """A glossary may be a plain list of names. It stays one until a mishearing needs a table."""
    name = key_as_written(document, "glossary")
    names = document.get(name)
    if not isinstance(names, list) or before == after:
        _change_table(document, name, before, after)
    elif any(after.values()):
        del document[name]
        _change_table(document, "glossary", {}, after)
    else:
        for at in reversed([at for at, each in enumerate(names) if _as_read(each) not in after]):
            del names[at]
        for each in after:
            if each not in before:
                names.append(each)


def _entry(table: MutableMapping[str, Any], key: str) -> str:
    return key if key in table else next((written for written in table if _as_read(written) == key), key)


def _as_read(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())
