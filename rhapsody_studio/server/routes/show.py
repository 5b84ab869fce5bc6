"""The Show page: names, the glossary and the style."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Response

from rhapsody_studio.api.studio.previews import style_preview
from rhapsody_studio.api.studio.show_settings import ShowState, style_choices
from rhapsody_studio.rendering import SHAPES
from rhapsody_studio.server.answers import Json, studio_page
from rhapsody_studio.server.routes.shared import TheStudio
from rhapsody_studio.show.settings_editing import ShowValues

router = APIRouter()

_Values = Annotated[ShowValues, Body(embed=True)]


@router.get("/show")
def show_page(studio: TheStudio, file: str | None = None) -> Response:
    """The page, for one of the folder's settings files."""
    data = {
        "state": _record(studio, studio.show.state(studio.show.path(file))),
        "files": list(map(studio.root.name_of, studio.library.settings_files())),
        "choices": style_choices(),
        "shapes": list(SHAPES),
    }
    return studio_page("show", "Show", data)


@router.get("/api/show")
def get_show(studio: TheStudio, file: str | None = None) -> Response:
    """The settings as they stand."""
    return Json(_record(studio, studio.show.state(studio.show.path(file))))


@router.put("/api/show")
def save_show(
    studio: TheStudio, revision: Annotated[str, Body()], values: _Values, file: str | None = None
) -> Response:
    """Change the settings of a revision."""
    return Json(_record(studio, studio.show.save(studio.show.path(file), revision, values)))


@router.post("/api/show/preview")
def preview(studio: TheStudio, values: _Values, shape: Annotated[str, Body()], file: str | None = None) -> Response:
    """A frame of a video, in a style that need not have been saved."""
    path = studio.show.path(file)
    style = studio.show.draft(path, values).style
    return Response(style_preview(studio.library, path, style, shape), media_type="image/jpeg")


@router.post("/api/show/artwork/{batch}")
def add_artwork(studio: TheStudio, batch: str, file: str | None = None) -> Response:
    """Keep an uploaded image or font beside the settings, and give the name by which they can use it."""
    folder = studio.show.path(file).parent
    return Json({"name": studio.uploads.place_artwork(batch, folder / "artwork").relative_to(folder).as_posix()})


def _record(studio: TheStudio, state: ShowState) -> dict[str, Any]:
    return {"file": studio.root.name_of(state.path), "revision": state.revision, "values": state.values.model_dump()}
