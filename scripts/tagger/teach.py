"""Label unlabelled posts with a large model, so that the small one learns from the text it will meet.

python scripts/tagger/teach.py DATA WORK
"""

import json
import sys
from collections import Counter
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModelForTokenClassification

from curate.curation.deidentify.words import Vocabulary, windows

TEACHER = "dslim/bert-base-NER-uncased"


def main(data: Path, work: Path) -> None:
    lines = (data / "unlabelled/low2020_posts.jsonl").read_bytes().splitlines()
    rows = [
        {"post": post, "words": [word[0] for word in window]}
        for post, line in enumerate(lines)
        for window in windows(json.loads(line)["text"])
    ]
    # A sentence of everyday words, none of them a name to a cased vocabulary, is not worth the teacher's time.
    cased = set(Path(hf_hub_download("google-bert/bert-base-cased", "vocab.txt")).read_text().split("\n"))
    uses = Counter(word for row in rows for word in row["words"])

    def everyday(word: str, position: int) -> bool:
        if not word.isalpha() or len(word) == 1:
            return True
        if position and not word.islower() and uses[word.lower()] < 20:
            return False
        return word.lower() in cased or uses[word.lower()] >= 20

    asked = [row for row in rows if not all(everyday(word, at) for at, word in enumerate(row["words"]))]
    print(
        len(asked),
        "of",
        len(rows),
        "sentences,",
        sum(len(row["words"]) for row in asked),
        "words",
        flush=True,
    )
    vocabulary = Vocabulary(Path(hf_hub_download(TEACHER, "vocab.txt")))
    model = AutoModelForTokenClassification.from_pretrained(TEACHER, dtype=torch.bfloat16).eval()
    kinds = [
        [index for index, name in model.config.id2label.items() if name.endswith(kind)]
        for kind in ("PER", "LOC", "ORG", "MISC")
    ]
    encoded = sorted(((vocabulary.encode(row["words"]), row) for row in asked), key=lambda e: len(e[0][0]))
    for first in range(0, len(encoded), 32):
        batch = encoded[first : first + 32]
        pieces = torch.nn.utils.rnn.pad_sequence([torch.tensor(e[0][0]) for e in batch], batch_first=True)
        with torch.inference_mode():
            chances = model(pieces, attention_mask=pieces > 0).logits.float().softmax(-1)
        chances = torch.stack([chances[..., kind].sum(-1) for kind in kinds], -1)
        for ((_, _, starts), row), chance in zip(batch, chances, strict=True):
            row["teacher"] = chance[starts].double().round(decimals=3).tolist()
    (work / "taught.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
