import json
import math
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from transformers import AutoModel, Trainer, TrainingArguments

from rhapsody_model import PASSAGE_MODEL, PassageConfig, PassageModel
from rhapsody_model.loading import load_passage_model
from rhapsody_model.models.configuration_passage import HEADS
from rhapsody_model.models.modeling_passage import IGNORED, by_head
from tests.helpers import chatter, run_without_our_package

PINNED_WORDS = "this episode is brought to you by acme so why does bread go stale i asked a baker in paris".split()
LOGITS = sum(map(len, HEADS.values()))


@pytest.fixture(scope="module")
def shipped():
    return load_passage_model()


@pytest.fixture
def tiny():
    torch.manual_seed(0)
    encoder = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 1}
    return PassageModel(PassageConfig(encoder=encoder, window_tokens=24, margin_tokens=4, term_buckets=64)).eval()


def answering(model, logits_of):
    """Give a model an encoder whose states are the logits that a test chooses for windows of ids."""
    model.encoder.forward = lambda ids, _: SimpleNamespace(last_hidden_state=logits_of(ids))
    model.heads = torch.nn.Identity()
    return model


def unlabelled(*shape):
    return torch.full((*shape, LOGITS), float(IGNORED))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("marks", [0.9945, 0.0028, 0.0014, 0.1455]),
        ("cases", [0.9958, 0.0133, 0.902, 0.0]),
        ("advert", [0.7798, 0.6816, 0.0968, 0.2935]),
        ("housekeeping", [0.0803, 0.0957, 0.2381, 0.2447]),
        ("opening", [0.0347, 0.0884, 0.0356, 0.2601]),
        ("closing", [0.0575, 0.0106, 0.0151, 0.0173]),
        ("postable", [0.0773, 0.1743, 0.2149, 0.2253]),
        ("pick", [-0.6167, -0.1689, 0.2679, 0.4399]),
    ],
)
def test_the_shipped_model_predicts_what_it_did(shipped, name, expected):
    """After a deliberate new training, replace the numbers."""
    model, tokenizer = shipped
    values = getattr(model.predict(PINNED_WORDS, tokenizer), name).reshape(len(PINNED_WORDS), -1)
    assert values[[0, 7, 13, 19], 0].tolist() == pytest.approx(expected, abs=2e-3)


def test_case_and_punctuation_change_no_prediction(shipped):
    model, tokenizer = shipped
    written, raw = (model.predict(text.split(), tokenizer) for text in ("Why, I’m in PARIS!", "why i'm in paris"))
    for name, values in vars(raw).items():
        np.testing.assert_array_equal(getattr(written, name), values)


@pytest.mark.parametrize("count", [1, 17, 18, 19, 20, 33, 300])
def test_each_word_gets_its_own_first_tokens_logits_across_windows(shipped, tiny, count):
    _, tokenizer = shipped
    words = f"zorbonically — {chatter(40)}".split()[:count]
    # Each token's logits are its own id.
    answering(tiny, lambda ids: ids[..., None].float().expand(-1, -1, LOGITS))
    pieces = tokenizer([word.lower().strip(".—") for word in words], add_special_tokens=False)["input_ids"]
    expected = [ids[0] if ids else tokenizer.unk_token_id for ids in pieces]
    logits, states = tiny.read_words(words, tokenizer)
    assert logits["pick"][:, 0].tolist() == states[:, 0].tolist() == expected


def test_a_word_has_a_margin_of_context_on_both_sides(shipped, tiny):
    answering(tiny, lambda ids: torch.arange(24.0)[:, None].expand(len(ids), -1, LOGITS))
    places = tiny.read_words(["the"] * 101, shipped[1])[0]["pick"][4:-4, 0]
    assert places.min() == 1 + 4
    assert places.max() == 22 - 4


def test_a_sentence_that_is_talk_by_itself_is_not_taken_for_the_advert_beside_it(shipped, tiny):
    _, tokenizer = shipped
    code, stop = tokenizer.convert_tokens_to_ids(["code", "now"])

    def logits_of(ids):
        """A sentence ends on "now", and every word of a window that holds "code" is an advert's."""
        logits = torch.zeros(*ids.shape, LOGITS)
        by_head(logits)["mark"][..., 0] = torch.where(ids == stop, -9.0, 9.0)
        by_head(logits)["section"][..., 1] = torch.where((ids == code).any(1, keepdim=True), 6.0, -6.0)
        return logits

    answering(tiny, logits_of)
    advert = tiny.predict("we walk home now use the code now they sleep well now".split(), tokenizer).advert
    assert (advert > 0.5).tolist() == [False] * 4 + [True] * 4 + [False] * 4


def test_an_advert_deep_in_a_long_input_is_found_at_its_own_words(shipped):
    model, tokenizer = shipped
    read = "This episode is brought to you by Zorbo. Go to zorbo dot com and use promo code walk for ten percent off."
    before, after = chatter(50).split(), chatter(50, seed=1).split()
    advert = model.predict([*before, *read.split(), *after], tokenizer).advert
    assert len(advert) == len(before) + len(read.split()) + len(after)
    assert len(before) <= advert.argmax() < len(advert) - len(after)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"heads": {**HEADS, "laughter": ["laughter"]}}, "has the heads .*laughter"),
        ({"heads": {**HEADS, "section": ["advert", "talk", "housekeeping"]}}, "has the heads"),
        ({"pick_features": ["loudness_30"]}, "reads the feature 'loudness_30'"),
        ({"format_version": 2}, "from a newer Rhapsody"),
    ],
)
def test_a_config_that_this_code_would_misread_is_refused(tmp_path, change, cause):
    config = Path(shutil.copy(Path(PASSAGE_MODEL, "config.json"), tmp_path))
    config.write_text(json.dumps(json.loads(config.read_bytes()) | change))
    with pytest.raises(ValueError, match=cause):
        PassageConfig.from_pretrained(tmp_path)


def test_the_loss_counts_only_the_tokens_and_heads_that_have_labels(tiny):
    labels = unlabelled(1, 3)
    by_head(labels)["pick"][0, 1] = 1
    output = tiny(torch.tensor([[5, 6, 7]]), labels=labels)
    assert output.loss.item() == pytest.approx(-by_head(output.logits)["pick"][0, 1].sigmoid().log().item())


def test_a_label_may_allow_several_classes(tiny):
    labels = unlabelled(1, 3)
    by_head(labels)["section"][0, 2] = torch.tensor([1.0, 0, 1])
    output = tiny(torch.tensor([[5, 6, 7]]), labels=labels)
    talk, _, housekeeping = by_head(output.logits)["section"][0, 2].softmax(0).tolist()
    assert output.loss.item() == pytest.approx(-math.log(talk + housekeeping), abs=1e-6)


def test_a_batch_without_labels_has_no_loss(tiny):
    assert tiny(torch.tensor([[5, 6, 7]]), labels=unlabelled(1, 3)).loss == 0


@pytest.mark.slow
def test_a_plain_trainer_lowers_the_loss_on_partly_labelled_windows(tiny, tmp_path):
    ids, labels = torch.randint(5, 15, (16, 12)), unlabelled(16, 12)
    by_head(labels)["pick"][:8, :, 0] = ids[:8] % 2
    by_head(labels)["section"][8:] = torch.eye(3)[ids[8:] % 3]
    windows = [{"input_ids": window, "labels": label} for window, label in zip(ids, labels, strict=True)]
    arguments = TrainingArguments(tmp_path, max_steps=60, learning_rate=0.02, use_cpu=True, save_strategy="no")
    before = tiny(ids, labels=labels).loss.item()
    Trainer(tiny, arguments, train_dataset=windows).train()
    assert tiny.eval()(ids, labels=labels).loss.item() < before / 3


def test_a_saved_model_predicts_the_same_through_automodel(shipped, tiny, tmp_path):
    for counted in (tiny.term_weights, tiny.log_word_rates, tiny.pick_weights):
        counted.normal_()
    tiny.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path)
    before, after = (model.predict(PINNED_WORDS, shipped[1]) for model in (tiny, loaded))
    for name, values in vars(before).items():
        np.testing.assert_allclose(getattr(after, name), values, atol=1e-6)


@pytest.mark.slow
def test_a_saved_model_loads_without_our_package(tiny, tmp_path):
    tiny.save_pretrained(tmp_path)
    code = """
import torch, transformers
model = transformers.AutoModel.from_pretrained(".", trust_remote_code=True)
print(json.dumps(model(torch.tensor([[5, 6, 7]])).logits.tolist()))
"""
    expected = tiny(torch.tensor([[5, 6, 7]])).logits.detach()
    np.testing.assert_allclose(run_without_our_package(code, tmp_path), expected, atol=1e-6)
