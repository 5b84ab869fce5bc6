import pytest

from rhapsody_dataset import Chapter
from tests.helpers import episode_of
from tests.predictions import with_predictions

READ = " ".join(f"Zorbo socks come in {number} colours, and they never slip." for number in range(2, 9))
HELLO = "Hello and welcome to the show, where we talk to people about the things that they make."
GOODBYE = "That is all for today, so thanks for listening, and we will see you again next week."
FIRST_LINE = "Nobody believed that a bridge could be built out of paper until the lorry drove across it."
SECOND_LINE = "The worst day of my life was the morning on which the glue finally gave way."


def talk(first, count=40):
    """Sentences that share no run of six words."""
    return " ".join(f"Step {at} takes part {at} to bench {at} for check {at}." for at in range(first, first + count))


def skipped(text, *, chapters=(), **predictions):
    episode = episode_of(text, chapters=chapters)
    return [
        (part.kind, " ".join(word.text for word in episode.words if part.start <= word.start < part.end))
        for part in with_predictions(episode, **predictions).skipped
    ]


def test_ordinary_talk_is_kept():
    assert skipped(talk(0)) == []


def test_an_advert_is_skipped_whole_though_a_sentence_of_it_sounds_like_talk():
    doubtful = "Zorbo socks come in 5 colours, and they never slip."
    assert skipped(f"{talk(0)} {READ} {talk(40)}", advert={READ: 0.99, doubtful: 0.3}) == [("advert", READ)]


def test_banter_between_two_adverts_is_part_of_the_break():
    second = READ.replace("Zorbo socks", "Quell hats")
    whole = f"{READ} {talk(100, 6)} {second}"
    assert skipped(f"{talk(0)} {whole} {talk(40)}", advert={READ: 0.95, second: 0.95}) == [("advert", whole)]


def test_talk_of_a_product_is_an_advert_only_if_it_sells():
    offer = "Go to zorbo.com/walk and use promo code WALK for 20% off your first order."
    assert skipped(f"{talk(0)} {READ} {talk(40)}", advert={READ: 0.7}) == []
    selling = f"{READ} {offer}"
    assert skipped(f"{talk(0)} {selling} {talk(40)}", advert={selling: 0.7}) == [("advert", selling)]


def test_a_plea_in_the_outro_does_not_make_an_advert_of_the_talk_before_it():
    plea = f"{GOODBYE} Go to zorbo.com/show to learn more, and subscribe wherever you get your podcasts."
    assert skipped(f"{talk(0)} {READ} {plea}", advert={READ: 0.4}, housekeeping={plea: 0.95}) == [("outro", plea)]


def test_a_doubtful_greeting_is_housekeeping_only_at_the_start():
    assert skipped(f"{HELLO} {talk(0)}", housekeeping={HELLO: 0.4}) == [("intro", HELLO)]
    assert skipped(f"{talk(0)} {HELLO} {talk(40)}", housekeeping={HELLO: 0.4}) == []


@pytest.mark.parametrize("doubter", ["passage model", "sentence network"])
def test_an_advert_needs_both_models_to_think_it_likely(doubter):
    annotated = with_predictions(episode_of(f"{talk(0)} {READ} {talk(40)}"), advert={READ: 0.99})
    if doubter == "passage model":
        annotated.predictions.advert[:] = 0.02
    else:
        annotated.thoughts.logits["advert"][:] = -4
    assert annotated.skipped == []


def test_a_passing_mention_is_no_advert():
    mention = "I bought them at Zorbo."
    assert skipped(f"{talk(0)} {mention} {talk(40)}", advert={mention: 0.9}) == []


def test_housekeeping_is_the_intro_or_the_outro_by_its_place():
    found = skipped(f"{HELLO} {talk(0)} {GOODBYE}", housekeeping={HELLO: 0.9, GOODBYE: 0.9})
    assert found == [("intro", HELLO), ("outro", GOODBYE)]


def test_a_cold_open_is_skipped_and_its_lines_are_kept_where_they_were_said():
    montage = f"{FIRST_LINE} Wow. {SECOND_LINE}"
    text = f"{montage} {HELLO} {talk(0)} {SECOND_LINE} {talk(40)} {FIRST_LINE.replace('lorry', 'um Laurie')} {talk(80)}"
    assert skipped(text, housekeeping={HELLO: 0.95}) == [("teaser", montage), ("intro", HELLO)]


def test_a_line_that_is_repeated_well_into_the_talk_is_no_cold_open():
    assert skipped(f"{talk(0, 12)} {FIRST_LINE} {SECOND_LINE} {talk(40, 80)} {FIRST_LINE} {SECOND_LINE}") == []


def test_a_recognizers_loop_is_skipped():
    loop = " ".join(["Thank you for watching."] * 12)
    assert skipped(f"{talk(0)} {loop} {talk(40)}") == [("loop", loop)]


@pytest.mark.parametrize(("title", "kinds"), [("Sponsor: Zorbo", ["advert"]), ("Ads and their history", [])])
def test_a_chapter_named_for_a_sponsor_is_an_advert(title, kinds):
    found = skipped(talk(0), chapters=(Chapter(44, title), Chapter(88, "Bridges")))
    assert found == [(kind, talk(10, 10)) for kind in kinds]


def test_a_shows_own_phrase_skips_its_sentence_whatever_the_case_and_marks():
    own = "Now, a word from the Tool-Shed!"
    found = skipped(f"{talk(0)} {own} {talk(40)}", skip_phrases={"advert": ["word from the toolshed"]})
    assert found == [("advert", own)]
