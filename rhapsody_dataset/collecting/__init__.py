"""Gathering episodes with replay graphs from YouTube, through the paper's filters."""
