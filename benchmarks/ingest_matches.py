"""Count the posts that the built-in ideation rules match, by the C-SSRS level that people gave them.

    python benchmarks/ingest_matches.py patil2025_posts.csv

The rules were written against the even rows, so only the odd rows are scored.
"""

import sys

from curate.curation.cohort import expresses_ideation
from curate.curation.tables import read_posts

posts = read_posts(sys.argv[1]).iloc[1::2]
levels = posts["severity"].astype(int).map(lambda level: "1 to 6" if level else "0")
print(posts["text"].map(expresses_ideation).groupby(levels).agg(posts="size", matched="sum", share="mean"))
