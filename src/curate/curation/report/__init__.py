"""One report page for every command, and its tables in the forms that terminals and papers need."""

from curate.curation.report.page import Block, Plot, Report, Section, Text, new_figure
from curate.curation.report.table import Table, interval

__all__ = ["Block", "Plot", "Report", "Section", "Table", "Text", "interval", "new_figure"]
