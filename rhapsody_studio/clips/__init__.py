"""Choosing the passages of an episode that are worth posting."""
