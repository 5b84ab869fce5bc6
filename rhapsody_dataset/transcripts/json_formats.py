"""The JSON that recognizers and caption services write, told apart by shape."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

from rhapsody_dataset.episode import least_confidence
from rhapsody_dataset.transcripts.cues import Cue, MalformedError, Parsed, UnsupportedError, join_fragments, parse_clock
from rhapsody_dataset.transcripts.punctuation import punctuated
from rhapsody_dataset.transcripts.speakers import with_speakers
from rhapsody_dataset.utils.documents import DocumentError, parse_json
from rhapsody_dataset.utils.files import whole_text
from rhapsody_dataset.utils.formats import check_format

FORMAT = 1
"""The version of what `rhapsody transcribe --json` writes."""

Json = dict[str, Any]

# A word that lasts longer than this has taken in the music or the silence beside it.
_MAX_WORD_S = 3.0
_TRIMMED_WORD_S = 0.4
_MAX_WORD_CHARACTERS = 25


def parse(text: str, path: Path) -> Parsed:
    """Read JSON in any dialect that we know. `path` is what messages call it."""
    try:
        document = parse_json(text)
        match document:
            case {"format": int(version), "words": list()}:
                check_format(path, version, FORMAT)
                return _own(document)
        parsed = _by_shape(document)
    except DocumentError:
        raise
    except KeyError as error:
        raise MalformedError(f"has an entry without its {error} field.") from None
    except (TypeError, ValueError, AttributeError, IndexError, OverflowError) as error:
        raise MalformedError(f"has a value of the wrong type ({error!s:.100}).") from None
    if parsed is None or (parsed.cues and all(cue.start is None for cue in parsed.cues)):
        raise UnsupportedError("is JSON, but not a timed transcript in a known dialect.")
    return Parsed(_without_stretched_words(parsed.cues), language=parsed.language)


def _by_shape(document: Any) -> Parsed | None:
    match document:
        case {"events": list(events)}:
            return Parsed(list(_json3(events)))
        case {"transcription": list(segments)}:
            cues = join_fragments(list(map(_whisper_cpp_cue, segments)))
            return Parsed(with_speakers(cues), language=document.get("result", {}).get("language"))
        case {"results": [{"start_time": _, "alternatives": list()}, *_] as results}:
            return Parsed(list(map(_speechmatics_cue, results)))
        case {"response": {"results": list(results)}} | {"results": list(results)}:
            return _google(results)
        case {"results": {"items": list()} as results}:
            return _aws(results)
        case {"results": {"channels": list(channels)}}:
            return _deepgram(channels)
        case {"monologues": list(monologues)}:
            return Parsed(list(_rev(monologues)))
        case {"words": [{"type": _, "text": _}, *_]}:
            return _elevenlabs([document])
        case {"transcripts": [{"words": list()}, *_] as channels}:
            return _elevenlabs(channels)
        case {"words": [{"word": _}, *_] as words} if not _has_words(document.get("segments")):
            return Parsed(_openai(words, document), language=document.get("language"))
        case {"words": list(words)} if {"audio_duration", "audio_url", "utterances", "confidence"} & document.keys():
            cues = [
                _cue(w["text"], w["start"] / 1000, w["end"] / 1000, w.get("speaker"), _confidence(w)) for w in words
            ]
            return Parsed(cues, language=document.get("language_code"))
        case {"segments": [{"startTime": _, "body": _}, *_] as segments}:
            return Parsed(
                _carried([_cue(s["body"], s["startTime"], s.get("endTime"), s.get("speaker")) for s in segments])
            )
        case {"segments": list(segments)} | {"chunks": list(segments)}:
            return Parsed(_whisper(segments), language=_field(document, "language", "languageCode"))
        case [{"start": _}, *_] if "text" in document[0] or "word" in document[0]:
            return Parsed(_whisper(document))
    return None


def _without_stretched_words(cues: list[Cue]) -> list[Cue]:
    """Shorten a sentence's first or last word, where an aligner drew it out over the pause beside it."""
    if sum(len(cue.text.split()) == 1 for cue in cues) < 0.7 * len(cues) or len(cues) < 2:
        return cues
    trimmed = list(cues)
    for index, cue in enumerate(cues):
        is_word = len(cue.text.split()) == 1 and len(cue.text) <= _MAX_WORD_CHARACTERS
        if not is_word or cue.start is None or cue.end is None or cue.end - cue.start <= _MAX_WORD_S:
            continue
        if index == 0 or _ends_sentence(cues[index - 1]):
            trimmed[index] = cue._replace(start=cue.end - _TRIMMED_WORD_S)
        elif _ends_sentence(cue):
            trimmed[index] = cue._replace(end=cue.start + _TRIMMED_WORD_S)
    return trimmed


def _ends_sentence(cue: Cue) -> bool:
    return cue.text.rstrip("\"”' ").endswith((".", "?", "!"))


def _field(record: Json, *names: str) -> Any:
    """Return the first of these fields that has a value. Each may be spelt in camelCase or in snake_case."""
    for name in names:
        for spelling in (name, _snake_case(name)):
            if record.get(spelling) is not None:
                return record[spelling]
    return None


@cache
def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def _cue(text: str, start: Any, end: Any, speaker: object = None, confidence: float | None = None) -> Cue:
    if not isinstance(text, str):
        raise MalformedError(f"has {text!r:.40} where words belong.")
    name = "" if speaker is None else whole_text(normalize("NFC", " ".join(str(speaker).split())))
    return Cue(whole_text(text), _seconds(start), _seconds(end), name or None, confidence)


def _confidence(record: Json) -> float | None:
    """Return how sure the recognizer was of a word. WhisperX's `score` is not that, but how well its aligner fared."""
    if isinstance(log_probability := record.get("logprob"), int | float) and log_probability <= 0:
        return _probability(math.exp(log_probability))
    return _probability(record.get("confidence", record.get("probability")))


def _probability(value: Any) -> float | None:
    """Return a number from 0 to 1, which AWS writes as text. Anything else is no reason to refuse the words."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return round(number, 3) if 0 <= number <= 1 else None


def _seconds(time: Any) -> float | None:
    match time:
        case None:
            return None
        case dict():
            return float(time.get("seconds", 0)) + time.get("nanos", 0) / 1e9
        case str():
            return parse_clock(time.removesuffix("s"))
    return float(time)


def _numbered(speaker: object, prefix: str = "Speaker") -> str | None:
    return None if speaker is None else f"{prefix} {speaker}"


def _carried(cues: list[Cue]) -> list[Cue]:
    """Give a cue without a speaker the one before it."""
    for index in range(1, len(cues)):
        if cues[index].speaker is None:
            cues[index] = cues[index]._replace(speaker=cues[index - 1].speaker)
    return cues


def _own(document: Json) -> Parsed:
    cues = [
        _cue(word["text"], word["start"], word["end"], word.get("speaker"), _confidence(word))
        for word in document["words"]
    ]
    return Parsed(cues, language=document.get("language"), duration=_seconds(document.get("duration")))


def _json3(events: list[Json]) -> Iterator[Cue]:
    for event in events:
        pieces = [piece for piece in event.get("segs", []) if piece.get("utf8", "").strip()]
        starts = [(event["tStartMs"] + piece.get("tOffsetMs", 0)) / 1000 for piece in pieces]
        for index, (piece, start) in enumerate(zip(pieces, starts, strict=True), 1):
            # A lone timed word has no end of its own: the event's is when the line leaves the screen.
            is_line = index == len(pieces) and "dDurationMs" in event and " " in piece["utf8"].strip()
            yield _cue(piece["utf8"], start, (event["tStartMs"] + event["dDurationMs"]) / 1000 if is_line else None)


def _has_words(segments: Any) -> bool:
    return any(segment.get("words") for segment in segments or ())


def _times(record: Json) -> tuple[float | None, float | None]:
    start, end = record.get("timestamp") or (_field(record, "start", "startTime"), _field(record, "end", "endTime"))
    start, end = _seconds(start), _seconds(end)
    if end is None and start is not None and record.get("duration") is not None:
        end = start + record["duration"]
    return start, end


def _speaker(record: Json) -> object:
    speaker = _field(record, "speaker", "speakerId")
    return _field(speaker, "name", "id") if isinstance(speaker, dict) else speaker


def _whisper(segments: list[Json]) -> list[Cue]:
    """Segments that may hold words: Whisper's and its relatives', and those of ElevenLabs' and Premiere's editors."""
    cues = []
    for segment in segments:
        words = segment.get("words") or [
            {"word": segment["word" if "word" in segment else "text"], "confidence": _confidence(segment)}
        ]
        spoken = []
        for word in words:
            speaker = _speaker(segment) if _speaker(word) is None else _speaker(word)
            cue = _cue(word["word" if "word" in word else "text"], *_times(word), speaker, _confidence(word))
            if cue.text.strip() or len(words) == 1:
                spoken.append(cue)
        start, end = _times(segment)
        if spoken and spoken[0].start is None:
            spoken[0] = spoken[0]._replace(start=start)
        if spoken and spoken[-1].end is None:
            spoken[-1] = spoken[-1]._replace(end=end)
        cues += spoken
    return _carried(join_fragments(cues))


def _openai(words: list[Json], document: Json) -> list[Cue]:
    """Bare words, with the punctuation in the `text` or the `segments` beside them."""
    segments = _whisper(document.get("segments") or [])
    text = _cue(document.get("text") or " ".join(segment.text for segment in segments), None, None).text
    cues = _whisper(words)
    turns = [segment for segment in segments if segment.speaker and segment.start is not None]
    starts = [turn.start or 0.0 for turn in turns]
    for index, cue in enumerate(cues):
        if turns and cue.speaker is None and cue.start is not None:
            cues[index] = cue._replace(speaker=turns[max(0, bisect_right(starts, cue.start) - 1)].speaker)
    return _carried(punctuated(cues, text))


def _elevenlabs(channels: list[Json]) -> Parsed:
    """Its `words` hold the spaces between them too, and sounds such as laughter."""
    cues = [
        _cue(
            word["text"],
            *_times(word),
            _speaker(word) or (f"Channel {number}" if len(channels) > 1 else None),
            _confidence(word),
        )
        for number, channel in enumerate(channels)
        for word in channel["words"]
        if word.get("type") not in ("spacing", "audio_event")
    ]
    return Parsed(cues, language=_field(channels[0], "languageCode"))


def _rev(monologues: list[Json]) -> Iterator[Cue]:
    for monologue in monologues:
        speaker = monologue.get("speaker_name") or _numbered(monologue.get("speaker"))
        for element in monologue["elements"]:
            if element["value"].strip() and element.get("type") != "unknown":
                times = _field(element, "ts", "timestamp"), _field(element, "endTs", "endTimestamp")
                yield _cue(element["value"], *times, speaker, _confidence(element))


def _whisper_cpp_cue(segment: Json) -> Cue:
    """Its full output lists each segment's tokens. Those such as [_BEG_] are not speech."""
    texts_and_probabilities = ((token.get("text", ""), token.get("p")) for token in segment.get("tokens") or ())
    spoken = (p for text, p in texts_and_probabilities if any(map(str.isalnum, text)) and not text.startswith("[_"))
    start, end = segment["offsets"]["from"] / 1000, segment["offsets"]["to"] / 1000
    return _cue(segment["text"], start, end, confidence=least_confidence(map(_probability, spoken)))


def _speechmatics_cue(result: Json) -> Cue:
    best = result["alternatives"][0]
    return _cue(best["content"], result["start_time"], result["end_time"], best.get("speaker"), _confidence(best))


def _google(results: list[Json]) -> Parsed:
    channels = {_field(result, "channelTag") for result in results} - {None, 0}
    groups = [
        [
            _cue(
                word["word"],
                _field(word, "startTime", "startOffset") or 0,  # protobuf leaves a zero out
                _field(word, "endTime", "endOffset"),
                _numbered(_field(word, "speakerTag", "speakerLabel") or None)
                or (_numbered(_field(result, "channelTag"), "Channel") if len(channels) > 1 else None),
                _confidence(word) or None,  # its zero means that none was set
            )
            for word in alternative.get("words", [])
        ]
        for result in results
        for alternative in result.get("alternatives", [])[:1]
    ]
    groups = [group for group in groups if group and any(cue.end is not None for cue in group)]
    # With diarization, the last result repeats every word, now with its speaker.
    if len(groups) > 1 and len(channels) < 2 and groups[-1][0].speaker and groups[-1][0].start == groups[0][0].start:
        groups = groups[-1:]
    language = _field(results[0], "languageCode") if results else None
    return Parsed([cue for group in groups for cue in group], language=language)


def _aws(results: Json) -> Parsed:
    speakers = {
        (item["start_time"], item["end_time"]): channel["channel_label"]
        for channel in (results.get("channel_labels") or {}).get("channels", [])
        for item in channel["items"]
        if "start_time" in item
    } | {
        (item["start_time"], item["end_time"]): item["speaker_label"]
        for segment in (results.get("speaker_labels") or {}).get("segments", [])
        for item in segment["items"]
    }
    cues = []
    for item in results["items"]:
        times = item.get("start_time"), item.get("end_time")
        speaker = item.get("speaker_label") or item.get("channel_label") or speakers.get(times)
        best = item["alternatives"][0]
        cues.append(_cue(best["content"], *times, speaker, _confidence(best)))
    return Parsed(cues, language=results.get("language_code"))


def _deepgram(channels: list[Json]) -> Parsed:
    cues = [
        _cue(
            word.get("punctuated_word") or word["word"],
            word["start"],
            word["end"],
            _numbered(number, "Channel") if len(channels) > 1 else _numbered(word.get("speaker")),
            _confidence(word),
        )
        for number, channel in enumerate(channels)
        for word in channel["alternatives"][0]["words"]
    ]
    return Parsed(cues, language=channels[0].get("detected_language") if channels else None)
