"""The error that a user can act on. The command line prints its message as one line, without a traceback."""

import importlib
from types import ModuleType


class RhapsodyError(Exception):
    """Bad input or a missing part. The message names the file, the cause and the way on."""


class SetupError(RhapsodyError):
    """Something that every episode needs is missing or refuses, so going on to the next is no use."""


def describe_error(error: Exception) -> str:
    """Return an expected error as one line."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return " ".join(str(error).splitlines())


def first_line(error: BaseException) -> str:
    """Return the gist of a library's error."""
    return str(error).strip().partition("\n")[0]


def require_extra(extra: str, module: str) -> ModuleType:
    """Import a module that an extra provides, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise SetupError(f"This needs {module}. In Rhapsody's folder, run: pip install '.[{extra}]'") from None
