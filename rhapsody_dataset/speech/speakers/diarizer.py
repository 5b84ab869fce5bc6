"""From a recording and its timed words to each word's speaker."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from rhapsody_dataset import audio
from rhapsody_dataset.episode import Word
from rhapsody_dataset.speaker_labels import numbered_label
from rhapsody_dataset.speech.speakers.clustering import Voices
from rhapsody_dataset.speech.speakers.microphones import (
    Microphones,
    find_microphones,
    frame_powers,
    speakers_by_microphone,
)
from rhapsody_dataset.speech.speakers.spectrogram import Spectrogram
from rhapsody_dataset.speech.speakers.timbre import timbre_scores
from rhapsody_dataset.speech.speakers.turns import Pieces, change_costs, likeliest_speakers, split_pieces, word_seconds
from rhapsody_dataset.tracks import channel_blocks, has_several_signals, in_step, to_mono
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.errors import RhapsodyError
from rhapsody_dataset.utils.terminal import progress

logger = logging.getLogger(__name__)

# Raise it whenever the same sound and words would get other speakers.
_REVISION = 2


class Diarizer:
    """Tells one recording's speakers apart. Use it in a `with` block, since it keeps a temporary file.

    Args:
        media: The recording.
        count: How many people speak. By default that is found out.
        tracks: Files that hold the same recording again, with one participant in each.

    Example:
        >>> with Diarizer(Path("episode.mp3")) as diarizer:
        ...     words = diarizer.labelled(words)
    """

    def __init__(self, media: Path, count: int | None = None, tracks: Sequence[Path] = ()) -> None:
        self._media, self._count, self._tracks = media, count, tracks
        self._spectrogram = Spectrogram()
        self._stereo_powers: list[np.ndarray] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spectrogram.close()

    def hear(self, stereo: np.ndarray) -> None:
        """Take the next block of `audio.stereo_stream` at 16 kHz. Given them all, it need not decode the file again."""
        self._spectrogram.extend(to_mono(stereo))
        self._stereo_powers.append(frame_powers(stereo))

    def labelled(self, words: Sequence[Word]) -> tuple[Word, ...]:
        """Return the words with "Speaker 1", "Speaker 2" and so on, in order of first speech. The result is cached."""
        if not words:
            return ()
        sounds = [audio.sound_key(self._media), *map(cache.content_hash, self._tracks)]
        said = [(word.text, word.start, word.end) for word in words]
        entry = cache.cache_path("speakers", _REVISION, sounds, self._count, said)
        speakers = cache.cached_arrays(entry, lambda: {"speakers": self._speakers(words)})["speakers"].tolist()
        labels = {speaker: numbered_label(number) for number, speaker in enumerate(dict.fromkeys(speakers), 1)}
        return tuple(word._replace(speaker=labels[speaker]) for word, speaker in zip(words, speakers, strict=True))

    def _speakers(self, words: Sequence[Word]) -> np.ndarray:
        if self._count == 1:
            return np.zeros(len(words), int)
        if not self._stereo_powers:
            blocks = audio.stereo_stream(self._media, audio.SAMPLE_RATE)
            for block in progress(blocks, f"Finding the speakers of {self._media.name}", bar_format="{desc} {elapsed}"):
                self.hear(block)
        pieces = split_pieces(words)
        microphones = self._by_track_file(words, pieces) or self._by_channel(words, pieces)
        if microphones and self._count == len(np.unique(microphones.loudest)):
            return microphones.loudest
        voices = self._by_voice(words, pieces)
        if microphones and not self._count:
            return speakers_by_microphone(microphones, voices, word_seconds(words))
        return voices

    def _by_track_file(self, words: Sequence[Word], pieces: Pieces) -> Microphones | None:
        if len(self._tracks) < 2:
            return None
        try:
            streams = [(block[:, None] for block in audio.stream(track)) for track in self._tracks]
            powers = [frame_powers(np.hstack(blocks)) for blocks in in_step(streams, [1] * len(streams))]
        except RhapsodyError as error:
            logger.warning("%s The speakers of %s are found without its separate tracks.", error, self._media)
            return None
        return find_microphones(words, pieces, powers)

    def _by_channel(self, words: Sequence[Word], pieces: Pieces) -> Microphones | None:
        if has_several_signals(self._media):
            return find_microphones(words, pieces, map(frame_powers, channel_blocks(self._media)))
        return find_microphones(words, pieces, self._stereo_powers)

    def _by_voice(self, words: Sequence[Word], pieces: Pieces) -> np.ndarray:
        costs = change_costs(words)
        scores = pieces.by_word(Voices(pieces, self._spectrogram, self._count).scores()) * word_seconds(words)[:, None]
        heard, voices = np.unique(likeliest_speakers(scores, costs), return_inverse=True)
        if len(heard) == 1:
            return voices
        return likeliest_speakers(scores[:, heard] + timbre_scores(words, voices, self._spectrogram), costs)
