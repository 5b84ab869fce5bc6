"""Each word's confidence, as transcripts state it."""

import json
import math

import pytest

from rhapsody_dataset import DOUBTFUL, Episode, Word
from rhapsody_dataset.transcripts import read_transcript
from rhapsody_dataset.transcripts.writing import to_record

SAID = [("Hello", 1, 2, 0.25), ("there", 2, 3, 0.75)]


def listed(text, start, end, confidence, *, scale=1, stated=float):
    """The two words, under these keys."""
    return [{text: word, start: a * scale, end: b * scale, confidence: stated(sure)} for word, a, b, sure in SAID]


def with_alternatives(stated):
    return [
        {"start_time": start, "end_time": end, "alternatives": [{"content": text, "confidence": stated(confidence)}]}
        for text, start, end, confidence in SAID
    ]


DIALECTS = {
    "whisper": {"segments": [{"words": listed("word", "start", "end", "probability")}]},
    "whisper-timestamped": {"segments": [{"confidence": 0.1, "words": listed("text", "start", "end", "confidence")}]},
    "a bare list of words": listed("word", "start", "end", "probability"),
    "assemblyai": {"confidence": 0.1, "words": listed("text", "start", "end", "confidence", scale=1000)},
    "deepgram": {
        "results": {"channels": [{"alternatives": [{"words": listed("word", "start", "end", "confidence")}]}]}
    },
    "google": {"results": [{"alternatives": [{"words": listed("word", "startTime", "endTime", "confidence")}]}]},
    "rev": {"monologues": [{"elements": listed("value", "ts", "end_ts", "confidence")}]},
    "speechmatics": {"results": with_alternatives(float)},
    "aws": {"results": {"items": [*with_alternatives(str), {"alternatives": [{"content": ".", "confidence": "0.0"}]}]}},
    "elevenlabs": {
        "words": [{"type": "word", **word} for word in listed("text", "start", "end", "logprob", stated=math.log)]
    },
    "whisper.cpp": {
        "transcription": [
            {
                "text": f" {text}",
                "offsets": {"from": start * 1000, "to": end * 1000},
                "tokens": [{"text": "[_BEG_]", "p": 0.1}, {"text": f" {text}", "p": confidence}],
            }
            for text, start, end, confidence in SAID
        ]
    },
}


@pytest.fixture
def confidences(tmp_path):
    def confidences(document):
        (tmp_path / "episode.json").write_text(json.dumps(document))
        return [word.confidence for word in read_transcript(tmp_path / "episode.json").words]

    return confidences


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_stated_confidence_is_kept(confidences, dialect):
    assert confidences(DIALECTS[dialect]) == [0.25, 0.75]


def test_our_own_json_keeps_confidences_and_leaves_out_the_unknown(confidences):
    record = to_record(Episode("ep", 3, (Word("Hello", 1, 2, confidence=0.25), Word("there", 2, 3))))
    assert "confidence" not in record["words"][1]
    assert confidences(record) == [0.25, None]


def test_an_aligners_score_is_no_confidence(confidences):
    assert confidences({"segments": [{"words": listed("word", "start", "end", "score")}]}) == [None, None]


def test_a_segments_confidence_is_not_given_to_its_words(confidences):
    assert confidences({"segments": [{"text": "Hello there", "start": 1, "end": 3, "confidence": 0.2}]}) == [None, None]


def test_googles_zero_means_unknown(confidences):
    words = listed("word", "startTime", "endTime", "confidence", stated=lambda _: 0)
    assert confidences({"results": [{"alternatives": [{"words": words}]}]}) == [None, None]


@pytest.mark.parametrize("value", [87, -1, "high", None, [0.5], math.nan, 10**400])
def test_what_is_no_probability_is_unknown_and_the_words_are_still_read(confidences, value):
    assert confidences(listed("word", "start", "end", "confidence", stated=lambda _: value)) == [None, None]


def test_a_word_in_pieces_is_as_sure_as_its_least_sure_piece_of_speech(confidences):
    pieces = [(" A", 0.9), (" well", 0.8), ("-known", 0.4), (" fact", 0.7), (".", 0.1)]
    words = [{"word": text, "start": at, "end": at + 1, "probability": sure} for at, (text, sure) in enumerate(pieces)]
    assert confidences({"segments": [{"words": words}]}) == [0.9, 0.4, 0.7]


@pytest.mark.parametrize(("confidence", "is_doubtful"), [(0, True), (DOUBTFUL, False), (None, False)])
def test_only_a_known_confidence_below_the_bound_is_doubtful(confidence, is_doubtful):
    assert Word("so", 0, 1, confidence=confidence).is_doubtful == is_doubtful
