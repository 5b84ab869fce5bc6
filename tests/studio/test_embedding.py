import numpy as np
import pytest

from rhapsody_model.models.sentence_encoder import SentenceEncoder
from rhapsody_studio.text.embedding import embed, embedding_meanwhile
from tests.helpers import PLAIN


@pytest.mark.network
def test_texts_that_were_embedded_meanwhile_are_not_embedded_again_among_others(monkeypatch):
    first, second, third = (f"{text} Really." for text in PLAIN[:3])
    expected = embed([first, second, third])
    with embedding_meanwhile([first, third]):
        pass
    asked, encode = [], SentenceEncoder.encode
    monkeypatch.setattr(SentenceEncoder, "encode", lambda self, texts: asked.extend(texts) or encode(self, texts))
    assert np.array_equal(embed([third, second, first, second]), expected[[2, 1, 0, 1]])
    assert asked == [second]
