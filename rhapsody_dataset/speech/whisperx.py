"""The paper's transcription. WhisperX cannot share an environment with current transformers, so it is a program."""

import os
import shutil
import tempfile
import wave
from pathlib import Path

import imageio_ffmpeg

from rhapsody_dataset import audio
from rhapsody_dataset.speech.weights import converted_model
from rhapsody_dataset.transcripts import NotATranscriptError, Transcript, read_transcript
from rhapsody_dataset.utils.errors import RhapsodyError, SetupError
from rhapsody_dataset.utils.machine import cores
from rhapsody_dataset.utils.processes import run_child

MODEL = "large-v2"
ALIGN_MODEL = "WAV2VEC2_ASR_LARGE_LV60K_960H"


def program() -> str:
    """Return WhisperX's path, or say how to install it."""
    if path := shutil.which("whisperx"):
        return path
    raise SetupError("--asr whisperx needs the whisperx program on the PATH. Install it: uv tool install whisperx")


def transcribe(media: Path, model: str, align_model: str | None, language: str | None) -> dict[str, object]:
    """Return the language, the duration and the words. Those that WhisperX leaves untimed are interpolated."""
    # It takes faster-whisper's short names and converted models, but not the originals.
    needs_converting = model.startswith("openai/") or Path(model).is_dir()
    options = {
        "model": converted_model(model).absolute() if needs_converting else model,
        "align_model": align_model or (ALIGN_MODEL if language in ("en", None) else None),
        "language": language,
        "threads": cores(),
        "output_format": "json",
    }
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        command = [program(), str(scratch / "sound.wav"), f"--output_dir={scratch}"]
        command += [f"--{option}={value}" for option, value in options.items() if value]
        duration = _write_wave(media, scratch / "sound.wav")
        if not shutil.which("ffmpeg"):  # it reads even a WAV file through that
            shutil.copy(imageio_ffmpeg.get_ffmpeg_exe(), scratch / ("ffmpeg.exe" if os.name == "nt" else "ffmpeg"))
        environment = {**os.environ, "PATH": f"{os.environ.get('PATH', '')}{os.pathsep}{scratch}"}
        environment.setdefault("PYANNOTE_METRICS_ENABLED", "0")  # its voice detector reports each use otherwise
        result = run_child(command, env=environment)
        if result.returncode or not (scratch / "sound.json").is_file():
            cause = _last_error(result.stderr)
            raise RhapsodyError(f"WhisperX failed on {media} (exit status {result.returncode}): {cause}")
        try:
            transcript = read_transcript(scratch / "sound.json", duration=duration)
        except NotATranscriptError:
            transcript = Transcript(())
    # Its output names the aligner's language, not the one that it heard.
    return {"language": language, "duration": duration, "words": transcript.words}


def _last_error(log: str) -> str:
    """Return the line that names an exception, or else the last one with words in it."""
    lines = [line.strip() for line in log.splitlines() if any(map(str.isalpha, line))]
    errors = [line for line in lines if "Error" in line]
    return (errors or lines or ["no message"])[-1][:300]


def _write_wave(media: Path, destination: Path) -> float:
    """Give it the sound as we decode it, so that its times are ours even in a joined or opposite-phase file."""
    with wave.open(str(destination), "wb") as file:
        file.setparams((1, 2, audio.SAMPLE_RATE, 0, "NONE", ""))
        for block in audio.stream(media):
            file.writeframesraw((block.clip(-1, 1) * 32767).astype("<i2").tobytes())
        return file.getnframes() / audio.SAMPLE_RATE
