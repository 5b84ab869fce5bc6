"""The Episodes page: the list, adding to it, and the queue."""

import sys
from typing import Annotated

from fastapi import APIRouter, Body, Header, Request, Response
from starlette.concurrency import run_in_threadpool

from rhapsody_studio.api.studio.analysing import MAX_LATEST
from rhapsody_studio.server.answers import Json, studio_page
from rhapsody_studio.server.records import episode_record, task_record
from rhapsody_studio.server.routes.shared import TheStudio

router = APIRouter()


@router.get("/")
def episodes_page(studio: TheStudio) -> Response:
    """The page."""
    data = {"folder": studio.root.path.name, "episodes": _episodes(studio), "maxLatest": MAX_LATEST}
    return studio_page("episodes", "Episodes", data)


@router.get("/api/episodes")
def list_episodes(studio: TheStudio) -> Response:
    """Those that have results, newest first."""
    return Json(_episodes(studio))


@router.get("/api/files")
def list_files(studio: TheStudio) -> Response:
    """The episodes in the folder that have no results, and are not in the queue."""
    queued = {task.arguments.get("file") for task in studio.queue.tasks() if task.status != "done"}
    records = [
        {
            "file": studio.root.name_of(files.paths[0]),
            "hasRecording": bool(files.media),
            "hasTranscript": bool(files.transcripts),
        }
        for files in studio.library.unanalysed()
    ]
    return Json([record for record in records if record["file"] not in queued])


@router.post("/api/files")
def add_file(studio: TheStudio, file: Annotated[str, Body(embed=True)]) -> Response:
    """Queue one of those."""
    return Json(task_record(studio, studio.add_file(file)))


@router.post("/api/links")
def add_link(studio: TheStudio, url: Annotated[str, Body()], latest: Annotated[int, Body()] = 1) -> Response:
    """Queue a recording's URL, or a feed's newest episodes."""
    return Json(task_record(studio, studio.add_link(url, latest)))


@router.post("/api/episodes/{key}/analyse")
def analyse_again(studio: TheStudio, key: str) -> Response:
    """Queue an episode that has results."""
    return Json(task_record(studio, studio.analyse_again(key)))


@router.get("/api/uploads/check")
def check_upload(studio: TheStudio, name: str, size: int) -> Response:
    """Whether a file would be taken. A browser shows no answer to an upload until it has sent all of it."""
    studio.uploads.check(name, size)
    return Json({})


# `Uploads` has a limit for each kind of file, and names it in its refusal.
@router.put("/api/uploads/{batch}", max_body_size=sys.maxsize)
async def upload(
    studio: TheStudio, batch: str, name: str, request: Request, content_length: Annotated[int | None, Header()] = None
) -> Response:
    """Add the request's body to a batch, as the file `name`."""
    with studio.uploads.receiving(batch, name, content_length) as receiver:
        async for piece in request.stream():
            await run_in_threadpool(receiver.write, piece)
    return Json({})


@router.post("/api/uploads/{batch}")
def add_upload(studio: TheStudio, batch: str) -> Response:
    """Queue a batch's episodes."""
    tasks, unused = studio.add_upload(batch)
    return Json({"tasks": [task_record(studio, task) for task in tasks], "unused": unused})


@router.delete("/api/uploads/{batch}")
def discard_upload(studio: TheStudio, batch: str) -> Response:
    """Give a batch up."""
    studio.uploads.discard(batch)
    return Json({})


@router.get("/api/tasks")
def list_tasks(studio: TheStudio) -> Response:
    """The queue, oldest first."""
    return Json([task_record(studio, task) for task in studio.queue.tasks()])


@router.get("/api/tasks/{task_id}")
def get_task(studio: TheStudio, task_id: str) -> Response:
    """One task."""
    return Json(task_record(studio, studio.queue.task(task_id)))


@router.delete("/api/tasks/{task_id}")
def cancel_task(studio: TheStudio, task_id: str) -> Response:
    """Stop a task, or remove one that has ended."""
    return Json(task_record(studio, studio.queue.cancel(task_id)))


@router.post("/api/tasks/{task_id}/retry")
def retry_task(studio: TheStudio, task_id: str) -> Response:
    """Queue a task again."""
    return Json(task_record(studio, studio.retry(task_id)))


def _episodes(studio: TheStudio) -> list[dict[str, object]]:
    return [episode_record(studio, key, notes) for key, notes in studio.library.newest_first().items()]
