"""Lee et al. (2023), section 3.5, on a synthetic study: who is at severe risk, and who falls silent.

python examples/study_lee.py FOLDER
"""

import sys
from pathlib import Path

from curate.curation.simulation import simulate, synthetic_release
from curate.modeling import studies

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "lee-study")
study = simulate(authors=300, posts=3000, words=30)
release = synthetic_release(folder / "release", study.posts, study.labels)

groups = studies.analyse_groups(release)
groups.write(folder / "groups")
print(groups.report.summary)
print(groups.tables["measures"].nsmallest(5, "q")[["measure", "g", "q"]].to_string(index=False))

survival = studies.analyse_survival(release)
survival.write(folder / "survival")
print(survival.report.summary)
