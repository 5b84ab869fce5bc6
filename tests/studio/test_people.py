from dataclasses import replace

import pytest

from rhapsody_dataset import Episode
from rhapsody_studio.summaries.episode_text import EpisodeText
from rhapsody_studio.summaries.people import people
from tests.helpers import chatter, episode_of, words_of
from tests.predictions import with_predictions

SEVEN_MINUTES = chatter(170)


def named(said, hosts=(), **fields):
    return people(EpisodeText(with_predictions(episode_of(f"{said} {chatter(9)}", **fields))), hosts)


def labelled(*labels):
    words = [word for at, label in enumerate(labels) for word in words_of(chatter(5, at), 60 * at, speaker=label)]
    return people(EpisodeText(with_predictions(Episode("e", words[-1].end, tuple(words)))))


@pytest.mark.parametrize(
    ("said", "names"),
    [
        ("Hello, I'm Ada Lovell, and I'm joined by Bo Tanaka.", ["Ada Lovell", "Bo Tanaka"]),
        ("My name is Ada.", ["Ada"]),
        ("My guest today is Dr. Bo Tanaka, Kyoto University.", ["Bo Tanaka"]),
        ("Joining me are Ada Lovell and Bo Tanaka.", ["Ada Lovell", "Bo Tanaka"]),
        ("Bo, welcome to the show. Here's my conversation with Bo Tanaka.", ["Bo Tanaka"]),
    ],
)
def test_an_introduction_names_a_speaker(said, names):
    assert named(said) == names


@pytest.mark.parametrize(
    "said",
    [
        "I'm American. I'm Googling it. I'm Sorry.",
        "The bill came out of a conversation with Senator Ada Lovell.",
        "He said, I'm Ada Lovell, and walked off.",
        "Next week I'm joined by Ada Lovell.",
        "The mayor came out today, joined by Ada Lovell.",
        "I'm Ada Lovell's neighbour.",
        "I'm Puerto Rican.",
        "We're here with Goldman Sachs.",
        "Chicago, welcome to the show!",
        "On Monday, we are joined by Ada Lovell.",
        "Let's listen to the advert. I'm Ada Lovell.",
        "I'm Ada Lovell and I approve this message.",
    ],
)
def test_somebody_who_is_only_mentioned_is_not_named(said):
    assert named(said) == []


def test_a_name_in_the_title_counts_once_the_person_is_spoken_to():
    assert named("Bo, how did you start?", title="Bo Tanaka on bees") == ["Bo Tanaka"]
    assert named("We read a book on bees.", title="Bo Tanaka on bees") == []


def test_the_subject_of_an_episode_is_not_taken_for_a_host_of_the_same_first_name():
    said = f"Bo, how did you find it? {SEVEN_MINUTES} " + " ".join(f"Tanaka kept {at} hives." for at in range(8))
    assert named(said, title="Bo Tanaka: a life") == []


def test_a_title_that_credits_a_guest_is_believed():
    assert named("We read a book.", title="Lovell Is Wrong About Bees (w/ Bo Tanaka)") == ["Bo Tanaka"]


def test_a_misheard_name_takes_the_titles_spelling():
    assert named("My guest is Bo Tanaca.", title="Bees | Bo Tanaka") == ["Bo Tanaka"]


def test_the_settings_and_the_feed_name_people():
    assert named("We read a book.", ["Ada Lovell"], people=("Bo Tanaka", "Ada Lovell")) == ["Ada Lovell", "Bo Tanaka"]


def test_an_artist_tag_may_be_a_firm():
    assert named("Thanks for joining us, Ada.", authors="Ada Lovell") == ["Ada Lovell"]
    assert named("We read a book.", authors="Lovell Media") == []


def test_labels_that_are_names_are_used_and_placeholders_are_not():
    assert labelled("Ada Lovell", "Bo Tanaka (guest)") == ["Ada Lovell", "Bo Tanaka"]
    assert labelled("Ada Lovell", "Speaker 2") == ["Ada Lovell"]
    assert labelled("Speaker 1", "SPEAKER_01") == []


def test_an_advert_introduces_nobody():
    advert = "Hi, I'm Ada Lovell. " + " ".join(f"Buy {at} socks from us today." for at in range(12))
    episode = replace(episode_of(f"{advert} {chatter(40)}"), title="Socks")
    assert people(EpisodeText(with_predictions(episode, advert={advert: 0.99}))) == []


def test_a_guest_never_takes_the_name_of_somebody_like_them():
    assert "Bo Jackson" not in named("My guest is Bo Johnson.", title="The life of Bo Jackson")


def test_hosts_who_share_a_surname_are_two_people():
    assert named("We read a book.", ["Ada Lovell", "Ida Lovell", "Bo Lovell"]) == [
        "Ada Lovell",
        "Ida Lovell",
        "Bo Lovell",
    ]


def test_sarcastic_thanks_greet_nobody():
    assert named("Prices are up again. Thanks, Bo.", title="Bo Tanaka and inflation") == []
