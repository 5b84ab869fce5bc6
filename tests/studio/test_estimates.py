import numpy as np
import pytest
from scipy.special import expit

from rhapsody_studio.clips.candidates import find_candidates
from rhapsody_studio.clips.estimates import editor_lift, rating_features, ratings, replay_lift
from tests.helpers import chatter, episode_of
from tests.predictions import with_predictions, words_in

QUESTION = "Why do bees dance in the hive?"
ANSWER = "Because a dance is a map."
BEGUN = f"{QUESTION} {ANSWER}"


def candidate(annotated, text):
    """Return the one candidate that says this."""
    words, found = words_in(annotated.episode, text), find_candidates(annotated, 0, 90, [])
    bounds = annotated.word_bounds
    return found.where((bounds[found.first] == words.start) & (bounds[found.last + 1] == words.stop))


def test_a_mean_counts_each_sentence_by_its_words():
    annotated = with_predictions(episode_of("One. Two three four. Five."))
    both = candidate(annotated, "One. Two three four.")
    assert both.means(np.array([1, 0, 9]), annotated.word_bounds).tolist() == [0.25]


def test_a_question_is_unanswered_until_enough_words_follow_it():
    whole = f"{BEGUN} {chatter(10)}"
    annotated = with_predictions(episode_of(whole))
    asked, begun, answered, no_question = (
        rating_features(annotated.thoughts, candidate(annotated, text))["unanswered"].item()
        for text in (QUESTION, BEGUN, whole, ANSWER)
    )
    assert asked > begun > answered == no_question == 0


@pytest.mark.parametrize(("edge", "moved", "unmoved"), [("opening", "begins", "ends"), ("closing", "ends", "begins")])
def test_a_bad_edge_lowers_its_own_rating_and_that_of_posting(edge, moved, unmoved):
    good, bad = (with_predictions(episode_of(ANSWER), **{edge: {ANSWER: quality}}) for quality in (0.8, 0.02))
    better, worse = (ratings(each.thoughts, candidate(each, ANSWER)) for each in (good, bad))
    assert better[moved] > worse[moved]
    assert better["posted"] > worse["posted"]
    assert better[unmoved] == worse[unmoved]


def test_editor_lift_is_within_the_episode_however_quotable_all_of_it_is():
    text = f"{BEGUN} {chatter(20)}"
    dry, lively = (with_predictions(episode_of(text), quotable={text: level}) for level in (0.01, 0.2))
    assert editor_lift(dry, candidate(dry, BEGUN)) == pytest.approx(editor_lift(lively, candidate(lively, BEGUN)))


def lift_of_the_opening(scores):
    annotated = with_predictions(episode_of(f"{BEGUN} {chatter(100)}"))
    return replay_lift(scores, annotated.episode.duration, candidate(annotated, BEGUN)).item()


def test_a_surer_replay_model_counts_for_more_within_bounds():
    lifts = [lift_of_the_opening(expit(np.repeat([1, -1], 50) * spread)) for spread in (0.01, 0.35, 0.6, 1, 5)]
    assert 1 < lifts[1] < lifts[2] < lifts[3]
    assert lifts[0] == pytest.approx(lifts[1], abs=1e-3)
    assert lifts[4] == pytest.approx(lifts[3], abs=1e-3)


def test_a_flat_replay_curve_gives_no_lift():
    assert lift_of_the_opening([1.0] * 100) == pytest.approx(1)
