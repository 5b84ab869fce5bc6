"""An episode's review page: its edits, its previews, its exports and its media."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Body, Response
from fastapi.responses import FileResponse

from rhapsody_studio.api.studio import playing, previews
from rhapsody_studio.api.studio.editing import Editor
from rhapsody_studio.api.studio.edits import others
from rhapsody_studio.api.studio.exporting import export_task, written_file
from rhapsody_studio.api.studio.root import NotFoundError
from rhapsody_studio.clips.selection_file import clip_record, to_record
from rhapsody_studio.rendering.pages import review_page
from rhapsody_studio.server.answers import Json, html
from rhapsody_studio.server.records import media_url, review_record, state_record, task_record
from rhapsody_studio.server.routes.shared import TheReview, TheStudio

router = APIRouter()

_API = "/api/episodes/{key}"
_Text = Annotated[str, Body(embed=True)]
_Record = Annotated[dict[str, Any], Body(embed=True)]


@router.get("/episodes/{key}")
def open_episode(review: TheReview) -> Response:
    """The page, which is the offline report's, with the studio behind it."""
    studio = review_record(review)
    selection = replace(review.selection, runners_up=others(review.selection, studio["state"]["edits"]["clips"]))
    record = to_record(selection, selection.source.name, "")
    return html(review_page(selection, record, studio=studio))


@router.get(f"{_API}/edits")
def get_edits(review: TheReview) -> Response:
    """The edits in force."""
    return Json(state_record(review, Editor(review).state()))


@router.put(f"{_API}/edits")
def save_edits(
    review: TheReview, revision: _Text, edits: _Record, group: Annotated[str | None, Body()] = None
) -> Response:
    """Replace the edits of a revision."""
    return Json(state_record(review, Editor(review).save(revision, edits, group or "")))


@router.post(f"{_API}/undo")
def undo(review: TheReview, revision: _Text) -> Response:
    """Go back a step."""
    return Json(state_record(review, Editor(review).undo(revision)))


@router.post(f"{_API}/redo")
def redo(review: TheReview, revision: _Text) -> Response:
    """Go forward a step."""
    return Json(state_record(review, Editor(review).redo(revision)))


@router.post(f"{_API}/export")
def export(
    studio: TheStudio,
    review: TheReview,
    revision: _Text,
    clips: Annotated[list[str] | None, Body()] = None,
    shapes: Annotated[list[str] | None, Body()] = None,
) -> Response:
    """Queue the rendering of a revision's clips, or of some."""
    return Json(task_record(studio, studio.queue.add(export_task(review, revision, clips, shapes or []))))


@router.get(f"{_API}/tasks")
def list_exports(studio: TheStudio, key: str) -> Response:
    """The episode's exports that are under way, and its last if that failed."""
    exports = [task for task in studio.queue.tasks() if task.kind == "export" and task.episode == key]
    shown = [task for task in exports if task.is_open or (task is exports[-1] and task.status == "failed")]
    return Json([task_record(studio, task) for task in shown])


@router.post(f"{_API}/topic")
def find_on_topic(studio: TheStudio, review: TheReview, topic: _Text) -> Response:
    """The best passages about a subject."""
    return Json({"clips": list(map(clip_record, studio.clips_on_topic(review.key, topic)))})


@router.post(f"{_API}/tighten")
def tighten(studio: TheStudio, review: TheReview, clip: _Record) -> Response:
    """A clip with its fillers and long pauses cut out. Its `cuts` go with its new `words`."""
    return Json(clip_record(studio.tightened(review.key, clip)))


@router.post(f"{_API}/framing")
def plan(review: TheReview, clip: _Record, shape: _Text) -> Response:
    """What to draw for a clip's video."""
    return Json(previews.plan_of(review, clip, shape))


@router.get(f"{_API}/style/{{name}}")
def style_file(review: TheReview, name: str) -> Response:
    """The show's font, logo or cover."""
    content, media_type = previews.style_file(review, name)
    return Response(content, media_type=media_type)


@router.post(f"{_API}/glossary")
def add_to_glossary(studio: TheStudio, review: TheReview, name: _Text, heard: _Text = "") -> Response:
    """Add a name to the show's glossary."""
    studio.show.add_to_glossary(review, name, heard)
    return Json({})


@router.get(f"{_API}/media")
def recording(review: TheReview) -> Response:
    """The recording, or any range of it."""
    return FileResponse(review.recording(), media_type=playing.playability_of(review).media_type)


@router.get(f"{_API}/playable")
def playable_copy(review: TheReview) -> Response:
    """Its playable copy, or any range of it."""
    if (path := playing.copy_of(review)) is None:
        raise NotFoundError("The episode has no playable copy yet.")
    return FileResponse(path, media_type="video/mp4")


@router.post(f"{_API}/playable")
def make_playable(studio: TheStudio, review: TheReview) -> Response:
    """The playable copy's address, or else the task that makes it."""
    if playing.copy_of(review) and (url := media_url(review)):
        return Json({"url": url})
    return Json(task_record(studio, studio.queue.add(playing.copy_task(review))))


@router.get(f"{_API}/files/{{name:path}}")
def written(review: TheReview, name: str) -> Response:
    """A clip's file, or another that was written for the episode."""
    path, media_type = written_file(review, name)
    return FileResponse(path, media_type=media_type, filename=path.name, content_disposition_type="inline")
