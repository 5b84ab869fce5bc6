"""Whisper on chunks of speech. No chunk sees another's text, so an error cannot spread and a run can resume."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, chain, pairwise, repeat
from typing import NamedTuple, TypeVar

import numpy as np
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_ctranslate2_storage, get_suppressed_tokens
from scipy.sparse import csr_array

from rhapsody_dataset.episode import Word
from rhapsody_dataset.loops import without_loops
from rhapsody_dataset.speech.choice import ENGLISH_MODEL
from rhapsody_dataset.speech.device import load_whisper
from rhapsody_dataset.speech.names import with_names
from rhapsody_dataset.speech.vad import Chunk
from rhapsody_dataset.speech.weights import converted_model, hub_name
from rhapsody_dataset.transcripts.cues import Cue, join_fragments
from rhapsody_dataset.utils.machine import cores, release_memory

# Whisper's own limits for a failed decoding.
_MAX_COMPRESSION = 2.4
_MIN_LOG_PROBABILITY = -1.0
_NO_SPEECH = 0.6
_MAX_TOKENS = 224
# People say about four tokens a second. Far fewer means that the decoder stopped early.
_MIN_TOKENS_PER_S = 1.5
_LAST_SOUND_S = 0.25
# The decoder attends to a word about this long before a forced alignment starts it.
_ATTENTION_LEAD_S = 0.1
# Aligning to every second state of the encoder places words as well, in 60% of the time.
_ALIGNMENT_STRIDE = 2
# A step of the decoder costs as much for its weights as for four chunks, and each chunk holds its attention's keys.
_DECODED_TOGETHER = 4
_SURE_OF_LANGUAGE = 0.9
_UNSPACED_LANGUAGES = frozenset(["zh", "ja", "th", "lo", "my", "yue"])

_Advance = Callable[[float], object]
_Result = TypeVar("_Result")


class _Hypothesis(NamedTuple):
    tokens: list[int]
    log_probability: float
    no_speech_probability: float


class Recognizer:
    """A loaded Whisper model, which several threads may call at once.

    Args:
        model: A short name, a Hub name or a folder.
        workers: How many chunks it works on at a time. They share the cores.
        names: Spellings to expect. They change no other word.
        low_memory: Whether to take a little more time, and less memory.
    """

    def __init__(self, model: str, workers: int, names: Sequence[str] = (), *, low_memory: bool = False) -> None:
        self._names, self._low_memory = names, low_memory
        self._model = load_whisper(converted_model(model), workers, max(1, cores() // workers))
        self._pool = ThreadPoolExecutor(workers)
        # This model decodes from every second state with hardly more errors, a third sooner. whisper-base does not.
        self._stride = 2 if hub_name(model) == ENGLISH_MODEL else 1
        # A dense product would start BLAS's threads, which spin beside the workers and round by their number.
        self._model.feature_extractor.mel_filters = csr_array(self._model.feature_extractor.mel_filters)

    def close(self) -> None:
        """Give back its memory. It cannot be used again."""
        self._pool.shutdown(cancel_futures=True)
        del self._model
        release_memory()

    @property
    def languages(self) -> list[str]:
        """The codes of the languages that it knows."""
        return self._model.supported_languages

    def language_of(self, chunks: Sequence[Chunk]) -> str:
        """Return the code of the language of most of the speech. Every third chunk decides, if they leave no doubt."""
        if not self._model.model.is_multilingual:
            return "en"
        sampled = chunks[::-3]
        votes = sum(self._pool.map(self._language_votes, sampled), Counter[str]())
        if max(votes.values(), default=0) < _SURE_OF_LANGUAGE * votes.total():
            others = [chunk for at, chunk in enumerate(reversed(chunks)) if at % 3]
            votes = sum(self._pool.map(self._language_votes, others), votes)
        return votes.most_common(1)[0][0]

    def is_common(self, word: str) -> bool:
        """Whether a word is usually in lower case. The vocabulary lists its pieces from the most frequent down."""
        lower, capitalized = (
            self._model.hf_tokenizer.encode(f" {text}", add_special_tokens=False).ids
            for text in (word.lower(), word.capitalize())
        )
        return len(lower) < len(capitalized) or (len(lower) == len(capitalized) == 1 and lower < capitalized)

    def words(self, chunks: Sequence[Chunk], language: str, advance: _Advance = lambda _: None) -> list[Word]:
        """Return the chunks' words, timed in seconds of the recording. `advance` gets each share of the work done."""
        return list(chain.from_iterable(self.words_by_chunk(chunks, language, advance)))

    def words_by_chunk(self, chunks: Sequence[Chunk], language: str, advance: _Advance) -> list[list[Word]]:
        """Return the same as `words`, with each chunk's apart."""

        def counted(results: Iterable[_Result]) -> Iterator[_Result]:
            for result in results:
                advance(1 / (2 * len(chunks)))  # encoding is about half of the work
                yield result

        tokenizer = Tokenizer(self._model.hf_tokenizer, self._model.model.is_multilingual, "transcribe", language)
        encoded = np.concatenate(list(counted(self._pool.map(self._encode, chunks))))
        if self._low_memory:  # the decoder has no use for the blocks that the encoder freed
            release_memory()
        hypotheses = self._decode_all(encoded, tokenizer)
        heard = list(counted(self._pool.map(self._timed, hypotheses, chunks, encoded[:, None], repeat(tokenizer))))
        if self._names:
            primed = self._decode_all(encoded, tokenizer, hints=f"{', '.join(self._names)}.")
            texts = (tokenizer.decode(hypothesis.tokens).split() for hypothesis in primed)
            heard = list(map(with_names, heard, texts, repeat(self._names)))
        return heard

    def _encode(self, chunk: Chunk) -> np.ndarray:
        """Return (1, 1500, width). A batch is no quicker here, and its attention takes hundreds of megabytes."""
        spectrum = pad_or_trim(self._model.feature_extractor(chunk.samples)[..., :-1])
        return np.array(self._model.model.encode(get_ctranslate2_storage(spectrum[None]), to_cpu=True))

    def _language_votes(self, chunk: Chunk) -> Counter[str]:
        """Return how many seconds of its speech are likely in each language."""
        (languages,) = self._model.model.detect_language(get_ctranslate2_storage(self._encode(chunk)))
        return Counter({token.strip("<|>"): probability * chunk.speech_seconds for token, probability in languages})

    def _decode_all(self, encoded: np.ndarray, tokenizer: Tokenizer, hints: str | None = None) -> list[_Hypothesis]:
        """Decode greedily, in even batches."""
        size = _DECODED_TOGETHER * self._stride // (2 if self._low_memory else 1)
        batches = np.array_split(encoded[:, :: self._stride], math.ceil(len(encoded) / size))
        return list(chain.from_iterable(self._pool.map(self._decode, batches, repeat(tokenizer), repeat(hints))))

    def _decode(
        self, encoded: np.ndarray, tokenizer: Tokenizer, hints: str | None = None, *, careful: bool = False
    ) -> list[_Hypothesis]:
        """Decode greedily, or carefully: with a beam, and with timestamps, which keep the decoder moving."""
        prompt = self._model.get_prompt(tokenizer, [], without_timestamps=not careful, hotwords=hints)
        results = self._model.model.generate(
            get_ctranslate2_storage(encoded),
            [prompt] * len(encoded),
            beam_size=5 if careful else 1,
            repetition_penalty=1.1 if careful else 1.0,
            max_length=2 * _MAX_TOKENS,
            suppress_tokens=get_suppressed_tokens(tokenizer, [-1]),
            return_scores=True,
            return_no_speech_prob=True,
        )
        return [
            _Hypothesis(
                tokens=[token for token in result.sequences_ids[0] if token < tokenizer.eot],
                log_probability=result.scores[0],
                no_speech_probability=result.no_speech_prob,
            )
            for result in results
        ]

    def _checked(self, hypothesis: _Hypothesis, chunk: Chunk, encoded: np.ndarray, tokenizer: Tokenizer) -> list[int]:
        """Return the tokens to keep, decoding again where the first try looped or stopped early."""

        def faults(candidate: _Hypothesis) -> tuple[bool, bool]:
            text = tokenizer.decode(candidate.tokens).encode()
            looped = len(text) > _MAX_COMPRESSION * len(zlib.compress(text)) or len(candidate.tokens) >= _MAX_TOKENS - 4
            stopped_early = len(candidate.tokens) < _MIN_TOKENS_PER_S * chunk.speech_seconds
            return looped, stopped_early

        if any(faults(hypothesis)):
            hypothesis = min(self._decode(encoded, tokenizer, careful=True)[0], hypothesis, key=faults)
        silent = hypothesis.no_speech_probability > _NO_SPEECH and hypothesis.log_probability < _MIN_LOG_PROBABILITY
        return [] if silent else hypothesis.tokens

    def _timed(self, hypothesis: _Hypothesis, chunk: Chunk, encoded: np.ndarray, tokenizer: Tokenizer) -> list[Word]:
        """Return one chunk's words."""
        tokens = self._checked(hypothesis, chunk, encoded, tokenizer)
        if not tokens:
            return []
        cues: list[Cue] = []
        for piece in self._pieces(tokens, chunk, encoded, tokenizer):
            # A mark is aligned to its word's last sound and to the pause after that. Only the sound is the word's.
            if cues and not any(map(str.isalnum, piece.text)) and not piece.text.startswith(" "):
                end = min(piece.end or 0.0, (cues[-1].end or 0.0) + _LAST_SOUND_S)
                cues[-1] = cues[-1]._replace(text=cues[-1].text + piece.text, end=end)
            else:
                cues.append(piece)
        if tokenizer.language_code not in _UNSPACED_LANGUAGES:
            cues = join_fragments(cues)
        spoken = (cue for cue in cues if any(map(str.isalnum, cue.text)) or cue.text.strip() in ("&", "+", "%"))
        return without_loops(
            [
                Word(cue.text.strip(), *chunk.place(cue.start or 0.0, cue.end or 0.0), confidence=cue.confidence)
                for cue in spoken
            ]
        )

    def _pieces(self, tokens: list[int], chunk: Chunk, encoded: np.ndarray, tokenizer: Tokenizer) -> Iterator[Cue]:
        """Yield each word and mark, timed in the chunk by the decoder's attention, with its tokens' probability."""
        frames = len(chunk.samples) // self._model.feature_extractor.hop_length // _ALIGNMENT_STRIDE
        states = get_ctranslate2_storage(encoded[:, ::_ALIGNMENT_STRIDE])
        (aligned,) = self._model.model.align(states, tokenizer.sot_sequence, [tokens], frames, median_filter_width=3)
        # The path runs through the tokens and the states together. A token starts where the path first reaches it.
        token_numbers, state_numbers = np.array(aligned.alignments).T
        reached = state_numbers[np.unique(token_numbers, return_index=True)[1]]
        texts, pieces = tokenizer.split_to_word_tokens(tokens)
        bounds = [0, *accumulate(map(len, pieces))]
        times = reached[bounds] * _ALIGNMENT_STRIDE / self._model.tokens_per_second
        # After a mark, early is right: that is where clips are cut, and a late start would lose a sound.
        times[1:] += [_ATTENTION_LEAD_S if text[-1:].isalnum() else 0.0 for text in texts]
        times = np.minimum.accumulate(times[::-1])[::-1]
        probabilities = aligned.text_token_probs
        for text, (first, stop), (start, end) in zip(texts, pairwise(bounds), pairwise(times.tolist()), strict=True):
            yield Cue(text, start, end, confidence=round(math.prod(probabilities[first:stop]), 3))
