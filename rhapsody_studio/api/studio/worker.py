"""A process that does long work, so that pages answer meanwhile, and the work can be ended at any moment.

It reads pickled calls from its input, and writes pickled messages to its output. Both are pipes to the studio alone.
"""

import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

import psutil

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.utils.errors import cause_of, describe_error
from rhapsody_dataset.utils.processes import child
from rhapsody_dataset.utils.terminal import watch_progress

# Its models take a few seconds to load, and hundreds of megabytes to keep.
_IDLE_S = 300.0
# For deleting its drafts, before it is killed.
_GRACE_S = 2.0
_CANCEL_CHECK_S = 0.1

_Result = TypeVar("_Result")


class Listener:
    """Hears how a call is going. This one ignores it all."""

    def on_progress(self, label: str, fraction: float | None) -> None:
        """A progress bar has moved. Its label is "" once it has ended."""

    def on_warning(self, message: str) -> None:
        """A warning was logged."""

    def is_cancelled(self) -> bool:
        """Whether to end the call."""
        return False


class Worker:
    """Runs one call at a time. The process starts when it is needed, and ends when it has been idle for long.

    Args:
        folder: The process's current folder. Nothing is imported from it.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._cleanup = ExitStack()
        self._messages: queue.SimpleQueue[tuple[Any, ...] | None] = queue.SimpleQueue()
        self._idle: threading.Timer | None = None
        self._is_closed = False

    def call(self, function: Callable[..., _Result], *arguments: object, listener: Listener | None = None) -> _Result:
        """Return what a function of a module's top level returns in the process.

        Raises:
            RhapsodyError: With one line, whatever went wrong there.
            CancelledError: Once the process and all that it started have ended.
        """
        with self._lock:
            if self._idle:
                self._idle.cancel()
            try:
                return self._call(function, arguments, listener or Listener())
            finally:
                self._idle = threading.Timer(_IDLE_S, self._rest)
                self._idle.daemon = True
                self._idle.start()

    def close(self) -> None:
        """Cancel any call, and end the process."""
        self._is_closed = True
        self._rest()

    def _rest(self) -> None:
        with self._lock:
            if self._idle:
                self._idle.cancel()
            self._end()

    def _call(self, function: Callable[..., _Result], arguments: tuple[object, ...], listener: Listener) -> _Result:
        if self._is_closed:
            raise CancelledError
        if self._process is None or self._process.poll() is not None:
            self._start()
        assert self._process and self._process.stdin
        with suppress(BrokenPipeError):  # its end is reported below
            self._process.stdin.write(pickle.dumps((function, arguments)))
            self._process.stdin.flush()
        while not (self._is_closed or listener.is_cancelled()):
            with suppress(queue.Empty):
                match self._messages.get(timeout=_CANCEL_CHECK_S):
                    case ("progress", label, fraction):
                        listener.on_progress(label, fraction)
                    case ("warning", message):
                        listener.on_warning(message)
                    case ("returned", result):
                        return result
                    case ("raised", message):
                        raise RhapsodyError(message)
                    case None:
                        self._end()
                        raise RhapsodyError("The work ended all at once, as it does when memory runs out. Try again.")
        self._end()
        raise CancelledError

    def _start(self) -> None:
        self._end()
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve_calls; serve_calls()"]
        # In a session of its own, it does not get the terminal's Ctrl-C, which would look like a failure.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = self._cleanup.enter_context(child(command, cwd=self._folder, start_new_session=True, **pipes))
        self._messages = queue.SimpleQueue()
        threading.Thread(target=_read_all, args=(self._process.stdout, self._messages), daemon=True).start()

    def _end(self) -> None:
        process, self._process = self._process, None
        if process and process.poll() is None:
            descendants = _descendants(process.pid)
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_S)
            _kill(descendants + (_descendants(process.pid) if process.poll() is None else []))
        with suppress(BrokenPipeError):
            self._cleanup.close()


def _read_all(pipe: IO[bytes], messages: queue.SimpleQueue[Any]) -> None:
    """Queue all that comes through a pipe, and then None."""
    try:
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            while True:
                messages.put(pickle.load(pipe))
    finally:
        messages.put(None)


def _descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


class _Sender(logging.Handler):
    """The process's end of the pipe. As a handler, it sends warnings."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library may print

    def send(self, *message: object) -> None:
        data = pickle.dumps(message)
        assert self.lock
        with self.lock:
            self._pipe.write(data)
            self._pipe.flush()

    def emit(self, record: logging.LogRecord) -> None:
        self.send("warning", record.getMessage())


def serve_calls() -> None:
    """Be the process: answer calls until it is terminated, or the studio is gone."""
    sender = _Sender()
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def read_calls() -> None:
        _read_all(os.fdopen(os.dup(sys.stdin.fileno()), "rb"), calls)
        _kill(_descendants(os.getpid()))  # the studio was killed, and can no longer end them
        os._exit(1)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=read_calls, daemon=True).start()
    for package in ("rhapsody_dataset", "rhapsody_model", "rhapsody_studio"):
        logging.getLogger(package).addHandler(sender)
    watch_progress(lambda label, fraction: sender.send("progress", label, fraction))
    while call := calls.get():
        function, arguments = call
        try:
            sender.send("returned", function(*arguments))
        except (RhapsodyError, OSError) as error:
            sender.send("raised", describe_error(error))
        except Exception as error:
            traceback.print_exc()
            sender.send("raised", f"Rhapsody has a fault here, and its terminal shows where: {cause_of(error)}")
