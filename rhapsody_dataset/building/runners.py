"""Running one stage over many episodes: here, or on a Ray cluster. Workers import this, so it stays light."""

import gc
import multiprocessing
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Any, Protocol

from rhapsody_dataset.errors import RhapsodyError, SetupError, describe_error, first_line

# Below this many episodes, starting workers takes longer than they save.
_MIN_PARALLEL = 16


@dataclass(frozen=True)
class Skipped:
    """An episode that is not in the dataset."""

    name: str
    reason: str
    failed: bool = True
    """False where nothing is wrong with the episode, and it only does not belong."""


class Stage(ABC):
    """Work on one episode. It caches its result, loads its model on first use, and until then can be pickled."""

    @property
    def uses_gpu(self) -> bool:
        return False

    @abstractmethod
    def run(self, item: Any) -> Any: ...

    @abstractmethod
    def name(self, item: Any) -> str: ...

    def is_light(self, item: Any) -> bool:
        """Whether it takes one core, and no model."""
        return False

    def __call__(self, item: Any) -> Any:
        """Return the result, or why there is none. Only a fault that no episode could get past is raised."""
        try:
            return self.run(item)
        except SetupError:
            raise
        except (RhapsodyError, OSError) as error:
            return Skipped(self.name(item), describe_error(error))
        except Exception as error:  # one episode in thousands must not end a build of days
            return Skipped(self.name(item), f"{type(error).__name__}: {first_line(error)}")


class Runner(Protocol):
    def map(self, stage: Stage, items: Sequence[Any]) -> Iterator[Any]:
        """Yield each item's outcome, in order."""
        ...


@dataclass(frozen=True)
class LocalRunner:
    jobs: int = 1

    def map(self, stage: Stage, items: Sequence[Any]) -> Iterator[Any]:
        light = [item for item in items if stage.is_light(item)]
        if self.jobs < 2 or len(light) < _MIN_PARALLEL:
            yield from map(stage, items)
            return
        # The rest stay in this process: a model takes every core as it is.
        pool = ProcessPoolExecutor(self.jobs, multiprocessing.get_context("spawn"), _start_worker, (stage,))
        try:
            done = pool.map(_work, light)
            yield from (next(done) if stage.is_light(item) else stage(item) for item in items)
        except BrokenProcessPool:
            raise RhapsodyError("A worker was killed, perhaps for want of memory. Run again to go on.") from None
        finally:
            pool.shutdown(cancel_futures=True)


_stage: Stage


def _start_worker(stage: Stage) -> None:
    def leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    global _stage
    _stage = stage
    gc.set_threshold(10**5)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _work(item: Any) -> Any:
    return _stage(item)


def runner_for(ray_address: str | None, jobs: int = 1) -> Runner:
    if ray_address is None:
        return LocalRunner(jobs)
    from rhapsody_dataset.building.ray_runner import RayRunner

    return RayRunner(ray_address)
