"""Who speaks when. `diarizer.py` is the way in, and docs/speakers.md describes the method."""
