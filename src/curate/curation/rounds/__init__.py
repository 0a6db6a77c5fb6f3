"""Rounds of annotation: who labels what, what they answered, and how each label was settled.

Nothing here needs a server. `curate.curation.studio` carries a round to Label Studio and back.
"""

from curate.curation.rounds.adjudication import plan_adjudication, settle_by_vote
from curate.curation.rounds.flags import drop_posts, flagged_posts, keep_posts, mend_post
from curate.curation.rounds.labels import dropped_posts, final_labels, label_state, unsettled
from curate.curation.rounds.planning import plan_round
from curate.curation.rounds.progress import Status, study_status
from curate.curation.rounds.reassignment import reassign
from curate.curation.rounds.recording import pull_files, record_ratings
from curate.curation.rounds.records import Round, find_round, list_rounds, round_assignments, round_ratings
from curate.curation.rounds.responses import Pulled
from curate.curation.rounds.selection import Selection
from curate.curation.rounds.sheet import read_sheet, write_sheet

__all__ = [
    "Pulled",
    "Round",
    "Selection",
    "Status",
    "drop_posts",
    "dropped_posts",
    "final_labels",
    "find_round",
    "flagged_posts",
    "keep_posts",
    "label_state",
    "list_rounds",
    "mend_post",
    "plan_adjudication",
    "plan_round",
    "pull_files",
    "read_sheet",
    "reassign",
    "record_ratings",
    "round_assignments",
    "round_ratings",
    "settle_by_vote",
    "study_status",
    "unsettled",
    "write_sheet",
]
