"""Huang et al. (2017) on a synthetic cohort, whose cases change in the three months before diagnosis.

python examples/study_onset.py FOLDER
"""

import sys
from pathlib import Path

from curate.curation.simulation import simulate_onset, synthetic_release
from curate.modeling import Protocol, studies

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "onset-study")
release = synthetic_release(folder / "release", simulate_onset(authors=80))
quick = {"protocol": Protocol(folds=2), "settings": {"trees": 30}}

features = studies.analyse_features(release, alphas=[2, 12], groups=["late", "bdplf-phonology"], **quick)
features.write(folder / "features")
print(features.tables["scores"].pivot(index="features", columns="alpha", values="auc").round(2))

prodrome = studies.analyse_prodrome(release, **quick)
prodrome.write(folder / "prodrome")
print(prodrome.report.summary)
