import logging

import httpx2
import pytest

from tests.helpers import tone
from tests.studio.serving import serving, write_talk


@pytest.mark.slow
def test_stopping_while_a_page_holds_the_recording_open_logs_nothing(tmp_path, caplog):
    recording = tone(tmp_path / "talk.wav", 250, rate=96000)  # 48 MB: more than the sockets' buffers hold
    write_talk(recording, tmp_path / "talk.highlights")
    with (
        serving(tmp_path) as studio,
        httpx2.Client(headers=studio.client.headers, trust_env=False, timeout=None) as page,
        page.stream("GET", f"{studio.url}{studio.api()}/media", headers={"Range": "bytes=0-"}) as response,
    ):
        assert response.status_code == 206
        caplog.clear()
        studio.stop()
    assert [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING] == []
