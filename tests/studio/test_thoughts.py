from dataclasses import replace

import numpy as np
import pytest

from rhapsody_studio.text.sales_talk import sales_talk
from tests.helpers import episode_of
from tests.predictions import with_predictions

BEES = "Bees dance in the hive to show the flowers. "
TAXES = "Companies pay taxes on their profits every spring. "


def thoughts_of(text):
    return with_predictions(episode_of(text)).thoughts


def test_a_sentence_that_leans_on_the_last_opens_worse_than_a_new_question():
    leaning, fresh = "Because that is what they do.", "What is the best advice you ever got?"
    assert thoughts_of(BEES + leaning).opening[1] < thoughts_of(BEES + fresh).opening[1] / 2


def test_a_cut_is_better_where_the_subject_changes():
    same, changed = thoughts_of(BEES * 6), thoughts_of(BEES * 3 + TAXES * 3)
    no_wording = np.zeros(2**16)
    assert same.features("closing", no_wording)["shared_subject"][2] == 1
    assert changed.features("closing", no_wording)["shared_subject"][2] == 0
    assert changed.closing[2] > same.closing[2]


def test_a_cut_is_better_at_a_change_of_speaker():
    alone = episode_of(BEES * 6)
    words = tuple(word._replace(speaker="Ada" if at < 27 else "Ben") for at, word in enumerate(alone.words))
    one, two = (with_predictions(episode).thoughts for episode in (alone, replace(alone, words=words)))
    assert np.flatnonzero(two.closing > one.closing).tolist() == [2]
    assert np.flatnonzero(two.opening > one.opening).tolist() == [3]


def test_a_doubtful_full_stop_counts_against_a_cut_only_if_it_was_restored():
    written = thoughts_of(BEES * 6)
    restored = replace(written, restored={26})
    assert np.flatnonzero(restored.closing < written.closing).tolist() == [2]
    assert np.flatnonzero(restored.opening < written.opening).tolist() == [3]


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
