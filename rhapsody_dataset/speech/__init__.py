"""Speech recognition: finding speech in a stream, and turning it into timed words."""
