"""What surrounds the trainer: the config file, cached inputs, a run from start to end, and the card."""
