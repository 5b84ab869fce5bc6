"""From an episode's files to the Episode: read its transcript, or else transcribe it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rhapsody_dataset import audio
from rhapsody_dataset.episode import Episode, Word, clock
from rhapsody_dataset.language import language_of
from rhapsody_dataset.media import probe
from rhapsody_dataset.sources.info import describe
from rhapsody_dataset.sources.local import EpisodeFiles
from rhapsody_dataset.sources.matching import check_against_audio
from rhapsody_dataset.sources.zoom_tracks import participant_tracks
from rhapsody_dataset.speaker_labels import is_numbered_label
from rhapsody_dataset.speech.transcribe import Transcriber
from rhapsody_dataset.transcripts import NotATranscriptError, Transcript, read_transcript
from rhapsody_dataset.utils.errors import RhapsodyError

if TYPE_CHECKING:
    from rhapsody_dataset.speech.speakers.diarizer import Diarizer

logger = logging.getLogger(__name__)

# Captions linger a little after the sound ends, and a host's stated duration is rounded.
_OVERRUN_S = 5.0
# Editors' timelines start at 01:00:00, and broadcasters' at 10:00:00. Speech starts within minutes of that.
_TIMELINE_STARTS_S = (3600, 36_000)
_MAX_LEAD_IN_S = 600.0
# A transcript that starts later than this counts from somewhere else, such as midnight.
_LATEST_START_S = 3540.0
# A transcript that leaves out more than this, and more than this share of its recording, is of a part.
_MAX_UNCOVERED_S, _MAX_UNCOVERED_SHARE = 30.0, 0.25
# Between timestamps that are further apart, as a paragraph's are, too few words lie on their own sound.
_MAX_STAMP_GAP_S = 15.0


class _UnfitError(RhapsodyError):
    """A transcript that is of another cut of its recording, or of only a part."""


class _Chosen(NamedTuple):
    transcript: Transcript
    is_heard: bool
    """Whether its words were heard in the recording, at their times."""


def load_episode(
    files: EpisodeFiles,
    transcriber: Transcriber | None = None,
    *,
    find_speakers: bool = False,
    speaker_count: int | None = None,
) -> Episode:
    """Gather an episode's words, length and description. Raise RhapsodyError where they cannot be trusted.

    A transcript that has a recording is checked against it. It is shifted if all its times are off by one amount,
    and otherwise gives way to `transcriber`, unless the user named it.

    Args:
        files: One of `find_episodes`.
        transcriber: The recognizer, if not the default one.
        find_speakers: Whether to tell the speakers apart by the recording, where no transcript labels any.
        speaker_count: How many there are, if that is known.
    """
    episode, transcriber = describe(files), transcriber or Transcriber()
    if not find_speakers or files.media is None:
        return _with_words(episode, files, _best_transcript(files, episode.duration or None, transcriber).transcript)
    with _diarizer(files.media, speaker_count) as diarizer, transcriber.sharing_sound(diarizer.hear):
        transcript, is_heard = _best_transcript(files, episode.duration or None, transcriber)
        episode = _with_words(episode, files, transcript)
        if _has_speakers(episode.words) or not is_heard:
            return episode
        if not _is_finely_timed(transcript):
            logger.info("%s: its transcript has too few timestamps to tell its speakers apart.", files.origin)
            return episode
        return replace(episode, words=diarizer.labelled(episode.words), diarized=True)


def with_found_speakers(episode: Episode) -> Episode:
    """Tell the speakers apart in an episode that has a recording and whose words are timed, but not labelled."""
    if episode.media is None or not episode.word_timed or _has_speakers(episode.words):
        return episode
    with _diarizer(episode.media, None) as diarizer:
        return replace(episode, words=diarizer.labelled(episode.words), diarized=True)


def _has_speakers(words: Sequence[Word]) -> bool:
    return any(word.speaker for word in words)


def _has_our_labels(files: EpisodeFiles, words: Sequence[Word]) -> bool:
    """Whether the words come from the three files that `rhapsody transcribe` writes, with voices that it numbered."""
    return any(word.speaker and is_numbered_label(word.speaker) for word in words) and any(
        all(path.with_suffix(suffix).is_file() for suffix in (".srt", ".vtt", ".txt")) for path in files.transcripts
    )


def _diarizer(recording: Path, count: int | None) -> "Diarizer":
    from rhapsody_dataset.speech.speakers.diarizer import Diarizer

    return Diarizer(recording, count, participant_tracks(recording))


def _is_finely_timed(transcript: Transcript) -> bool:
    speech_s = sum(word.end - word.start for word in transcript.words)
    return transcript.word_timed or speech_s <= _MAX_STAMP_GAP_S * len(transcript.stamps)


def _with_words(episode: Episode, files: EpisodeFiles, transcript: Transcript) -> Episode:
    duration = transcript.duration or max(word.end for word in transcript.words)
    if duration <= 0:
        raise RhapsodyError(f"{files.origin} has no usable timestamps: all of them are zero.")
    if episode.graph and episode.duration and abs(duration - episode.duration) > max(_OVERRUN_S, duration / 100):
        lengths = f"{clock(episode.duration)}, not of {clock(duration)}"
        logger.warning("%s: its replay graph is left out, since it is of a cut of %s.", files.origin, lengths)
        episode = replace(episode, graph=None, chapters=())
    episode = replace(
        episode,
        duration=duration,
        words=_within(transcript.words, duration),
        word_timed=transcript.word_timed,
        recognizer=transcript.recognizer,
        diarized=_has_our_labels(files, transcript.words),
        title=episode.title or transcript.title or "",
        language=language_of(transcript.words, transcript.language or episode.language),
    )
    return _with_tags(episode, files.media) if files.media else episode


def _with_tags(episode: Episode, recording: Path) -> Episode:
    """Take the title, the authors and the chapters from inside the recording, where no other file gives them."""
    tags = probe(recording)
    chapters = tuple(chapter for chapter in tags.chapters if chapter.start < episode.duration)
    return replace(
        episode,
        title=episode.title or tags.title,
        authors=episode.authors or tags.artist,
        chapters=episode.chapters or chapters,
    )


def _best_transcript(files: EpisodeFiles, stated_duration: float | None, transcriber: Transcriber) -> _Chosen:
    if files.media is None:
        return _Chosen(_transcript_alone(files, stated_duration), is_heard=False)
    if files.transcript_named:
        try:
            return _fitted(files.transcripts[0], files.media, transcriber, is_named=True)
        except _UnfitError as error:
            raise RhapsodyError(f"{error} Give the transcript of this cut, or the recording alone.") from None
    for path in () if transcriber.chosen else files.transcripts:
        try:
            return _fitted(path, files.media, transcriber, is_named=False)
        except NotATranscriptError as error:
            logger.warning("%s It is not used.", error.cause)
        except _UnfitError as error:
            logger.warning("%s It is not used.", error)
    return _Chosen(transcriber.transcribe(files.media), is_heard=True)


def _transcript_alone(files: EpisodeFiles, stated_duration: float | None) -> Transcript:
    """Return the first file that is a transcript, where there is no recording to check it against."""
    errors = []
    for path in files.transcripts:
        try:
            transcript = read_transcript(path, duration=stated_duration)
        except NotATranscriptError as error:
            errors.append(error)
            continue
        duration = stated_duration or transcript.duration
        transcript = _shifted(transcript, -_timeline_start(transcript, duration))
        if not duration and transcript.words[0].start > _LATEST_START_S:
            start = clock(transcript.words[0].start)
            raise RhapsodyError(f"{path} starts at {start}. Export it with times that count from 0:00.")
        if duration and _overruns(transcript, duration):
            raise RhapsodyError(
                f"{_overrun_message(path, transcript, 'the recording', duration)} Give the transcript of this cut."
            )
        return replace(transcript, duration=duration)
    raise errors[0] if errors else RhapsodyError(f"{files.origin} has no audio or transcript beside it.")


def _fitted(path: Path, recording: Path, transcriber: Transcriber, *, is_named: bool) -> _Chosen:
    """Read a transcript, and return it in the recording's time. Raise _UnfitError where no one shift does that."""
    duration = audio.duration(recording)
    transcript = read_transcript(path, duration=duration)
    transcript = _shifted(transcript, -_timeline_start(transcript, duration))
    # Meeting tools stamp the time of day, and only listening can tell when the recording began.
    is_time_of_day = transcript.words[0].start > max(duration, _LATEST_START_S)
    near = _shifted(transcript, -int(transcript.words[0].start)) if is_time_of_day else transcript
    if not is_named:  # what is too short at any shift is not worth listening for
        _check_coverage(path, near, recording, duration, is_named=False)
    verdict = check_against_audio(near, recording, transcriber)
    if verdict.outcome == "different":
        raise _UnfitError(f"{path} is not of this cut of {recording}: {verdict.reason}.")
    if verdict.outcome == "unchecked":
        if _overruns(transcript, duration):
            raise _UnfitError(_overrun_message(path, transcript, recording, duration))
        logger.warning("%s is used without a check against %s, since %s.", path, recording, verdict.reason)
    transcript = _shifted(near, verdict.shift)
    if verdict.shift and not is_time_of_day:
        logger.warning("%s: its times are shifted by %+.1f s, to match %s.", path, verdict.shift, recording)
    if verdict.outcome == "same":  # what was cut from the end of the recording
        last_start = duration if _overruns(transcript, duration) else duration + _OVERRUN_S
        transcript = replace(transcript, words=tuple(word for word in transcript.words if word.start < last_start))
    _check_coverage(path, transcript, recording, duration, is_named=is_named)
    if not is_named:
        logger.info("%s: taking the words from %s.", recording, path.name)
    return _Chosen(replace(transcript, duration=duration), is_heard=verdict.outcome == "same")


def _timeline_start(transcript: Transcript, duration: float | None) -> int:
    """Return the hour, in seconds, that an editor's timeline counts from. Return 0 if the times fit as they are."""
    if duration and not _overruns(transcript, duration):
        return 0
    first = transcript.words[0].start
    return next((start for start in _TIMELINE_STARTS_S if -_OVERRUN_S <= first - start <= _MAX_LEAD_IN_S), 0)


def _shifted(transcript: Transcript, seconds: float) -> Transcript:
    """Move every time. Words that then end before the recording starts were cut from it."""
    if not seconds:
        return transcript

    def moved(time: float) -> float:
        return round(max(0.0, time + seconds), 3)

    kept = [word for word in transcript.words if word.end + seconds > 0] or transcript.words
    return replace(
        transcript,
        words=tuple(word._replace(start=moved(word.start), end=moved(word.end)) for word in kept),
        stamps=tuple(map(moved, transcript.stamps)),
    )


def _overruns(transcript: Transcript, duration: float) -> bool:
    return transcript.words[-1].start > duration + _OVERRUN_S


def _overrun_message(path: Path, transcript: Transcript, recording: object, duration: float) -> str:
    end = clock(transcript.words[-1].end)
    return f"{path} runs past its audio: it goes on to {end}, but {recording} ends at {clock(duration)}."


def _check_coverage(path: Path, transcript: Transcript, recording: Path, duration: float, *, is_named: bool) -> None:
    """Refuse a transcript of only a part of the recording. One that the user named gets a warning instead."""
    words = transcript.words
    first, last = words[0].start, words[-1].end
    gap_start, gap_end = max(
        ((word.end, following.start) for word, following in pairwise(words)),
        key=lambda gap: gap[1] - gap[0],
        default=(0.0, 0.0),
    )
    most = max(_MAX_UNCOVERED_S, _MAX_UNCOVERED_SHARE * duration)
    if duration - (last - first) > most:
        message = f"{path} covers only {clock(first)} to {clock(last)} of the {clock(duration)} of {recording}."
    elif gap_end - gap_start > most:
        message = f"{path} has no words from {clock(gap_start)} to {clock(gap_end)} of {recording}."
    else:
        return
    if not is_named:
        raise _UnfitError(message)
    logger.warning("%s", message)


def _within(words: tuple[Word, ...], duration: float) -> tuple[Word, ...]:
    return tuple(
        word if word.end <= duration else word._replace(start=min(word.start, duration), end=duration) for word in words
    )
