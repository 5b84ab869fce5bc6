import json
from itertools import pairwise

import numpy as np
import pytest

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.sentences import split_sentences
from rhapsody_studio.clips.pauses import snapped_to_pauses
from rhapsody_studio.show.glossary import apply_glossary
from rhapsody_studio.show.settings import Settings, load_settings
from tests.helpers import refused, srt_of, succeeded, tone, words_of, write_episode


@pytest.fixture
def picks(cli, tmp_path):
    write_episode(tmp_path, "a")

    def picks(*options):
        out = succeeded(cli("highlights", tmp_path, "--json", *options))
        return [(clip["start"], clip["end"]) for clip in json.loads(out)["highlights"]]

    return picks


@pytest.mark.parametrize(
    ("heard", "meant"),
    [
        ("I am West Boss.", "I am Wes Bos."),
        ("(wes boss's) idea", "(Wes Bos's) idea"),
        ("go west, boss", "go west, boss"),
        ("It is linked in there", "It is linked in there"),
        ("on Linked In now", "on LinkedIn now"),
        ("on git hub now", "on GitHub now"),
        ("a sentry at Century", "a sentry at Sentry"),
    ],
)
def test_the_glossary_corrects_names_and_keeps_their_time(heard, meant):
    words = apply_glossary(words_of(heard), {"Wes Bos": [], "GitHub": [], "LinkedIn": [], "Sentry": ["Century"]})
    assert " ".join(word.text for word in words) == meant
    assert words[-1].end == words_of(heard)[-1].end


def test_transcripts_get_the_glossary_and_the_speakers_names(cli, tmp_path):
    (tmp_path / "a.srt").write_text(srt_of(["SPEAKER_00: I am West Boss.", "SPEAKER_01: Hello."]))
    (tmp_path / "rhapsody.toml").write_text('Glossary = ["Wes Bos"]\n[speakers]\nspeaker_00 = "Zoë"', encoding="utf-16")
    assert "Zoë: I am Wes Bos." in succeeded(cli("transcribe", tmp_path))


@pytest.mark.slow
@pytest.mark.network
def test_lengths_and_ranges_never_to_clip(picks, tmp_path):
    (tmp_path / "rhapsody.toml").write_text(
        'min_seconds = 30\nmax_seconds = 40\n[[never]]\nend = "2:00"\n[[never]]\nstart = -100\n[[never]]\nepisode = "b"'
    )
    assert all(start >= 120 and end <= 300 and 30 <= end - start <= 40 for start, end in picks())
    assert all(8 <= end - start <= 12 for start, end in picks("--min-seconds", 8, "--max-seconds", 12))


@pytest.mark.slow
@pytest.mark.network
def test_a_range_that_names_the_recording_holds_with_another_transcript(cli, tmp_path):
    write_episode(tmp_path, "words")
    media = tone(tmp_path / "ep.wav", 400, rate=8000)
    (tmp_path / "rhapsody.toml").write_text('[[never]]\nepisode = "ep.wav"\nend = 300')
    out = succeeded(cli("highlights", media, "--transcript", tmp_path / "words.en.srt", "--json"))
    assert min(clip["start"] for clip in json.loads(out)["highlights"]) >= 300


@pytest.mark.slow
@pytest.mark.network
def test_a_posted_clip_is_not_offered_again(cli, picks, tmp_path):
    start, end = picks("--out", tmp_path / "out")[0]
    succeeded(cli("posted", tmp_path / "out" / "a", 1))
    assert all(last <= start or end <= first for first, last in picks("--out", tmp_path / "out"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("max_second = 3", "Did you mean max_seconds"),
        ("min_seconds = ", "line 1"),
        ("min_seconds = 50\nmax_seconds = 40", "not possible"),
        ('[style]\ntext_color = "red"', "style.text_color should look like"),
        ('[style]\nlogo = "gone.png"', "style.logo is not a file"),
        ('[[never]]\nstart = "soon"', "never[1].start is 'soon', which is not a time"),
        ("glossary = 3", "glossary should be a table"),
        ("[speakers]\nS1 = 3", "speakers.S1 should be text, not 3"),
        ("[style]\nsize = 3", "style has an unknown key 'size'"),
        ("[style]\ncrop_boxes = [[0, 0, 9]]", "style.crop_boxes should be one or two lists"),
        ("[[never]]\n[[never]]\nstart = 9\nend = 5", "never[2] ends before it starts"),
        ("format = 2", "from a newer Rhapsody"),
    ],
)
def test_a_wrong_setting_is_named(cli, tmp_path, text, cause):
    write_episode(tmp_path, "a")
    (tmp_path / "rhapsody.toml").write_text(text + "\n")
    err = refused(cli("highlights", tmp_path, "--json"))
    assert cause in err
    assert "rhapsody.toml" in err


def test_keys_are_read_in_any_case_with_dashes_and_in_british_spelling(tmp_path):
    (tmp_path / "rhapsody.toml").write_text(
        'Max-Seconds = "1:00"\n[Glossary]\nSentry = "Century"\n[STYLE]\ntext-colour = "#102030"\n'
        "[[Never]]\nEpisode = 212\nStart = -0.5\n[[posted]]\nend = 00:01:30\n"
    )
    settings = load_settings(tmp_path)
    assert settings.max_seconds == 60
    assert settings.glossary == {"Sentry": ["Century"]}
    assert settings.style.text_color == "#102030"
    assert settings.excluded(["212"], 100) == [(99.5, 100), (0, 90)]


@pytest.mark.parametrize(
    ("given", "lengths"), [((None, 16), [8, 16]), ((100, None), [100, 150]), ((30, None), [30, 90])]
)
def test_a_length_that_was_not_given_gives_way(given, lengths):
    settings = Settings().with_lengths(*given)
    assert [settings.min_seconds, settings.max_seconds] == lengths


def test_a_length_of_zero_is_refused():
    with pytest.raises(RhapsodyError, match="not possible"):
        Settings().with_lengths(0, None)


def test_estimated_sentence_bounds_move_into_the_real_pause():
    levels = np.full(500, -20.0)
    levels[115:135] = -70
    first, second = split_sentences(
        words := snapped_to_pauses(words_of("One two three four five. Six seven eight nine."), levels)
    )
    assert 2.3 <= first.end <= second.start <= 2.7
    assert all(a.end <= b.start for a, b in pairwise(words))
