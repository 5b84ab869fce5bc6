"""The error that a user can act on. The command line prints its message as one line, without a traceback."""


class RhapsodyError(Exception):
    """Bad input or a missing part. The message names the file, the cause and the way on."""


def describe_error(error: Exception) -> str:
    """Return an expected error as one line."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return " ".join(str(error).splitlines())
