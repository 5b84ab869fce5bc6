"""Whether a stretch of an episode is entertaining, subjective or a discussion."""

CRITERIA = ("entertaining", "subjective", "discussion")
