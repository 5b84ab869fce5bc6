"""Naming speakers in rhapsody.toml."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from rhapsody_dataset import Episode, RhapsodyError
from rhapsody_studio.show.settings import parse_settings
from rhapsody_studio.show.speakers import episode_speakers, table_to_fill_in, with_names
from tests.helpers import words_of

WORDS = (*words_of("Welcome back.", speaker="Speaker 1"), *words_of("Thank you.", 60, speaker="Speaker 2"))
EPISODE = Episode("pilot", 754.6, WORDS, "pilot.mp3", diarized=True)


def settings_of(text):
    return parse_settings(text, Path("rhapsody.toml"))


def speakers(text, episode=EPISODE):
    table = settings_of(text).speakers
    own = episode_speakers(table, ["pilot", "pilot.mp3"], Path("show", "season 1"))
    return list(dict.fromkeys(word.speaker for word in with_names(episode, table, own).words))


@pytest.mark.parametrize("key", ["pilot", '"Pilot.mp3"', '"season 1/pilot"'])
def test_an_episodes_table_names_its_voices(key):
    assert speakers(f'[speakers.{key}]\n"speaker 2" = "Ada Lee"') == ["Speaker 1", "Ada Lee"]


@pytest.mark.parametrize("key", ["finale", '"season 2/pilot"'])
def test_another_episodes_table_names_nobody(key):
    assert speakers(f'[speakers.{key}]\n"Speaker 1" = "Ada Lee"') == ["Speaker 1", "Speaker 2"]


def test_a_name_for_the_whole_show_is_not_given_to_a_found_voice(caplog):
    assert speakers('[speakers]\n"Speaker 1" = "Ada Lee"') == ["Speaker 1", "Speaker 2"]
    assert '[speakers."pilot"]' in caplog.text


def test_a_name_for_the_whole_show_is_given_to_a_transcripts_label():
    assert speakers('[speakers]\n"Speaker 1" = "Ada Lee"', replace(EPISODE, diarized=False)) == ["Ada Lee", "Speaker 2"]


def test_an_episodes_table_wins_over_the_shows():
    text = '[speakers]\n"Speaker 1" = "Ada"\n[speakers.pilot]\n"Speaker 1" = "Grace"'
    assert speakers(text, replace(EPISODE, diarized=False)) == ["Grace", "Speaker 2"]


def test_a_table_for_a_recording_of_another_length_names_nobody(caplog):
    assert speakers('[speakers.pilot]\nduration = "40:00"\n"Speaker 1" = "Ada"') == ["Speaker 1", "Speaker 2"]
    assert "a cut of 40:00, not of 12:34" in caplog.text


def test_a_table_for_other_voices_names_nobody(caplog):
    assert speakers('[speakers.pilot]\n"Speaker 2" = "Ada"\n"Speaker 3" = "Grace"') == ["Speaker 1", "Speaker 2"]
    assert "it has no Speaker 3" in caplog.text


def test_the_offered_table_works_when_partly_filled_in():
    assert speakers("\n".join(table_to_fill_in(EPISODE)).replace('""', '"Ada"', 1)) == ["Ada", "Speaker 2"]


def test_the_offered_table_quotes_any_id():
    offered = "\n".join(table_to_fill_in(replace(EPISODE, id='Ep. "1" é')))
    assert list(tomllib.loads(offered)["speakers"]) == ['Ep. "1" é']


def test_naming_one_episode_leaves_the_others_up_to_date():
    named = settings_of('[speakers.pilot]\n"Speaker 1" = "Ada"')
    assert named.state(["finale"]) == settings_of("").state(["finale"])
    assert named.state(["pilot"]) != settings_of("").state(["pilot"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[speakers.pilot.mp3]\n"Speaker 1" = "Ada"', "speakers.pilot has a table inside it"),
        ('[speakers.pilot]\n"Speaker 1" = 3', "speakers.pilot.Speaker 1 should be text"),
        ('[speakers.pilot]\ncount = "two"', "speakers.pilot.count should be a whole number"),
        ('[speakers.pilot]\nduration = "long"', "speakers.pilot.duration is 'long', which is not a time"),
    ],
)
def test_a_wrong_table_is_refused_by_its_key(text, message):
    with pytest.raises(RhapsodyError, match=message):
        settings_of(text)
