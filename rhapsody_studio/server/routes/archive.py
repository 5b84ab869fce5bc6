"""The Archive page: searching every episode, and making a clip of a hit."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Response
from fastapi.responses import RedirectResponse

from rhapsody_studio.api.studio.searching import Found
from rhapsody_studio.server.answers import Json, studio_page
from rhapsody_studio.server.records import api_url, media_url, task_record
from rhapsody_studio.server.routes.shared import TheReview, TheStudio

router = APIRouter()

_LINES_BEFORE, _LINES_AFTER = 1, 2


@router.get("/archive")
def archive_page() -> Response:
    """The page."""
    return studio_page("archive", "Archive", {})


@router.post("/api/archive/update")
def update(studio: TheStudio) -> Response:
    """Queue the indexing of whatever has changed, and say how many episodes a search covers meanwhile."""
    task = studio.update_search()
    return Json({"episodes": studio.search.episode_count(), "task": task and task_record(studio, task)})


@router.get("/api/archive/search")
def search(studio: TheStudio, q: str) -> Response:
    """The passages that answer a query, best first."""
    return Json(list(map(_hit_record, studio.search.search(q))))


@router.get("/api/episodes/{key}/listen")
def listen(review: TheReview) -> Response:
    """Lead to whatever plays best of an episode. Finding that out takes too long to do for every hit."""
    review.recording()
    return RedirectResponse(media_url(review) or "", 307)


@router.post("/api/episodes/{key}/clips")
def make_clip(studio: TheStudio, review: TheReview, seconds: Annotated[float, Body(embed=True, ge=0)]) -> Response:
    """Add the best clip that holds a moment to the episode's edits, and give the address that shows it."""
    return Json({"url": f"/episodes/{review.key}#clip={studio.add_clip_around(review.key, seconds)}"})


def _hit_record(found: Found) -> dict[str, Any]:
    at = found.hit.sentences.index(found.hit.match)
    lines = found.hit.sentences[max(at - _LINES_BEFORE, 0) : at + _LINES_AFTER + 1]
    return {
        "key": found.key,
        "title": found.title,
        "match": found.hit.match._asdict(),
        "lines": [
            {
                **line._asdict(),
                "speaker": found.names.get(line.speaker or "", line.speaker),
                "isMatch": line == found.hit.match,
            }
            for line in lines
        ],
        "media": f"{api_url(found.key)}/listen" if found.has_recording else None,
    }
