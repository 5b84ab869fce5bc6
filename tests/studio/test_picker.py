import random
from itertools import pairwise

import numpy as np
import pytest

from rhapsody_dataset import Episode
from rhapsody_studio.clips.candidates import find_candidates
from rhapsody_studio.clips.pauses import snapped_to_pauses
from rhapsody_studio.clips.picker import WEAK_SCORE, NoClipError, Picker
from rhapsody_studio.text.annotation import annotate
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
    first, stop = annotated.word_bounds.searchsorted([story.start, story.stop])
    annotated.thoughts.opening[:] = annotated.thoughts.closing[:] = 0.02
    annotated.thoughts.opening[first] = annotated.thoughts.closing[stop - 1] = 0.9
    assert Picker(annotated).best(1)[0].text == STORY


def test_a_clip_does_not_end_on_a_question_that_it_could_leave_out():
    words = tuple(words_of(f"{STORY} What about wasps in the winter?", seconds_each=0.75))
    assert Picker(annotate(Episode("slow", words[-1].end, words))).best(1)[0].text == STORY


def test_the_best_clip_holds_what_is_quotable():
    (best,) = Picker(with_predictions(around(STORY), quotable={STORY: 0.8})).best(1)
    assert STORY in best.text


def test_a_clip_is_offered_for_excelling_at_either_picks_or_replay():
    episode = episode_of(f"{STORY} {chatter(250)}")
    scores = [0.85 if 60 <= at < 64 else 0.45 for at in range(100)]
    clips = Picker(with_predictions(episode, pick={STORY: 2.5}), scores).best(2)
    picked, replayed = sorted(clips, key=lambda clip: clip.start)
    assert STORY in picked.text
    assert 0.6 < (replayed.start + replayed.end) / 2 / episode.duration < 0.64


def test_what_may_be_an_advert_loses_to_talk_that_editors_like_a_little_less():
    episode = episode_of(f"{chatter(30)} {READ} {chatter(30, 1)} {STORY} {chatter(30, 2)}")
    annotated = with_predictions(episode, pick={READ: 1.0, STORY: 0.8}, advert={READ: 0.25})
    assert annotated.skipped == []
    assert "Zorbo" not in Picker(annotated).best(1)[0].text


def test_a_score_does_not_depend_on_how_long_the_episode_is():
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


def test_being_about_the_topic_raises_a_score_so_that_an_ordinary_passage_is_not_weak():
    picker = Picker(with_predictions(around(STORY)))
    assert picker.best(1, topic="how bees find flowers")[0].score > max(WEAK_SCORE, picker.best(1)[0].score)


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
