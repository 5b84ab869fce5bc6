from dataclasses import replace

import numpy as np
import pytest

from rhapsody_studio.text.annotation import annotate
from rhapsody_studio.text.sales_talk import sales_talk
from rhapsody_studio.text.sentence_network import NARROW_WIDTH
from tests.helpers import chatter, episode_of

BEES = "Bees dance in the hive to show the flowers. "
TAXES = "Companies pay taxes on their profits every spring. "


def thoughts_of(text):
    return annotate(episode_of(text)).thoughts


def test_a_bold_claim_is_more_quotable_than_an_arrangement():
    bold = "Everything that you have been told about sleep is a lie, and it is killing you."
    plain = "I think we moved that meeting to the second week of the month, or thereabouts."
    quotable = [thoughts_of(f"{chatter(4)} {text} {chatter(4, 1)}").quotable[4] for text in (bold, plain)]
    assert quotable[0] > 5 * quotable[1]


def test_the_cache_holds_narrow_states_that_give_the_same_again():
    first, again = (annotate(episode_of(BEES * 3 + TAXES)) for _ in range(2))
    assert first.predictions.states.shape == (len(first.episode.words), NARROW_WIDTH)
    np.testing.assert_array_equal(first.thoughts.opening, again.thoughts.opening)


def test_a_sentence_that_leans_on_the_last_opens_worse_than_a_new_question():
    leaning, fresh = "Because that is what they do.", "What is the best advice you ever got?"
    assert thoughts_of(BEES + leaning).opening[1] < thoughts_of(BEES + fresh).opening[1] / 2


def test_the_two_sides_of_a_cut_share_no_subject_where_it_changes():
    same, changed = thoughts_of(BEES * 6), thoughts_of(BEES * 3 + TAXES * 3)
    assert same.features["shared_at_end"][2] == 1
    assert changed.features["shared_at_end"][2] == 0


def test_a_cut_is_better_at_a_change_of_speaker():
    alone = episode_of(BEES * 6)
    words = tuple(word._replace(speaker="Ada" if at < 27 else "Ben") for at, word in enumerate(alone.words))
    one, two = (annotate(episode).thoughts for episode in (alone, replace(alone, words=words)))
    assert np.flatnonzero(two.closing > one.closing).tolist() == [2]
    assert np.flatnonzero(two.opening > one.opening).tolist() == [3]


def test_a_full_stop_is_doubtful_only_if_it_was_restored():
    written = thoughts_of(BEES * 6)
    written.predictions.marks[26] = 0.6, 0.1, 0.3, 0.0
    restored = replace(written, restored={26})
    assert not written.features["end_certainty"].any()
    assert np.flatnonzero(restored.features["end_certainty"] < -1).tolist() == [2]
    assert np.flatnonzero(restored.features["start_certainty"] < -1).tolist() == [3]


@pytest.mark.parametrize("text", ["Hello.", "— …", "蜂 舞"])
def test_any_words_get_a_quality(text):
    thoughts = thoughts_of(text)
    assert all(0 < quality < 1 for quality in (*thoughts.opening, *thoughts.closing))


def test_an_address_sells_alike_whether_written_or_spelt_out():
    written, spoken = "Visit zorbo.com/walk today.".split(), "visit zorbo dot com slash walk today".split()
    peaks = [sales_talk(words, np.array([len(words)])).max() for words in (written, spoken)]
    assert peaks[0] == pytest.approx(peaks[1])
    assert peaks[0] > 2


def test_sales_talk_stays_in_its_own_sentence():
    selling = sales_talk(f"{BEES} This episode is brought to you by Zorbo.".split(), np.array([9, 8]))
    assert not selling[:9].any()
    assert selling[9:].min() > 2
