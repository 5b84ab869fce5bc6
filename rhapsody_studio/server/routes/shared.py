"""What routes are given: the studio, and the episode that their address names."""

from typing import Annotated

from fastapi import Depends, Request

from rhapsody_studio.api.studio.review import Review
from rhapsody_studio.api.studio.studio import Studio


async def _studio(request: Request) -> Studio:
    return request.app.state.studio


TheStudio = Annotated[Studio, Depends(_studio)]


def _review(studio: TheStudio, key: str) -> Review:
    return studio.review(key)


TheReview = Annotated[Review, Depends(_review)]
