"""Loading Whisper where it runs fastest: on a CUDA GPU if CTranslate2 can use one, or else on the CPU's cores."""

import logging
from pathlib import Path

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel

from rhapsody_dataset.utils.errors import SetupError, cause_of

logger = logging.getLogger(__name__)

# One worker's Python runs while the other has the GPU. More would only take its memory.
_GPU_WORKERS = 2


def load_whisper(folder: Path, workers: int, threads: int) -> WhisperModel:
    """Load a model in CTranslate2's format. On the CPU, it has so many workers, each with so many threads."""
    if ctranslate2.get_cuda_device_count():
        try:
            return _on_gpu(folder)
        except (RuntimeError, ValueError) as error:
            logger.info("Recognizing speech on the CPU, since the GPU cannot be used: %s", cause_of(error))
    try:
        return WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=threads, num_workers=workers)
    except (RuntimeError, ValueError) as error:
        raise SetupError(f"{folder} is not a Whisper model that can be loaded: {error}") from None


def _on_gpu(folder: Path) -> WhisperModel:
    model = WhisperModel(str(folder), device="cuda", compute_type="auto", num_workers=_GPU_WORKERS)
    # cuBLAS is loaded at the first product, so only running the model shows that it is there.
    extractor = model.feature_extractor
    model.encode(np.zeros((len(extractor.mel_filters), extractor.nb_max_frames), np.float32))
    return model
