"""Automatic framing: from a recording's picture to the part of it that each shot shows.

`survey` looks at the picture once, with `faces`, `tracking` and `scenery`, and caches what it sees. From that alone,
`shots` finds who is in each shot, `speaking` who talks, and `crops` what to show.
"""
