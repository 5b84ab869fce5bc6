"""The writer: titles, post copy and the parts of a summary, each checked against what the episode says."""
