"""Misses and over-masking of the default settings, with stock Presidio measured in the same run.

    python benchmarks/deidentification/accuracy.py DATA [--stock en_core_web_lg] [--record]

DATA holds entities/wnut17_dev.jsonl and entities/presidio_synthetic.jsonl. `--record` writes the miss rate
into the package, from where a release's datasheet takes it.
"""

import argparse
import json
import tomllib
from pathlib import Path

from measures import NAMES, Masker, curate_masker, lower_cased, over_masking, read_posts, recall, stock_masker

from curate.curation.deidentify.card import MEASURED, tagger_checksum
from curate.curation.deidentify.spelling import dictionary, medicine_log_odds
from curate.curation.deidentify.terms import clinical_lists

NUMBERS = {
    "PHONE_NUMBER",
    "EMAIL_ADDRESS",
    "CREDIT_CARD",
    "IBAN_CODE",
    "US_SSN",
    "IP_ADDRESS",
    "US_DRIVER_LICENSE",
}


def clinical_posts() -> list[dict]:
    """Each unseen term in each sentence of its kind, capitalised, which is the harder case."""
    unseen = tomllib.loads(Path(__file__).with_name("unseen_terms.toml").read_text(encoding="utf-8"))
    listed = {term for terms in clinical_lists().values() for term in terms}
    posts = []
    for kind, terms in unseen["terms"].items():
        if overlap := listed & set(map(str.lower, terms)):
            raise SystemExit(
                f"These terms are in the package's list, so they are not unseen: {sorted(overlap)}"
            )
        for sentence in unseen["sentences"].get(kind, unseen["sentences"]["medicines"]):
            for term in terms:
                span = {"start": sentence.index("{}"), "end": sentence.index("{}") + len(term), "type": kind}
                posts.append({"text": sentence.format(term), "term": term, "spans": [span]})
    return posts


def measure(masker: Masker, data: Path) -> dict[str, float]:
    figures = {}
    social = read_posts(data / "entities/wnut17_dev.jsonl")
    for name, posts in (("wnut17_dev", social), ("lower-cased", lower_cased(social))):
        masked = masker(posts)
        figures[f"{name}: recall"] = recall(posts, masked, NAMES)
        figures[f"{name}: PERSON recall"] = recall(posts, masked, {"PERSON"})
        figures[f"{name}: over-masking"] = over_masking(posts, masked)
    posts = read_posts(data / "entities/presidio_synthetic.jsonl")
    masked = masker(posts)
    for name, types in (
        ("phones, e-mails, numbers", NUMBERS),
        ("addresses", {"STREET_ADDRESS"}),
        ("names", NAMES),
    ):
        figures[f"synthetic: {name}"] = recall(posts, masked, types)
    posts = clinical_posts()
    figures["clinical terms kept, with the dictionary"] = clinical_kept(masker, posts)["all"]
    # Out of the package's dictionary of medicines, the terms can be kept by the models alone.
    dictionary().difference_update(post["term"].lower() for post in posts)
    medicine_log_odds.cache_clear()
    return figures | {
        f"clinical terms kept: {kind}": share for kind, share in clinical_kept(masker, posts).items()
    }


def clinical_kept(masker: Masker, posts: list[dict]) -> dict[str, float]:
    kept: dict[str, list[bool]] = {"all": []}
    for post, characters in zip(posts, masker(posts), strict=True):
        (span,) = post["spans"]
        for kind in ("all", span["type"]):
            kept.setdefault(kind, []).append(characters.isdisjoint(range(span["start"], span["end"])))
    return {kind: 100 * sum(found) / len(found) for kind, found in kept.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--stock", metavar="SPACY_MODEL", help="the name or folder of en_core_web_lg")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    columns = {"curate": measure(curate_masker, options.data)}
    if options.stock:
        columns["stock"] = measure(stock_masker(options.stock), options.data)
    print(f"{'Per cent':<42}" + "".join(f"{name:>8}" for name in columns))
    for row in columns["curate"]:
        print(f"{row:<42}" + "".join(f"{column[row]:>8.1f}" for column in columns.values()))
    if options.record:
        ours = columns["curate"]
        record = {
            "checksum": tagger_checksum(),
            "miss_rate": round(1 - ours["wnut17_dev: recall"] / 100, 3),
            "person_miss_rate": round(1 - ours["wnut17_dev: PERSON recall"] / 100, 3),
            "measured_on": "the W-NUT 2017 development set",
        }
        MEASURED.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
