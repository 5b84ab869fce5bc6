"""What the local model is asked, in training as in use. A change here needs a new adapter."""

from tokenizers import Tokenizer

from rhapsody_studio.summaries.writing.drafts import Task

END_OF_TURN = "<|im_end|>"
_START_OF_TURN = "<|im_start|>"
_REQUESTS: dict[Task, str] = {
    "topic": "Name the topic.",
    "title": "Write a headline.",
    "point": "State the main point.",
    "subject": "Name the episode's subject.",
}


class Prompts:
    """Turns material and tasks into token ids. Material stays text, even where it spells a control token."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        tokenizer.encode_special_tokens = True
        vocabulary = tokenizer.get_vocab()
        self._start, self._end = (vocabulary[token] for token in (_START_OF_TURN, END_OF_TURN))

    def material(self, text: str) -> list[int]:
        """Return the start of a prompt, which is the same for every task."""
        return [self._start, *self._ids(f"user\nFrom a podcast:\n{text}")]

    def request(self, task: Task) -> list[int]:
        """Return the rest of a prompt."""
        return [
            *self._ids(f"\n\n{_REQUESTS[task]}"),
            self._end,
            *self._ids("\n"),
            self._start,
            *self._ids("assistant\n"),
        ]

    def answer(self, text: str) -> list[int]:
        """Return what the model should go on with."""
        return [*self._ids(text), self._end]

    def _ids(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids
