"""Splicing written text into a labelled passage must keep every label on its own words."""

from pathlib import Path

import numpy as np
import pytest

from rhapsody_model.models.modeling_passage import IGNORED
from rhapsody_studio.text.sentence_network import HEADS

OFFSET = 100


@pytest.fixture
def spliced_targets(monkeypatch):
    """Splice texts before the second of three sentences, and return the words and each head's targets."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "training")
    from fit_thoughts import targets_of
    from spliced_adverts import LabelledPassage, spliced

    from corpora import Document

    def splice(*texts):
        label = {"bounds": [100, 102, 104, 106], "open": [1, 0.5, 0], "close": [0, 1, 0], "quote": [0, 0, 1]}
        label |= {"best": [[100, 104]], "grade": 2, "advert": [], "house": []}
        passage = LabelledPassage(Document("", "", "", "Bees dance. Wasps sting. Ants march.".split()), label, OFFSET)
        for text, is_advert in texts:
            passage = spliced(passage, 1, text.split(), is_advert=is_advert)
        targets = targets_of(passage.label, np.array(passage.label["bounds"]))
        return " ".join(passage.part.words), dict(zip(HEADS, targets.T.tolist(), strict=True))

    return splice


def test_labels_follow_their_sentences_past_an_advert_and_written_talk(spliced_targets):
    words, targets = spliced_targets(("Buy socks now.", True), ("Moths fly.", False))
    assert words == "Bees dance. Moths fly. Buy socks now. Wasps sting. Ants march."
    assert targets["advert"] == [0, 0, 1, 0, 0]
    assert targets["opening"] == [1, IGNORED, IGNORED, 0.5, 0]
    assert targets["closing"] == [0, IGNORED, IGNORED, 1, IGNORED]
    assert targets["quotable"] == [0, IGNORED, IGNORED, 0, 1]
    assert targets["postable"] == [1, IGNORED, IGNORED, 1, 0]
