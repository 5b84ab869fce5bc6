import shutil

import pytest

from tests.helpers import tone
from tests.studio.serving import serving, write_talk


@pytest.fixture(scope="session")
def made_up_show(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made-up") / "show"
    folder.mkdir()
    write_talk(tone(folder / "talk.wav", 20, rate=8000), folder / "talk.highlights")
    return folder


@pytest.fixture
def show(made_up_show, tmp_path):
    """A folder with talk.wav and its results, which have clips from 2 to 6 s and from 10 to 14 s."""
    return shutil.copytree(made_up_show, tmp_path / "show")


@pytest.fixture
def studio(show):
    with serving(show) as served:
        yield served


@pytest.fixture
def empty_studio(tmp_path):
    (tmp_path / "empty").mkdir()
    with serving(tmp_path / "empty", max_upload_mb=1) as served:
        yield served
