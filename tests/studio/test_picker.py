import random
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import expit

from rhapsody_dataset import Episode
from rhapsody_studio.clips.candidates import candidate_features, find_candidates
from rhapsody_studio.clips.pauses import snapped_to_pauses
from rhapsody_studio.clips.picker import NoClipError, Picker
from tests.helpers import chatter, episode_of, words_of
from tests.predictions import with_predictions, words_in

pytestmark = pytest.mark.network  # topics are matched with the sentence encoder

STORY = (
    "Why do bees dance in the hive? Because a dance is a map. The angle of it gives the direction from the sun. "
    "Its length says how far away the flowers are. The others watch in the dark, by touch. Then they fly straight "
    "there, for miles on end, even over the sea."
)
READ = " ".join(f"Zorbo socks come in {number} colours, and they never slip." for number in range(2, 9))


def around(passage):
    return episode_of(f"{chatter(60)} {passage} {chatter(60, 1)}")


@pytest.mark.parametrize("seed", range(4))
def test_clips_are_whole_sentences_of_the_right_length_and_apart(seed):
    annotated = with_predictions(episode_of(chatter(random.Random(seed).randint(12, 250), seed)))
    clips = Picker(annotated, np.random.default_rng(seed).random(100).tolist()).best(8)
    assert all(better.score >= worse.score for better, worse in pairwise(clips))
    assert all(first.end <= second.start for first, second in pairwise(sorted(clips, key=lambda clip: clip.start)))
    for clip in clips:
        assert 20 <= clip.end - clip.start <= 90
        assert clip.start in {sentence.start for sentence in annotated.sentences}
        assert clip.end in {sentence.end for sentence in annotated.sentences}
        assert list(clip.words) == [word for word in annotated.episode.words if clip.start <= word.start < clip.end]


def test_candidates_are_every_run_of_sentences_within_the_lengths():
    annotated = with_predictions(episode_of("One two. Three four five. Six. Seven eight."))  # 0.8, 1.2, 0.4 and 0.8 s
    found = find_candidates(annotated, 1.1, 2.1, [])
    assert list(zip(found.first.tolist(), found.last.tolist(), strict=True)) == [(0, 1), (1, 1), (1, 2), (2, 3)]


def test_no_candidate_spans_a_long_silence():
    words = (*words_of(chatter(4)), *words_of(chatter(4, 1), start=25))
    found = find_candidates(with_predictions(Episode("gap", words[-1].end, words)), 5, 90, [])
    assert len(found) > 0
    assert not ((found.start < 20) & (found.end > 25)).any()


def test_the_best_clip_holds_what_editors_would_pick():
    (best,) = Picker(with_predictions(around(STORY), pick={STORY: 2.0})).best(1)
    assert STORY in best.text


def test_the_best_clip_covers_the_replay_peak():
    episode = episode_of(chatter(250))
    (best,) = Picker(with_predictions(episode), [0.9 if 60 <= at < 66 else 0.2 for at in range(100)]).best(1)
    assert 0.6 < (best.start + best.end) / 2 / episode.duration < 0.66


def test_a_clip_opens_and_closes_where_the_thought_does():
    words = tuple(words_of(f"{chatter(60)} {STORY} {chatter(60, 1)}", seconds_each=0.75))  # the story lasts about 40 s
    annotated = with_predictions(Episode("slow", words[-1].end, words))
    story = words_in(annotated.episode, STORY)
    annotated.predictions.opening[:] = annotated.predictions.closing[:] = 0.02
    annotated.predictions.opening[story.start] = annotated.predictions.closing[story.stop - 1] = 0.9
    assert Picker(annotated).best(1)[0].text == STORY


def test_a_clip_does_not_end_on_a_question():
    episode = episode_of(f"{STORY} What about wasps in the winter?")
    assert Picker(with_predictions(episode)).best(1)[0].text == STORY


def feature_of(name, annotated, text, content_scores=None):
    """Return a feature of the candidate that says this."""
    words, found = words_in(annotated.episode, text), find_candidates(annotated, 0, 90, [])
    bounds = annotated.word_bounds
    is_wanted = (bounds[found.first] == words.start) & (bounds[found.last + 1] == words.stop)
    return candidate_features(annotated, found.where(is_wanted), content_scores)[name].item()


def test_a_question_is_unanswered_until_enough_words_follow_it():
    annotated = with_predictions(episode_of(f"{STORY} {chatter(5)}"))
    asked, begun = "Why do bees dance in the hive?", "Why do bees dance in the hive? Because a dance is a map."
    unanswered = [feature_of("unanswered", annotated, text) for text in (asked, begun, f"{STORY} {chatter(5)}")]
    assert unanswered[0] > unanswered[1] > unanswered[2] == 0
    assert feature_of("unanswered", annotated, "Because a dance is a map.") == 0


def test_only_an_opening_well_inside_a_clip_is_a_second_subject():
    annotated = with_predictions(episode_of(f"{STORY} {READ}"))
    annotated.thoughts.opening[:] = 0.1
    annotated.thoughts.opening[[1, 7]] = 0.9, 0.7
    assert feature_of("second_subject", annotated, STORY) == 0
    assert feature_of("second_subject", annotated, f"{STORY} {READ}") == 0.7


@pytest.mark.parametrize(("postable", "share"), [(0.05, 1), (0.3, 0)])
def test_replay_counts_again_in_a_lecture(postable, share):
    annotated, scores = with_predictions(around(STORY)), np.linspace(0.4, 0.6, 100) ** 3
    annotated.predictions.postable[:] = postable
    replay = feature_of("replay", annotated, STORY, scores)
    assert replay != 0
    assert feature_of("lecture_replay", annotated, STORY, scores) == share * replay


def test_a_surer_replay_model_counts_for_more_within_bounds():
    annotated = with_predictions(episode_of(f"{chatter(10)} {STORY} {chatter(100)}"))
    first_half = np.repeat([1, -1], 50)
    replays = [feature_of("replay", annotated, STORY, expit(first_half * spread)) for spread in (0.01, 0.52, 5)]
    assert replays == pytest.approx([1 / 1.5, 1, 1.5], abs=0.01)


def test_a_flat_replay_curve_counts_for_nothing():
    assert feature_of("replay", with_predictions(around(STORY)), STORY, [1.0] * 100) == pytest.approx(0, abs=1e-6)


def test_a_score_does_not_depend_on_the_rest_of_the_episode():
    def score(postable, sentences):
        episode = episode_of(f"{chatter(sentences)} {chatter(10, 1)} {STORY}")
        start = episode.words[words_in(episode, STORY).start].start
        return Picker(with_predictions(episode, postable={STORY: postable})).best(1, excluded=[(0, start)])[0].score

    assert score(0.9, 10) == score(0.9, 200)
    assert score(0.9, 10) > score(0.1, 10)


def test_an_advert_is_not_offered_however_well_it_scores():
    annotated = with_predictions(around(READ), advert={READ: 0.99}, pick={READ: 5.0})
    assert "Zorbo" not in " ".join(clip.text for clip in Picker(annotated).best(20))


def test_an_episode_that_is_all_advertising_says_so():
    with pytest.raises(NoClipError, match="outside its intro, outro and adverts"):
        Picker(with_predictions(episode_of(READ), advert={READ: 0.99})).best(5)


def test_a_topic_gives_only_clips_about_it():
    clips = Picker(with_predictions(around(STORY))).best(5, topic="how bees find flowers")
    assert "bees dance" in clips[0].text
    assert all(any(word in clip.text for word in ("bees", "flowers")) for clip in clips)


def test_a_topic_that_never_comes_up_is_refused():
    with pytest.raises(NoClipError, match="no passage about 'inflation and interest rates'"):
        Picker(with_predictions(around(STORY))).best(5, topic="inflation and interest rates")


def test_a_clip_around_a_word_holds_it_and_keeps_out_of_the_advert_beside_it():
    annotated = with_predictions(around(f"{STORY} {READ}"), advert={READ: 0.99}, pick={READ: 5.0})
    clip = Picker(annotated).around(words_in(annotated.episode, "sea.").start, min_seconds=25, max_seconds=30)
    assert clip.text.endswith("over the sea.")
    assert 25 <= clip.end - clip.start <= 30


def test_a_moment_that_was_asked_for_is_cut_even_from_an_advert():
    annotated = with_predictions(around(READ), advert={READ: 0.99})
    word = words_in(annotated.episode, "5 colours,").start
    assert "5 colours" in Picker(annotated).around(word, min_seconds=20, max_seconds=40).text


@pytest.mark.parametrize("seed", range(20))
def test_snapping_to_pauses_makes_no_words_overlap(seed):
    chance = np.random.default_rng(seed)
    words = words_of(" ".join(chance.choice(["Yes.", "It is.", "Not at all.", "We walked along the river."], 60)))
    levels = np.repeat(np.where(chance.random(round(words[-1].end * 5)) < 0.15, -70.0, -20.0), 10)
    snapped = snapped_to_pauses(words, levels)
    assert snapped != tuple(words)
    assert [(word, following) for word, following in pairwise(snapped) if word.end > following.start] == []
