"""Which of a recording's tracks and channels make its sound: every speaker, and each of them once.

A recorder may give each speaker a track or a channel. Beside those may lie a mix of them all, a copy in another
codec, a dub or a commentary. Tags rule out what they can, and the sound itself decides the rest.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rhapsody_dataset.ffmpeg import track_blocks
from rhapsody_dataset.media import AudioTrack, Media, probe
from rhapsody_dataset.speech.detector import VoiceDetector
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.errors import RhapsodyError

# Raise it whenever the same file would get another mix.
_REVISION = 1
_RATE = 16_000
_SILENT_POWER = 1e-8

# Signals are compared a second at a time, below 1.5 kHz, and up to a quarter of a second apart.
_MAX_LAG_S = 0.25
_COMPARED_HZ = 1500
_LAG_RATE = 6400
# Unrelated speech stays under this.
_MIN_CORRELATION = 0.4
# A mix holds a speaker at no less than this amplitude, which lies between the two according to how loud the mix is.
# A microphone that picks up the next seat holds less.
_MIN_GAINS = (0.15, 0.45)
# A signal is a copy where no more than this share of its energy is missing from another.
_MAX_MISSING = 0.1

# A second is a signal's own speech if the detector hears this much of it, within 10 dB of the signal's level.
_MIN_VOICED = 0.3
_MIN_OWN_POWER = 0.1
# People take turns, where a dub or a commentary speaks at the same time as the original.
_MIN_SHARE_OF_DUB, _MIN_SHARE_OF_ORIGINAL = 0.65, 0.25
_MIN_UNRELATED = 0.6


class MixInput(NamedTuple):
    """A track that is heard."""

    track: AudioTrack
    channels: tuple[int, ...] | None
    """The channels to sum in the centre, or None for the track as it plays in stereo."""
    delay: float
    """Seconds of silence that put it in step with the others."""


class _Signal(NamedTuple):
    """What may be one speaker: a mono or stereo track, or one channel of a wider one."""

    track: AudioTrack
    channel: int | None


class _Comparison(NamedTuple):
    """Signals side by side. In a square array, [a, b] tells of signal a within signal b."""

    audible: np.ndarray
    """Whether each signal has any sound."""
    speaking: np.ndarray
    """Seconds × signals."""
    missing: np.ndarray
    """The share of a's energy that b does not hold at a useful level."""
    unrelated: np.ndarray
    """The share of a's energy of which b holds no trace."""


def mix_inputs(path: Path) -> list[MixInput]:
    """Return what to sum for a recording's sound. Where there is a choice, the file is listened to, once."""
    media = probe(path)
    if not media.audio_tracks:
        raise RhapsodyError(f"{path} has no audio track.")
    signals = [signal for track in _programme_tracks(media) for signal in _signals(track)]
    if len(signals) > 1:
        entry = cache.cache_path("mixes", cache.content_hash(path), _REVISION)
        kept = cache.cached_arrays(entry, lambda: {"kept": np.array(_choose(_compare(path, media, signals)))})["kept"]
        signals = [signals[number] for number in kept]
    tracks = sorted({signal.track for signal in signals}, key=lambda track: track.index)
    return [MixInput(track, _channels(track, signals), _delay(media, track, tracks)) for track in tracks]


def has_several_signals(path: Path) -> bool:
    """Whether a recording has more to hear than one mono or stereo track."""
    return sum(len(_signals(track)) for track in _programme_tracks(probe(path))) > 1


def channel_blocks(path: Path) -> Iterator[np.ndarray]:
    """Yield every channel of every track that no tag rules out, side by side, as 16 kHz samples × channels."""
    media = probe(path)
    tracks = _programme_tracks(media)
    streams = [track_blocks(path, track, _RATE, downmix=False, delay=_delay(media, track, tracks)) for track in tracks]
    return map(np.hstack, in_step(streams, [len(track.channels) for track in tracks]))


def to_mono(stereo: np.ndarray) -> np.ndarray:
    """Mix 16 kHz samples × 2 down. Wherever the channels' phases are opposite, take their difference."""
    left, right = stereo[:, 0], stereo[:, 1]
    mono = (left + right) / 2
    for start in range(0, len(mono), _RATE // 2):
        window = slice(start, start + _RATE // 2)
        side = (left[window] - right[window]) / 2
        if np.square(side).sum() > 4 * np.square(mono[window]).sum():
            mono[window] = side
    return mono


def in_step(streams: Sequence[Iterator[np.ndarray]], widths: Sequence[int]) -> Iterator[list[np.ndarray]]:
    """Yield a block of each stream at a time, padded to one length. `widths` are their numbers of channels."""
    for blocks in zip_longest(*streams):
        length = max(len(block) for block in blocks if block is not None)
        padded = [np.zeros((length, width), np.float32) for width in widths]
        for target, block in zip(padded, blocks, strict=True):
            if block is not None:
                target[: len(block)] = block
        yield padded


def _programme_tracks(media: Media) -> list[AudioTrack]:
    """Return the track that a player would choose, then those that no tag marks as another version of it."""
    main, *others = sorted(media.audio_tracks, key=lambda track: (not track.is_default, track.is_alternative))
    same_language = (
        track for track in others if not main.language or not track.language or track.language == main.language
    )
    return [main, *(track for track in same_language if not track.is_alternative)]


def _signals(track: AudioTrack) -> list[_Signal]:
    if len(track.channels) <= 2:
        return [_Signal(track, None)]
    centre_first = sorted(range(len(track.channels)), key=lambda channel: track.channels[channel] != "FC")
    return [_Signal(track, channel) for channel in centre_first]


def _channels(track: AudioTrack, kept: Sequence[_Signal]) -> tuple[int, ...] | None:
    channels = sorted(signal.channel for signal in kept if signal.track == track and signal.channel is not None)
    is_surround_mix = [track.channels[channel] for channel in channels] == ["FC"]
    return None if is_surround_mix or not channels else tuple(channels)


def _delay(media: Media, track: AudioTrack, tracks: Sequence[AudioTrack]) -> float:
    """ffmpeg starts whichever track it reads from a transport stream at zero. Elsewhere it keeps their places."""
    return track.start - min(other.start for other in tracks) if media.is_transport_stream else 0.0


def _choose(comparison: _Comparison) -> list[int]:
    """Return the numbers of the signals to sum. Of two that serve as well, the earlier is taken."""
    # Music and noise on a track of their own are left out, unless they are all that there is.
    has_speech = comparison.speaking.any(0)
    wanted = np.flatnonzero(has_speech if has_speech.any() else comparison.audible).tolist()
    originals: list[int] = []
    for number in wanted:
        if not any(_talks_over(comparison, number, original) for original in originals):
            originals.append(number)

    def left_out_by(number: int) -> float:
        return round(float(comparison.missing[originals, number].sum()), 2)

    kept: list[int] = []
    for number in sorted(originals, key=left_out_by):  # so a whole mix comes before its parts
        if all(comparison.missing[number, other] > _MAX_MISSING for other in kept):
            kept.append(number)
    return kept or [0]


def _talks_over(comparison: _Comparison, dub: int, original: int) -> bool:
    in_dub, in_original = comparison.speaking[:, dub], comparison.speaking[:, original]
    both = (in_dub & in_original).sum()
    return bool(
        both > _MIN_SHARE_OF_DUB * in_dub.sum()
        and both > _MIN_SHARE_OF_ORIGINAL * in_original.sum()
        and comparison.unrelated[dub, original] > _MIN_UNRELATED
    )


def _compare(path: Path, media: Media, signals: Sequence[_Signal]) -> _Comparison:
    detectors = [VoiceDetector() for _ in signals]
    voiced_shares, products = [], []
    for second in _seconds(path, media, signals):
        scores = (detector.score(sound)[1] for detector, sound in zip(detectors, second, strict=True))
        voiced_shares.append([np.mean(probabilities > 0.5) for probabilities in scores])
        products.append(_peak_products(second))
    if not products:
        raise RhapsodyError(f"{path} has an audio track with no sound in it.")
    product = np.stack(products)
    power = np.einsum("saa->sa", product) + _SILENT_POWER / 100
    level = np.square(power).sum(0) / power.sum(0)  # weighted by energy, so that silences do not lower it
    weights = power / power.sum(0)

    is_related = product > _MIN_CORRELATION * np.sqrt(power[:, :, None] * power[:, None, :])
    min_gain = np.clip(_MIN_GAINS[1] * np.sqrt(level[None, :] / level[:, None]), *_MIN_GAINS)
    is_held = is_related & (product > min_gain * power[:, :, None])
    is_voiced = np.array(voiced_shares) > _MIN_VOICED
    return _Comparison(
        audible=level > _SILENT_POWER,
        speaking=is_voiced & (power > _MIN_OWN_POWER * level),
        missing=np.einsum("sa,sab->ab", weights, ~is_held),
        unrelated=np.einsum("sa,sab->ab", weights, ~is_related),
    )


def _seconds(path: Path, media: Media, signals: Sequence[_Signal]) -> Iterator[np.ndarray]:
    """Yield the recording a second at a time, as signals × samples."""
    tracks = list(dict.fromkeys(signal.track for signal in signals))
    streams = [
        track_blocks(path, track, _RATE, downmix=len(track.channels) <= 2, delay=_delay(media, track, tracks))
        for track in tracks
    ]
    for blocks in in_step(streams, [max(2, len(track.channels)) for track in tracks]):
        block_of = dict(zip(tracks, blocks, strict=True))
        sounds = np.stack(
            [to_mono(block_of[track]) if channel is None else block_of[track][:, channel] for track, channel in signals]
        )
        sounds = np.pad(sounds, [(0, 0), (0, -sounds.shape[1] % _RATE)])
        yield from np.split(sounds, sounds.shape[1] // _RATE, axis=1)


def _peak_products(second: np.ndarray) -> np.ndarray:
    """Return, for each pair of signals, their mean product at the lag where it is largest. The diagonal is power."""
    padded_s = 1 + _MAX_LAG_S
    centred = second - second.mean(1, keepdims=True)
    spectra = np.fft.rfft(centred, round(padded_s * _RATE))[:, : round(padded_s * _COMPARED_HZ)]
    lags = round(_MAX_LAG_S * _LAG_RATE)
    products = np.zeros((len(second), len(second)), np.float32)
    for number, spectrum in enumerate(spectra):
        by_lag = np.abs(np.fft.irfft(spectrum * spectra[number:].conj(), round(padded_s * _LAG_RATE)))
        peaks = np.maximum(by_lag[:, :lags].max(1), by_lag[:, -lags:].max(1))
        products[number, number:] = products[number:, number] = peaks
    return products * (_LAG_RATE / _RATE**2)
