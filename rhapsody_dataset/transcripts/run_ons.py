"""Restoring the space that some exports lose after punctuation: "it.Uh,yeah" is three words, and "node.js" one."""

import re

from rhapsody_dataset.transcripts.cues import Cue

_OPENERS = "I|And|But|So|Um|Uh|Oh|Yeah|Okay|Well|Like|It|That|The|There|They|This|We|You|He|She|What|How|Why"
# No name, address or formula looks like this.
_CLEAR = re.compile(rf"[.,?!](?<=[a-z]{{2}}.)(?:(?:{_OPENERS})\b(?!\.\w)|(?<=,)[a-z]{{2}})")
_ADDRESS = re.compile(r"[/@=_]")
_MARK_BETWEEN = re.compile(r"""(?<=\w)(?<!\b\w(?=\.))[.,?!]["”]?(?=([^\W\d_]+)(\.?))""")
_ENDINGS = frozenset("ai app co com dev edu fm gov io js net org py tech ts tv".split())


def with_spaces(cues: list[Cue]) -> list[Cue]:
    """Part words only in a file that clearly runs some together. Elsewhere "React.Component" is meant."""
    suspects = (token for cue in cues if _CLEAR.search(cue.text) for token in cue.text.split())
    if not any(_CLEAR.search(token) and not _ADDRESS.search(token) for token in suspects):
        return cues
    return [cue._replace(text=" ".join(map(_parted, cue.text.split()))) for cue in cues]


def _parted(token: str) -> str:
    return token if token.isalnum() or _ADDRESS.search(token) else _MARK_BETWEEN.sub(_spaced, token)


def _spaced(mark: re.Match[str]) -> str:
    word, dot = mark.groups()
    opens = (word in ("I", "A") and not dot) or word == "OK" or (len(word) > 1 and word.istitle())
    return f"{mark[0]} " if mark[0] != "." or (opens and word.lower() not in _ENDINGS) else "."
