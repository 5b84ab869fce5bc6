"""From scores to things that people use: clips, reports and the command line."""
