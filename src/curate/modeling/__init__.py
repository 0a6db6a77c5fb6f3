"""Tasks, encoders, models, evaluation and analyses, all read from a release.

Each name here is imported on first use.
"""

from typing import TYPE_CHECKING

from curate.curation.lazy import lazy_names

if TYPE_CHECKING:
    from curate.modeling.comparison.comparing import compare as compare
    from curate.modeling.evaluation.splits import Protocol as Protocol
    from curate.modeling.runs.folder import Run as Run
    from curate.modeling.runs.folder import open_run as open_run
    from curate.modeling.runs.prediction import predict as predict
    from curate.modeling.runs.training import train as train

__getattr__ = lazy_names(
    __name__,
    **{
        "comparison.comparing": ["compare"],
        "evaluation.splits": ["Protocol"],
        "runs.folder": ["Run", "open_run"],
        "runs.prediction": ["predict"],
        "runs.training": ["train"],
    },
)
