"""Choose the tagger's and the gate's thresholds on the part of the training data that was held out.

python scripts/tagger/thresholds.py DATA
"""

import json
import sys
from functools import cache
from pathlib import Path

from corpus import ROOT, gold_posts

from curate.curation.deidentify.taggers import load_tagger
from curate.curation.deidentify.terms import DATA

sys.path.append(str(ROOT / "benchmarks/deidentification"))
from measures import NAMES, curate_masker, lower_cased, over_masking, recall

#: The tagger's threshold is the highest that finds this per cent of names, as written and lower-cased alike.
RECALL = 96
#: The gate's is the highest that costs no more than these points of recall.
GATE_COST = 0.3


def main(data: Path) -> None:
    posts = gold_posts(data, held_out=True)
    tagger = load_tagger(None)
    read = tagger._read
    remembered = cache(lambda *sentence: read(*map(list, sentence)))
    tagger._read = lambda *sentence: remembered(*map(tuple, sentence))

    def measure(threshold: float, gate: float) -> float:
        tagger.threshold, tagger.gate_threshold = threshold, gate
        masked = [(part, curate_masker(part)) for part in (posts, lower_cased(posts))]
        recalls, overs = [recall(*pair, NAMES) for pair in masked], [over_masking(*pair) for pair in masked]
        print(
            f"tagger {threshold}, gate {gate}: recall",
            *(f"{r:.1f}" for r in recalls),
            "over-masking",
            *(f"{o:.2f}" for o in overs),
            flush=True,
        )
        return min(recalls)

    for threshold in (0.1, 0.07, 0.05, 0.04, 0.03, 0.02):
        if (best := measure(threshold, 0.001)) >= RECALL:
            break
    gate = next(gate for gate in (0.02, 0.01, 0.005, 0.001) if measure(threshold, gate) >= best - GATE_COST)
    (DATA / "thresholds.json").write_text(json.dumps({"tagger": threshold, "gate": gate}) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
