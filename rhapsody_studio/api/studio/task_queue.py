"""The studio's long work, in order. It is stored, so that what was waiting or running goes on after a restart."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.errors import cause_of
from rhapsody_dataset.utils.formats import check_format
from rhapsody_dataset.utils.validation import validated
from rhapsody_studio.api.studio.root import NotFoundError, Root
from rhapsody_studio.api.studio.tasks import Kind, Task
from rhapsody_studio.api.studio.worker import Worker

logger = logging.getLogger(__name__)

_FORMAT = 1
# Each lane runs one task at a time, so that an export never waits for an hour's transcription. In a lane, the kinds
# that are listed first go first.
_LANES: tuple[tuple[Kind, ...], ...] = (("link", "index", "episode"), ("export",), ("playable", "framing"))
_MAX_FINISHED = 50
# About how much of a recording's work is left once it has words.
_CLOSING_SHARE = 0.45


@dataclass
class _Stored:
    format: int = _FORMAT
    pace: float = 0.035
    """Seconds that this machine takes for each of an episode's `work`."""
    tasks: list[Task] = field(default_factory=list)


_STORED = TypeAdapter(_Stored)


class TaskQueue:
    """Runs tasks from `start` until `close`. One that fails keeps its cause, and the rest go on.

    Args:
        root: The studio's folder.
        perform: Does a task in a worker, and returns the tasks that follow from it.
    """

    def __init__(self, root: Root, perform: Callable[[Task, Worker], Sequence[Task]]) -> None:
        self._root, self._perform = root, perform
        self._path = root.state / "queue.json"
        stored = self._read()
        self._tasks, self._pace = stored.tasks, stored.pace
        for task in self._tasks:
            task.status = "waiting" if task.is_open else task.status
        self._changed = threading.Condition()
        self._is_closed = False
        self._workers = [Worker(root.path) for _ in _LANES]
        self._threads = [
            threading.Thread(target=self._run_lane, args=lane, daemon=True)
            for lane in zip(_LANES, self._workers, strict=True)
        ]

    def start(self) -> None:
        """Begin with what was left last time."""
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        """End all work. What was running will start again."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for worker, thread in zip(self._workers, self._threads, strict=True):
            worker.close()
            thread.join()

    def tasks(self) -> list[Task]:
        """Return them all, oldest first."""
        with self._changed:
            return list(self._tasks)

    def task(self, task_id: str) -> Task:
        """Return the one with an id."""
        task = next((task for task in self.tasks() if task.id == task_id), None)
        if task is None:
            raise NotFoundError("That task is no longer in the queue.")
        return task

    def expected_seconds(self, task: Task) -> float | None:
        """Return how long a task has left to run, not counting its wait, or None if nothing tells."""
        return task.work * self._pace or None if task.status == "waiting" else task.seconds_left

    def add(self, task: Task) -> Task:
        """Queue a task and return it, or else return one that is about to do the same."""
        with self._changed:
            same = [each for each in self._tasks if (each.kind, each.arguments) == (task.kind, task.arguments)]
            # An index that is being made may have listed its episodes already.
            serving = ("waiting",) if task.kind == "index" else ("waiting", "running")
            twins = [each for each in same if each.status in serving and not each.is_stopping]
            # An episode's files are those of its last export, so one that another follows does not serve.
            alike = [
                each for each in self._tasks if each.is_open and (each.kind, each.episode) == (task.kind, task.episode)
            ]
            if twin := next((each for each in twins if task.kind != "export" or each is alike[-1]), None):
                return twin
            self._tasks = [each for each in self._tasks if each.is_open or each not in same] + [task]
            self._store()
            return task

    def cancel(self, task_id: str) -> Task:
        """Stop a task. A running one counts as cancelled once its processes have ended. A finished one is removed."""
        with self._changed:
            task = self.task(task_id)
            if task.status == "running":
                task.is_stopping = True
            elif task.status == "waiting":
                task.status = "cancelled"
            else:
                self._tasks.remove(task)
            self._store()
            return task

    def retry(self, task_id: str, renewed: Task | None = None) -> Task:
        """Queue a task again, or else the `renewed` one in its place."""
        with self._changed:
            task = self.task(task_id)
            if not task.is_open:
                self._tasks.remove(task)
            return self.add(renewed or Task(task.kind, task.title, task.arguments, task.episode, task.work))

    def _run_lane(self, kinds: Sequence[Kind], worker: Worker) -> None:
        while task := self._take(kinds):
            began = time.monotonic()
            try:
                for following in self._perform(task, worker):
                    self.add(following)
            except CancelledError:
                task.status = "cancelled" if task.is_stopping else "waiting"
            except (RhapsodyError, OSError) as error:
                task.error, task.status = self._root.describe(error), "failed"
            except Exception as error:  # the lane must go on
                logger.exception("%s failed.", task.title)
                task.error, task.status = cause_of(error), "failed"
            else:
                # Only a file's work is known, and only one that was transcribed shows the machine's pace.
                if task.has_transcribed and task.work and "file" in task.arguments:
                    self._pace = (self._pace + (time.monotonic() - began) / task.work) / 2
                task.status = "done"
            with self._changed, suppress(RhapsodyError, OSError):  # on a full disk, which the task has reported
                self._store()

    def _take(self, kinds: Sequence[Kind]) -> Task | None:
        with self._changed:
            while not self._is_closed:
                waiting = [task for task in self._tasks if task.status == "waiting" and task.kind in kinds]
                if waiting:
                    task = min(waiting, key=lambda task: kinds.index(task.kind))
                    task.start(task.work * self._pace, _CLOSING_SHARE * task.work * self._pace)
                    return task
                self._changed.wait()
            return None

    def _store(self) -> None:
        forgotten = [task for task in self._tasks if task.status in ("done", "cancelled")][:-_MAX_FINISHED]
        self._tasks = [task for task in self._tasks if task not in forgotten]
        self._changed.notify_all()
        lasting = [task for task in self._tasks if (task.is_open and not task.is_stopping) or task.status == "failed"]
        cache.store(self._path, _STORED.dump_python(_Stored(pace=self._pace, tasks=lasting)))

    def _read(self) -> _Stored:
        values = cache.load(self._root.inside(self._path))
        if isinstance(values, dict):
            check_format(self._path, values.get("format"), _FORMAT)
        return _Stored() if values is None else validated(_STORED, values, self._path)
