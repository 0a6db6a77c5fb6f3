"""Reading what Label Studio and doccano export. Nothing here needs a server or the SDK."""

from curate.curation.exports.annotation import FLAGS_FIELD, TASK_FIELD, Annotation
from curate.curation.exports.label_studio import from_tasks
from curate.curation.exports.read import read_annotations, read_export

__all__ = ["FLAGS_FIELD", "TASK_FIELD", "Annotation", "from_tasks", "read_annotations", "read_export"]
