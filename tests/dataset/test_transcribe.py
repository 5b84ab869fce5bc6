"""These run the real Whisper model on the example's speech."""

import difflib
import json
import math
import os
import re
from collections import Counter
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from rhapsody_dataset import RhapsodyError, audio
from rhapsody_dataset.speech import transcribe
from rhapsody_dataset.speech.choice import ENGLISH_MODEL, MULTILINGUAL_MODEL, Asr
from rhapsody_dataset.speech.transcribe import Transcriber
from rhapsody_dataset.speech.vad import speech_chunks
from rhapsody_dataset.speech.whisper import Recognizer
from rhapsody_dataset.utils import cache
from rhapsody_dataset.words import normalize_word
from tests.helpers import EXAMPLE, SCRIPT, ffmpeg

pytestmark = [pytest.mark.slow, pytest.mark.network]


def letters(text):
    return re.sub(r"[^a-z ]", "", text.lower().replace("\n", " ")).split()


def test_the_example_is_heard_as_it_was_written():
    transcript = Transcriber().transcribe(EXAMPLE)
    script = letters(re.sub(r"(?m)^\w+:", "", SCRIPT.read_text(encoding="utf-8")))
    heard = letters(" ".join(word.text for word in transcript.words))
    assert difflib.SequenceMatcher(None, script, heard, autojunk=False).ratio() > 0.93
    assert transcript.language == "en"
    assert all(a.start <= a.end <= b.start + 0.05 for a, b in pairwise(transcript.words))
    assert transcript.duration - 3 < transcript.words[-1].end <= transcript.duration


def test_each_word_has_a_confidence_and_few_of_a_clear_voices_are_doubtful():
    words = Transcriber().transcribe(EXAMPLE).words
    assert all(0 <= word.confidence <= 1 for word in words)
    assert 0 < sum(word.is_doubtful for word in words) < 0.1 * len(words)


@pytest.mark.parametrize(("language", "model"), [(None, ENGLISH_MODEL), ("de", MULTILINGUAL_MODEL)])
def test_english_has_a_model_of_its_own(tmp_path, language, model):
    ffmpeg("-t", 3.2, "-i", EXAMPLE, tmp_path / "a.wav")
    assert Transcriber(Asr(language=language)).transcribe(tmp_path / "a.wav").recognizer == model


def test_an_unknown_language_is_refused(tmp_path):
    ffmpeg("-t", 3, "-i", EXAMPLE, tmp_path / "a.wav")
    with pytest.raises(RhapsodyError, match="knows no language 'xx'"):
        Transcriber(Asr(language="xx")).transcribe(tmp_path / "a.wav")


@pytest.mark.parametrize(("english_chunks", "language"), [(3, "de"), (5, "en")])
def test_an_opening_in_another_language_is_outvoted(monkeypatch, english_chunks, language):
    monkeypatch.setattr(Recognizer, "_language_votes", lambda self, chunk: Counter({chunk: 30}))
    chunks = ["en"] * english_chunks + ["de"] * (8 - english_chunks)
    assert Recognizer(MULTILINGUAL_MODEL, workers=1).language_of(chunks) == language


def test_progress_is_told_chunk_by_chunk():
    chunk = next(speech_chunks([next(audio.stream(EXAMPLE))]))
    shares = []
    Recognizer(ENGLISH_MODEL, workers=1).words([chunk, chunk], "en", shares.append)
    assert shares == [0.25] * 4


def test_the_vocabulary_tells_names_from_common_words():
    recognizer = Recognizer(ENGLISH_MODEL, workers=1)
    words = ["They", "Essentially", "Virginia", "Monday", "Tolinski"]
    assert list(filter(recognizer.is_common, words)) == ["They", "Essentially"]


def test_a_glossary_of_names_that_nobody_says_changes_nothing(tmp_path):
    ffmpeg("-t", 12, "-i", EXAMPLE, tmp_path / "a.wav")
    plain, primed = (Transcriber(Asr(language="en"), names=names) for names in ([], ["NAVSEA", "Wes Bos"]))
    assert primed.transcribe(tmp_path / "a.wav") == plain.transcribe(tmp_path / "a.wav")


def test_words_keep_their_times_across_a_long_silence(tmp_path):
    ffmpeg(
        "-t", 3.5, "-i", EXAMPLE, "-filter_complex", "asplit[a][b];[b]adelay=60000[c];[a][c]amix", tmp_path / "gap.wav"
    )
    starts = [
        word.start for word in Transcriber().transcribe(tmp_path / "gap.wav").words if "welcome" in word.text.lower()
    ]
    assert starts[1] - starts[0] == pytest.approx(60, abs=0.2)


@pytest.mark.parametrize(
    "sound", ["anullsrc=d=40", "anoisesrc=d=40:a=0.1", "aevalsrc='sin(2*PI*t*220*(1+floor(mod(t*2,4))/4))/3':d=40"]
)
def test_no_words_are_invented(tmp_path, sound):
    ffmpeg("-f", "lavfi", "-i", sound, tmp_path / "sound.wav")
    with pytest.raises(RhapsodyError, match="has no speech"):
        Transcriber().transcribe(tmp_path / "sound.wav")


def test_word_times_agree_with_a_forced_alignment(shared_data):
    stored = (shared_data / "audio" / "reference" / "weekly_address.word_times.json").read_text(encoding="utf-8")
    reference = [word for word in json.loads(stored)["words"] if word["alignedWord"] != "sp"]
    heard = Transcriber().transcribe(shared_data / "audio" / "weekly_address.opus").words
    said = [normalize_word(word["word"]) for word in reference]
    matcher = difflib.SequenceMatcher(None, said, [normalize_word(word.text) for word in heard], autojunk=False)
    pairs = [(reference[a + n], heard[b + n]) for a, b, size in matcher.get_matching_blocks() for n in range(size)]
    errors = np.abs([(word.start - true["start"], word.end - true["end"]) for true, word in pairs])
    assert len(pairs) > 0.93 * len(reference)
    assert np.median(errors, axis=0).max() < 0.07
    assert (errors < 0.2).mean(axis=0).min() > 0.9


@pytest.fixture
def batches(monkeypatch):
    """Recognizes a chunk at a time, and lists where each ended. Set `limit` to interrupt after so many."""
    monkeypatch.setattr(transcribe, "_BATCH", 1)
    monkeypatch.setattr(transcribe, "cores", lambda: 1)
    real, seen = Recognizer.words, SimpleNamespace(ends=[], limit=math.inf)

    def counted(self, chunks, *rest):
        if len(seen.ends) >= seen.limit:
            raise KeyboardInterrupt
        seen.ends.append(chunks[0].end)
        return real(self, chunks, *rest)

    monkeypatch.setattr(Recognizer, "words", counted)
    return seen


def interrupted(path, batches):
    """Return the cache's folder for a recording whose transcription stopped after one batch."""
    batches.limit = 1
    with pytest.raises(KeyboardInterrupt):
        Transcriber().transcribe(path)
    batches.limit = math.inf
    return cache.cache_path("transcripts", cache.content_hash(path), Transcriber().settings)


def test_an_interrupted_run_resumes(tmp_path, batches):
    ffmpeg("-t", 40, "-i", EXAMPLE, tmp_path / "a.wav")
    interrupted(tmp_path / "a.wav", batches)
    words = Transcriber().transcribe(tmp_path / "a.wav").words
    assert len(batches.ends) == len(set(batches.ends)) == 2
    assert words[0].start < 2
    assert max(b.start - a.end for a, b in pairwise(words)) < 3


def test_truncated_parts_are_made_again(tmp_path, batches):
    ffmpeg("-t", 41, "-i", EXAMPLE, tmp_path / "a.wav")
    for part in interrupted(tmp_path / "a.wav", batches).iterdir():
        part.write_bytes(part.read_bytes()[:-2])
    transcript = Transcriber().transcribe(tmp_path / "a.wav")
    assert len(batches.ends) == 3
    assert transcript.words[0].start < 2


def test_a_finished_transcript_is_found_by_content(tmp_path, batches):
    ffmpeg("-t", 3, "-i", EXAMPLE, tmp_path / "a.wav")
    first = Transcriber().transcribe(tmp_path / "a.wav")
    assert Transcriber().transcribe((tmp_path / "a.wav").rename(tmp_path / "b.wav")) == first
    assert len(batches.ends) == 1


def test_a_truncated_transcript_is_made_again(tmp_path):
    ffmpeg("-t", 4, "-i", EXAMPLE, tmp_path / "a.wav")
    first = Transcriber().transcribe(tmp_path / "a.wav")
    entry = cache.cache_path("transcripts", cache.content_hash(tmp_path / "a.wav"), Transcriber().settings)
    os.truncate(entry.with_suffix(".json"), 50)
    assert Transcriber().transcribe(tmp_path / "a.wav") == first
