"""Tune the tagger.

python scripts/tagger/train.py DATA WORK [--epochs N]
"""

import argparse
import random
import time
from pathlib import Path

import numpy as np
import torch
from corpus import NAMES, Corpus, gold_posts, gold_sentences, runs
from fillers import Sentence
from huggingface_hub import hf_hub_download
from torch.nn.utils.rnn import pad_sequence
from transformers import BertForTokenClassification

from curate.curation.deidentify.taggers import LABELS
from curate.curation.deidentify.words import Vocabulary

IGNORED = -100
Example = tuple[list[int], list[int], list[int]]


def encode(sentence: Sentence, vocabulary: Vocabulary) -> Example:
    """Every piece of a word bears the word's label."""
    pieces, cases, starts = vocabulary.encode([word for word, _ in sentence])
    targets = [IGNORED] * len(pieces)
    for (_, label), start, end in zip(sentence, starts, [*starts[1:], len(pieces) - 1], strict=True):
        targets[start:end] = [LABELS.index(label) if label else IGNORED] * (end - start)
    return pieces, cases, targets


def batches(examples: list[Example], size: int) -> list[list[torch.Tensor]]:
    """Batches of about `size` pieces, each of sentences of about one length, in random order."""
    groups: list[list[Example]] = [[]]
    for example in sorted(examples, key=lambda e: len(e[0]) + 2 * random.random()):
        if len(groups[-1]) * len(example[0]) > size:
            groups.append([])
        groups[-1].append(example)
    random.shuffle(groups)
    return [
        [
            pad_sequence([torch.tensor(e[part]) for e in group], True, pad)
            for part, pad in enumerate((0, 0, IGNORED))
        ]
        for group in groups
    ]


def build(base: str, layers: int) -> BertForTokenClassification:
    # Dropout takes a third of the time on a CPU, and the swaps do its work.
    model = BertForTokenClassification.from_pretrained(
        base, num_labels=len(LABELS), hidden_dropout_prob=0, attention_probs_dropout_prob=0
    )
    model.bert.encoder.layer = model.bert.encoder.layer[:layers]
    embeddings = model.bert.embeddings
    cases = embeddings.token_type_embeddings.weight.detach()[:1].repeat(4, 1)
    embeddings.token_type_embeddings = torch.nn.Embedding.from_pretrained(cases, freeze=False)
    # Frozen, the words that training never shows stay comparable with those that it does.
    embeddings.word_embeddings.weight.requires_grad_(False)
    return model


def check(
    model: BertForTokenClassification, vocabulary: Vocabulary, held: list[Sentence], seen: set[str]
) -> str:
    """Recall of held-out names that training never showed, at fixed rates of over-masking."""
    names, others = [], []
    held = sorted(held, key=len)
    for first in range(0, len(held), 48):
        group = held[first : first + 48]
        encoded = [vocabulary.encode([word for word, _ in sentence]) for sentence in group]
        pieces, cases = (pad_sequence([torch.tensor(e[part]) for e in encoded], True) for part in (0, 1))
        with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
            chances = model(pieces, pieces > 0, cases).logits.float().softmax(-1)[..., 1:5].sum(-1).numpy()
        for sentence, (ids, _, starts), chance in zip(group, encoded, chances, strict=True):
            scores = np.maximum.reduceat(chance[: len(ids) - 1], starts)
            words = [(w.lower(), label, s) for (w, label), s in zip(sentence, scores, strict=True)]
            others += [score for word, label, score in words if label == "O" and word.isalnum()]
            for start, end, _ in runs(sentence):
                if any(word not in seen for word, _, _ in words[start:end]):
                    names.append(min((s for w, _, s in words[start:end] if w.isalnum()), default=1))
    cuts = {rate: np.quantile(others, 1 - rate / 100) for rate in (1, 2, 3)}
    return "; ".join(
        f"{np.mean(np.array(names) > cut):.1%} at {rate}% (> {cut:.3f})" for rate, cut in cuts.items()
    )


def main(options: argparse.Namespace) -> None:
    random.seed(options.seed)
    torch.manual_seed(options.seed)
    corpus = Corpus(options.data, options.work, seed=options.seed)
    vocabulary = Vocabulary(Path(hf_hub_download(options.base, "vocab.txt")))
    held = gold_sentences(gold_posts(options.data, held_out=True))
    seen = {word.lower() for sentence in corpus.named for word, label in sentence if label in NAMES}
    steps = []
    for _ in range(int(np.ceil(options.epochs))):
        steps += batches([encode(sentence, vocabulary) for sentence in corpus.epoch()], 900)
    steps = steps[: int(len(steps) * options.epochs / np.ceil(options.epochs))]
    print(len(steps), "steps,", sum(step[0].numel() for step in steps), "pieces", flush=True)

    model = build(options.base, options.layers)
    if options.start:
        model.load_state_dict(torch.load(options.work / options.start))
    fresh = [*model.classifier.parameters(), model.bert.embeddings.token_type_embeddings.weight]
    groups = [{"params": fresh, "lr": 4 * options.rate}]
    for depth, layer in enumerate(
        reversed(model.bert.encoder.layer)
    ):  # Lower layers know the words: move them less.
        groups.append({"params": list(layer.parameters()), "lr": options.rate * 0.88**depth})
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    tuned = [parameter for group in groups for parameter in group["params"]]
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda s: min((s + 1) / 40, 1 - s / len(steps)))
    weights = torch.tensor([1, 2, 2, 2, 1, 1.0])
    began, losses = time.process_time(), []
    for pieces, cases, targets in steps:
        with torch.autocast("cpu", torch.bfloat16):
            logits = model(pieces, pieces > 0, cases).logits
        loss = torch.nn.functional.cross_entropy(logits.float().flatten(0, 1), targets.flatten(), weights)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tuned, 1.0, foreach=True)
        optimiser.step()
        schedule.step()
        model.zero_grad()
        losses.append(loss.item())
        if len(losses) % 100 == 0:
            print(
                len(losses),
                f"loss {np.mean(losses[-100:]):.3f}",
                f"{time.process_time() - began:.0f} s",
                flush=True,
            )
    torch.save(model.state_dict(), options.work / options.out)
    print("As written:", check(model, vocabulary, held, seen))
    print("Lower-cased:", check(model, vocabulary, [[(w.lower(), t) for w, t in s] for s in held], seen))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--base", default="intfloat/e5-small-v2")
    parser.add_argument("--layers", type=int, default=8)
    parser.add_argument("--epochs", type=float, default=6)
    parser.add_argument("--rate", type=float, default=2.5e-4)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--start", help="weights in WORK to go on from")
    parser.add_argument("--out", default="tagger.pt")
    main(parser.parse_args())
