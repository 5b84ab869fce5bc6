"""Hearing clips again. A script stands in for the model, but in the last test."""

from dataclasses import replace

import pytest

from rhapsody_dataset import Episode, Transcriber
from rhapsody_dataset.speech import whisper
from rhapsody_dataset.speech.choice import ENGLISH_MODEL
from rhapsody_dataset.utils.errors import SetupError
from rhapsody_studio.clips.second_hearing import heard_again
from rhapsody_studio.clips.selection import Clip, Selection
from tests.helpers import EXAMPLE, ffmpeg, tone, words_of

SAID = "They sell loaves at the market. We bake sourdough with West Boss. They sell loaves at the market."
MISHEARD = {"loaves": "loans", "sourdough": "sorrow", "West": "Best"}


def misheard(words):
    return tuple(
        word._replace(text=MISHEARD.get(word.text, word.text), confidence=0.3 if word.text in MISHEARD else 0.95)
        for word in words
    )


def selection_of(media, words, clip_words=None, recognizer=ENGLISH_MODEL):
    episode = Episode("ep", words[-1].end + 1, words, str(media), media=media, recognizer=recognizer)
    own = clip_words or words
    return Selection(episode, [], [Clip(own[0].start, own[-1].end, 0.5, "Bread", own)], media)


@pytest.fixture
def model(monkeypatch, tmp_path):
    """Hears its `words` without a fault. It lists the `chunks` that it was given, and counts its `open` copies."""

    class Scripted:
        words, chunks, open = words_of(SAID, 1), [], 0

        def __init__(self, *_, **__):
            Scripted.open += 1

        def close(self):
            Scripted.open -= 1

        def words_by_chunk(self, chunks, language, advance):
            self.chunks.extend(chunks)
            frames = [set(chunk.frame_numbers) for chunk in chunks]
            sure = [word._replace(confidence=0.9) for word in self.words]
            return [[word for word in sure if int((word.start + word.end) / 0.064) in held] for held in frames]

    monkeypatch.setattr(whisper, "Recognizer", Scripted)
    monkeypatch.setenv("RHAPSODY_CACHE", str(tmp_path / "cache"))
    return Scripted


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    return tone(tmp_path_factory.mktemp("media") / "ep.wav", 100, rate=8000)


@pytest.fixture
def selection(media):
    """Its one clip is the middle sentence."""
    words = misheard(words_of(SAID, 1, speaker="Ada"))
    return selection_of(media, words, words[6:12])


def test_only_the_clips_words_change_in_the_clip_and_in_the_episode(model, selection):
    result = heard_again(selection, {})
    assert result.clips[0].text == "We bake sourdough with West Boss."
    assert result.episode.words == (*selection.episode.words[:6], *result.clips[0].words, *selection.episode.words[12:])


def test_the_clip_keeps_its_ends_times_and_speaker(model, selection):
    before, after = selection.clips[0], heard_again(selection, {}).clips[0]
    assert replace(after, words=before.words) == before
    assert [word[1:4] for word in after.words] == [word[1:4] for word in before.words]


def test_the_glossary_corrects_the_new_words(model, selection):
    assert heard_again(selection, {"Wes Bos": []}).clips[0].text == "We bake sourdough with Wes Bos."


@pytest.mark.parametrize("recognizer", [None, "openai/whisper-large-v3"])
def test_a_transcript_or_a_chosen_models_words_are_left_alone(model, media, recognizer):
    selection = selection_of(media, misheard(words_of(SAID, 1)), recognizer=recognizer)
    assert heard_again(selection, {}) == selection
    assert not model.chunks


def test_a_clip_of_sure_words_needs_no_model(model, media):
    selection = selection_of(media, tuple(word._replace(confidence=0.95) for word in words_of(SAID, 1)))
    assert heard_again(selection, {}) == selection
    assert not model.chunks


def test_a_long_clip_takes_one_window_if_that_holds_its_unsure_sentences(model, media):
    model.words = words_of(" ".join(["We bake sourdough here.", *["It is a good day for it."] * 25, "Buy loaves now."]))
    text = heard_again(selection_of(media, misheard(model.words)), {}).clips[0].text
    assert text == " ".join(word.text for word in model.words)
    assert [len(chunk.samples) / 16_000 for chunk in model.chunks] == [pytest.approx(28.5, abs=1.5)]


def test_a_long_clip_of_unsure_sentences_is_heard_whole(model, media):
    model.words = words_of(" ".join(f"We bake sourdough on day {day}." for day in range(25)))
    assert "sorrow" not in heard_again(selection_of(media, misheard(model.words)), {}).clips[0].text


def test_the_same_sound_is_heard_once(model, selection):
    assert heard_again(selection, {}) == heard_again(selection, {})
    assert len(model.chunks) == 1


def test_the_model_is_freed(model, selection):
    heard_again(selection, {})
    assert model.chunks
    assert model.open == 0


def test_without_the_model_the_first_hearing_stays_and_a_warning_says_why(model, selection, monkeypatch, caplog):
    def unreachable(*_, **__):
        raise SetupError("The Hub cannot be reached.")

    monkeypatch.setattr(whisper, "Recognizer", unreachable)
    assert heard_again(selection, {}) == selection
    assert "keep their first hearing. The Hub cannot be reached." in caplog.text


@pytest.mark.slow
@pytest.mark.network
def test_the_real_model_puts_a_wrong_word_right(tmp_path):
    ffmpeg("-t", 7, "-i", EXAMPLE, tmp_path / "a.wav")
    right = Transcriber().transcribe(tmp_path / "a.wav").words
    wrong = tuple(word._replace(text="orderly", confidence=0.3) if word.text == "ordinary" else word for word in right)
    assert "about ordinary things" in heard_again(selection_of(tmp_path / "a.wav", wrong), {}).clips[0].text
