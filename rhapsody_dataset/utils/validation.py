"""Checking a user's file with pydantic, and saying what is wrong with it in one line."""

import difflib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from rhapsody_dataset.utils.errors import RhapsodyError

_Value = TypeVar("_Value")

_EXPECTED = {
    **dict.fromkeys(["dict_type", "dataclass_type", "model_type"], "a table of keys and values"),
    **dict.fromkeys(["list_type", "tuple_type"], "a list"),
    **dict.fromkeys(["float_type", "float_parsing", "finite_number"], "a number"),
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "a whole number"),
    "string_type": "text",
}


def known_keys(names: Iterable[str]) -> Callable[[Any], Any]:
    """Return a validator, to run before a table's own, that refuses a misspelt key and names the nearest known one."""
    known = list(names)

    def check(values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in known:
                guess = "".join(f". Did you mean {name}?" for name in difflib.get_close_matches(str(key), known, 1))
                raise ValueError(f"has an unknown key {key!r:.60}{guess}")
        return values

    return check


def validated(adapter: TypeAdapter[_Value], values: object, path: Path) -> _Value:
    """Return what was parsed from a file as the adapter's type.

    Validators get `path` as their context. The message of their ValueError should continue a sentence that starts
    with the key, as in "should be a colour".

    Raises:
        RhapsodyError: Naming the file, the first key that is wrong, and why. Lists count from 1.
    """
    try:
        return adapter.validate_python(values, context=path)
    except ValidationError as error:
        first = error.errors(include_url=False)[0]
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step:.60}" for step in first["loc"] if step != "[key]")
    key = "".join(steps).removeprefix(".") or "it"
    if first["type"] == "missing":
        cause = "is missing"
    elif first["type"] == "value_error":
        cause = f"{first['ctx']['error']!s:.300}"
    elif first["type"] == "float_parsing" and "," in str(first["input"]):
        cause = f"should be a number with a decimal point and no commas, not {first['input']!r:.80}"
    elif first["type"] in _EXPECTED:
        cause = f"should be {_EXPECTED[first['type']]}, not {first['input']!r:.80}"
    elif first["msg"].startswith("Input should"):
        cause = f"{first['msg'].removeprefix('Input ')}, not {first['input']!r:.80}"
    else:
        cause = f"is wrong: {first['msg']}"
    sentence = cause if cause.endswith("?") else f"{cause}."
    raise RhapsodyError(" ".join(f"{path} cannot be used: {key} {sentence}".splitlines()))
