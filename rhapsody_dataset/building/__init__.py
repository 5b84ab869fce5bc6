"""The steps of building a dataset: a cached row for each episode, the card, and the published folder."""
