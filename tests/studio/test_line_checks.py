import pytest

from rhapsody_studio.summaries.writing import description
from rhapsody_studio.summaries.writing.checks import Evidence
from rhapsody_studio.summaries.writing.choosing import Line, best_line, best_subject, fault
from rhapsody_studio.summaries.writing.drafts import Draft
from rhapsody_studio.summaries.writing.numbers import with_digits

SAID = [
    "We lost twelve hives in the winter of 2019.",
    "The mites did not kill the queen.",
    "Ada Lovell sells honey in Kyoto for 3 million yen.",
    "Bo Tanaka said the frames were rotten.",
    "Sugar syrup keeps a weak colony alive.",
    "Lovell might close the shop.",
]


@pytest.fixture
def evidence():
    return Evidence(SAID, known=["Bees of Osaka"], speakers=["Cy Okafor"])


@pytest.mark.parametrize(
    "line",
    [
        "Losing 12 hives in 2019",
        "Ada Lovell's honey",
        "Honey for 3 million yen",
        "Keeping bees in Osaka",
        "The two discuss the 2019 losses",
        "Cy Okafor explains the winter",
        "Bo Tanaka says the frames were rotten",
        "Why “sugar syrup keeps a weak colony alive”",
    ],
)
def test_what_is_said_or_known_may_be_written(evidence, line):
    assert evidence.invention(line) is None


@pytest.mark.parametrize(
    ("line", "invention"),
    [
        ("Selling honey in Tokyo", "Tokyo"),
        ("Putin sells honey", "Putin"),
        ("The honey of Ada Tanaka", "Ada Tanaka"),
        ("Losing twenty hives", "20"),
        ("Losing 12 queens", "12"),
        ("Honey for 3 billion yen", "3"),
        ("Honey for 3 yen", "3"),
        ("Why “the mites won”", "“the mites won”"),
        ("Ada Lovell explains the winter", "Ada Lovell as a speaker"),
        ("Ada Lovell sits down with Cy Okafor", "Ada Lovell as a speaker"),
        ("This episode features Ada Lovell", "Ada Lovell as a speaker"),
        ("Ada Lovell on honey", "Ada Lovell as a speaker"),
        ("A hard winter, according to Ada Lovell", "Ada Lovell as a speaker"),
    ],
)
def test_an_invention_is_found(evidence, line, invention):
    assert evidence.invention(line) == invention


@pytest.mark.parametrize(
    ("task", "line", "cause"),
    [
        ("title", "How the mites killed the queen", "a negation that differs"),
        ("title", "Sugar syrup never keeps a colony alive", "a negation that differs"),
        ("title", "The secret economics of urban farming", "too many words that are not said"),
        ("title", "Lovell might close the shop", "a claim about a name"),
        ("topic", "Lovell's rotten frames", "words that are not said together"),
        ("title", "Why he lost the hives", "its form"),
        ("title", "Buy honey at https://honey.example", "its form"),
        ("title", "Buy honey at honey.com", "its form"),
        ("topic", "Why Lovell sells honey", "a claim about a name"),
        ("topic", "Honey and selling honey", "a repeated word"),
        ("title", "Hives", "its length"),
    ],
)
def test_a_line_that_changes_the_meaning_or_reads_badly_has_a_fault(evidence, task, line, cause):
    assert fault(task, Draft(line, -1.0), evidence) == cause


@pytest.mark.parametrize(
    ("task", "line", "cause"),
    [
        ("title", "Lovell might close the shop", None),
        ("title", "Lovell will close the shop", "a dropped hedge"),
        ("topic", "Lovell closed the shop", "a dropped hedge"),
    ],
)
def test_a_large_model_may_claim_of_a_name_what_was_said(evidence, task, line, cause):
    assert fault(task, Draft(line), evidence) == cause


def test_a_draft_with_a_name_must_be_surer_than_one_without(evidence):
    assert best_line("topic", [Draft("Honey in Kyoto", -7.0)], evidence) is None
    assert best_line("topic", [Draft("Rotten frames", -7.0)], evidence).text == "Rotten frames"


def test_the_likeliest_draft_without_a_fault_is_chosen(evidence):
    drafts = [Draft("Selling honey in Tokyo", -0.1), Draft("selling honey in Kyoto.", -0.5), Draft("A weak colony", -2)]
    assert best_line("topic", drafts, evidence).text == "Selling honey in Kyoto"


def test_words_that_were_said_together_win_over_a_likelier_draft(evidence):
    assert (
        best_line("topic", [Draft("Rotten honey", -2.0), Draft("Rotten frames", -3.0)], evidence).text
        == "Rotten frames"
    )


def test_a_subject_is_not_just_one_chapters_topic():
    drafts = [Draft("Feeding syrup", -1.0), Draft("Hives in winter", -2.0)]
    assert best_subject(drafts, "Winter", ["Why hives fail", "Feeding syrup", "Moving hives"]) == "Hives in winter"


TOPICS = [
    Line("Why hives fail", -0.5),
    Line("Kyoto honey", -0.2),
    Line("Feeding syrup", -0.9),
    Line("Hives that fail", -1),
]


def test_a_description_lists_distinct_topics_in_order():
    assert description.composed(["Ada Lovell", "Bo Tanaka"], "Keeping bees", TOPICS, 80) == (
        "Ada Lovell and Bo Tanaka discuss keeping bees. "
        "The episode covers why hives fail, Kyoto honey, and feeding syrup."
    )


def test_a_first_word_keeps_its_capital_as_the_episode_spells_it():
    topics, said = [Line("Apple's orchards", 0), Line("Requeening", 0)], ["We visited Apple.", "Try requeening."]
    assert description.composed([], None, topics, 80, said) == "This episode covers Apple's orchards and requeening."


def test_a_short_description_keeps_the_surest_topics():
    assert (
        description.composed([], "Keeping bees", TOPICS, 10)
        == "This episode is about keeping bees. It covers Kyoto honey."
    )


def test_a_language_models_description_ends_before_its_first_invention(evidence):
    written = "Cy Okafor talks about hives. Senator Ada Lovell explains honey. She also sells it."
    assert description.checked(written, evidence, 80) == "Cy Okafor talks about hives."


@pytest.mark.parametrize(
    ("said", "digits"),
    [
        ("twenty five hives", "25 hives"),
        ("two point five acres", "2.5 acres"),
        ("two hundred fifty bees", "250 bees"),
        ("a thousand and one", "1000 and one"),
        ("10,000 or three million", "10000 or 3 million"),
    ],
)
def test_a_number_in_words_is_one_number(said, digits):
    assert with_digits(said.split()) == digits.split()


def test_a_language_models_description_holds_no_address(evidence):
    assert description.checked("It is about hives. Subscribe at honey.com now.", evidence, 80) == "It is about hives."
