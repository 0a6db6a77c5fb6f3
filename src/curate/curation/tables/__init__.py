"""The one table reader and writer, which every command uses."""

from curate.curation.tables.columns import ROLES, find_column, find_item, fold_name
from curate.curation.tables.compression import format_of, open_binary
from curate.curation.tables.labelled import read_labelled
from curate.curation.tables.posts import clean_text, iter_posts, read_posts
from curate.curation.tables.read import read_chunks, read_table
from curate.curation.tables.times import parse_times
from curate.curation.tables.values import among, as_text, parse_numbers, parse_values
from curate.curation.tables.write import check_output, write_table
from curate.schemas import TableOptions

__all__ = [
    "ROLES",
    "TableOptions",
    "among",
    "as_text",
    "check_output",
    "clean_text",
    "find_column",
    "find_item",
    "fold_name",
    "format_of",
    "iter_posts",
    "open_binary",
    "parse_numbers",
    "parse_times",
    "parse_values",
    "read_chunks",
    "read_labelled",
    "read_posts",
    "read_table",
    "write_table",
]
