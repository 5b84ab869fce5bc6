import pytest

from rhapsody_dataset import Sentence
from rhapsody_studio.summaries.quoting import lead_in_length, tidied
from rhapsody_studio.summaries.titles import title_of
from rhapsody_studio.summaries.writing.passages import Passage
from tests.helpers import words_of

PHRASES = [
    "So far this year we have sold nine hives.",
    "So much of the honey goes to waste.",
    "So many keepers give up in winter.",
    "So few of them ever come back.",
    "So little is known about the queen.",
    "So long as it rains the bees stay home.",
    "So-called killer bees are rare in this country.",
    "So called killer bees are rare in this country.",
    "So that the hive stays dry we tilt it.",
    "So do most of the other keepers.",
    "So what if the queen flies away?",
    "SO FAR THE BEES ARE WELL.",
    "Now that the frost is over we can open it.",
    "Now we have fifty hives.",
    "Well over half of the hives died.",
    "We'll move the hives next spring.",
    "Right now the bees are asleep.",
    "Right after the frost we open it.",
    "And yet the bees came back.",
    "But for the rain we would have had honey.",
    "All right angles make the frames stronger.",
    "Okay honey sells for very little.",
    "No one has seen the queen.",
    "No hive survives without a queen.",
    "Just ten hives made it through.",
    "Like most keepers I started small.",
    "You know the answer already.",
    "I think about the bees all day.",
    "I feel like a fraud among keepers.",
    "Because of the mites we lost everything.",
]


def sentence(text):
    return Sentence(tuple(words_of(text)))


def title_from(*texts):
    return title_of(Passage(tuple(map(sentence, texts))))


@pytest.mark.parametrize("text", [*PHRASES, "Now, more than ever, bees need us.", "Like, share and subscribe today."])
def test_a_quotation_keeps_a_first_word_that_is_part_of_a_phrase(text):
    assert tidied(sentence(text)) == text


@pytest.mark.network
@pytest.mark.parametrize("text", [text for text in PHRASES if " that " not in text and " if " not in text])
def test_a_title_keeps_a_first_word_that_is_part_of_a_phrase(text):
    assert title_from(text) == text.removesuffix(".")


@pytest.mark.parametrize(
    "text",
    [
        "As you know, the bees are asleep.",
        "If you like, we can open the hive.",
        "It works, kind of, in the winter.",
        "We lost, like, 50 hives.",
        "We open it on Monday, I mean, Tuesday.",
        "They fly left, right, and back again.",
        "He was in the ER for a sting.",
        "She said uh-huh and left.",
        "If you open it, it cools down.",
        "The hive had had mites before.",
        "We flew to Bora Bora in May.",
        "They split it 50 50 with us.",
        'She was, like, "Run."',
        "You were stung, right?",
    ],
)
def test_a_quotation_keeps_words_that_only_look_like_fillers_or_stumbles(text):
    assert tidied(sentence(text)) == text


@pytest.mark.parametrize(
    ("said", "quoted"),
    [
        ("So, um, we we built it, you know, in in a week...", "We built it in a week."),
        ("So we built a hive", "We built a hive."),
        ("Okay so today we open the hive.", "Today we open the hive."),
        ("And so that is the queen.", "That is the queen."),
        ("So do you keep bees?", "Do you keep bees?"),
        ("Well, over half of them died.", "Over half of them died."),
        ("And so far the bees are well.", "So far the bees are well."),
        ("So, so many of them died.", "So many of them died."),
        ("Yeah, but now that it rains they stay in.", "Now that it rains they stay in."),
        ("It rained and like, the, the bees left, you know?", "It rained and the bees left."),
        ("So Ada keeps, like, the best hives.", "Ada keeps the best hives."),
        ("We lost those- those hives.", "We lost those hives."),
        ("No, um, people stayed.", "No, people stayed."),
        ("No, you know, people stayed.", "No, people stayed."),
    ],
)
def test_a_quotation_loses_idle_words(said, quoted):
    assert tidied(sentence(said)) == quoted


def test_a_lead_in_is_never_the_whole_sentence():
    assert lead_in_length(["Yeah,", "okay."]) == 1


def test_a_title_loses_its_lead_in():
    assert title_from("So, um, we should move the hives.") == "We should move the hives"


def test_a_title_is_the_whole_clean_sentence_that_needs_no_other():
    said = [
        "It was hard for him to move the hives.",
        "Bees hate it when you move the hives.",
        "Hives, you know the hives.",
    ]
    assert title_from(*said) == "Bees hate it when you move the hives"


def test_only_a_sentence_too_long_for_any_title_is_cut_and_that_shows():
    title = title_from("Bees " + " ".join(f"visit{at}" for at in range(30)) + ".")
    assert title.endswith("…")
    assert len(title) <= 100
