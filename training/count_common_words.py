"""List the words that are not names: python training/count_common_words.py DATA DATASET

They are those that punctuated transcripts nearly always spell in lower case within a sentence.
"""

import argparse
from collections import Counter
from itertools import pairwise
from pathlib import Path

from rhapsody_studio.summaries.writing.terms import COMMON_WORDS

from corpora import training_documents
from writer_examples import SET_ASIDE

_MIN_USES = 3
_MIN_LOWER_SHARE = 0.7


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("data", "dataset"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    spellings: Counter[str] = Counter()
    for document in training_documents(arguments.data, arguments.dataset):
        if document.punctuated and document.show not in SET_ASIDE:
            spellings.update(word.strip(".,?!") for before, word in pairwise(document.words) if before[-1] not in ".?!")
    uses: Counter[str] = Counter()
    for spelling, count in spellings.items():
        uses[spelling.lower()] += count
    plain = (word for word in uses if word.isascii() and word.isalpha())
    common = [word for word in plain if spellings[word] >= max(_MIN_USES, _MIN_LOWER_SHARE * uses[word])]
    COMMON_WORDS.write_text(" ".join(sorted(common)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
