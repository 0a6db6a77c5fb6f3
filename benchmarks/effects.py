"""Time `curate analyse effects` on a synthetic cohort, against a scikit-learn fit for each token.

    python benchmarks/effects.py [--authors 880] [--sample 200]
    python benchmarks/effects.py --recovery 20

The defaults give the size of De Choudhury et al. (2016): 880 authors and about 11,000 tokens.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import SGDClassifier

from curate.curation.simulation import simulate_shift, synthetic_release
from curate.curation.simulation.cohorts import CONFOUNDED, LOWERING, RAISING
from curate.curation.simulation.filler import invented_words
from curate.modeling.studies.shift.effects import estimate_effects
from curate.modeling.studies.shift.matching import EPOCHS, Matching, Strata, stratify


def one_fit(covariates, treated):
    """The paper's averaged perceptron, for as many epochs as curate takes."""
    model = SGDClassifier(
        "perceptron",
        penalty=None,
        learning_rate="constant",
        eta0=1,
        average=True,
        max_iter=EPOCHS,
        tol=None,
        random_state=0,
    )
    return model.fit(covariates, treated).decision_function(covariates)


def tokens_of(posts):
    with tempfile.TemporaryDirectory() as folder:
        return estimate_effects(synthetic_release(Path(folder, "release"), posts)).table.set_index("token")


def recovery(cohorts):
    """What matching finds in cohorts whose seeds played no part in choosing its settings."""
    seeds = range(100, 100 + cohorts)
    tables = pd.concat([tokens_of(simulate_shift(seed=seed)) for seed in seeds])
    kinds = {
        "real effects": [*RAISING[0], *RAISING[1], LOWERING],
        "confounded, used after the trait shows": [CONFOUNDED],
        "confounded, among the trait's first signs": invented_words(30, "th"),
    }
    for name, words in kinds.items():
        own = tables.loc[words]
        print(
            f"Synthetic, {name}: significant raw {(own['raw_q'] < 0.05).sum()} and matched {(own['q'] < 0.05).sum()} "
            f"of {len(own)}; mean size raw {own['raw_effect'].abs().mean():.2f} and matched "
            f"{(own['effect'] * np.sign(own['raw_effect'])).mean():.2f}"
        )
    false = [(tokens_of(simulate_shift(seed=seed, effect=0))["q"] < 0.05).sum() for seed in seeds]
    print(f"Null cohorts with any discovery: {np.count_nonzero(false)} of {cohorts}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--authors", type=int, default=880)
    parser.add_argument("--sample", type=int, default=200, help="Tokens on which scikit-learn is timed.")
    parser.add_argument(
        "--recovery", type=int, metavar="N", help="Instead, look for planted effects in N cohorts."
    )
    options = parser.parse_args()
    if options.recovery:
        recovery(options.recovery)
        return
    with tempfile.TemporaryDirectory() as folder:
        posts = simulate_shift(authors=options.authors, posts=15, words=69, vocabulary=4700)
        release = synthetic_release(Path(folder, "release"), posts)
        started = time.perf_counter()
        command = [
            sys.executable,
            "-m",
            "curate",
            "analyse",
            "effects",
            release.path,
            "-o",
            Path(folder, "out"),
        ]
        subprocess.run(command, check=True, capture_output=True)
        whole = time.perf_counter() - started
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    effects = estimate_effects(release)
    histories, tokens = effects.histories, len(effects.table)
    started = time.perf_counter()
    Matching(histories)
    matching = time.perf_counter() - started

    def treated(token):
        return histories.used[:, [token]].toarray()[:, 0] > 0

    def binary(token):
        vectors = histories.earlier(cuts[token])
        vectors.indices, vectors.indptr = vectors.indices.astype(np.int32), vectors.indptr.astype(np.int32)
        return vectors

    rng, summaries = np.random.default_rng(0), effects.matching.summaries
    contested = np.flatnonzero(effects.table["count"] < options.authors)
    sample = rng.choice(contested, min(options.sample, len(contested)), replace=False)
    confounded = histories.names.index(CONFOUNDED)
    needed = np.r_[sample, confounded]
    cuts = dict(zip(needed, effects.matching.place(needed)[1].T, strict=True))
    words = posts["text"].str.split().str.len().sum()
    print(f"Synthetic: {options.authors:,} authors, {len(posts):,} posts, {words:,} words, {tokens:,} tokens")
    print(f"The whole command, with its page: {whole:.1f} s, {memory:,.0f} MB")
    print(f"Matching alone: {matching:.2f} s")
    for name, make in (("binary vectors", binary), ("reduced covariates", lambda at: summaries[cuts[at]])):
        building = fitting = 0.0
        for token in sample:
            started = time.perf_counter()
            covariates, truth = make(token), treated(token)
            built = time.perf_counter()
            one_fit(covariates, truth)
            building, fitting = building + built - started, fitting + time.perf_counter() - built
        fits, total = (seconds / len(sample) * tokens for seconds in (fitting, fitting + building))
        print(
            f"scikit-learn on the {name}, from {len(sample)} tokens: {total:.0f} s, of which {fits:.0f} s in fits. "
            f"That is {total / matching:.1f} ({fits / matching:.1f}) times the matching, "
            f"and {total / whole:.1f} ({fits / whole:.1f}) times the command."
        )

    token = confounded
    strata = stratify(one_fit(binary(token), treated(token))[:, None], rng.permutation(options.authors))
    theirs = Strata.count(strata, treated(token)[:, None], histories.outcome).estimates().iloc[0]
    ours = effects.table.loc[token]
    print(
        f"The confounded token, whose true effect is 0: raw {ours['raw_effect']:.3f} (z {ours['raw_z']:.1f})"
    )
    for name, row in (("matched", ours), ("matched on the binary vectors", theirs)):
        print(f"  {name}: {row['effect']:.3f} (z {row['z']:.1f}), coverage {row['coverage']:.1f}")


if __name__ == "__main__":
    main()
