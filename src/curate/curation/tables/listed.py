"""The layout of Gaur et al.'s file: a row an author, with all their posts as a list in one cell."""

import ast
import re
import warnings

from curate.curation.tables.values import whole_characters

LIST_START = r"""\s*\[\s*u?['"]"""
_STRING = re.compile(r"""\s*u?(['"])((?:(?!\1)[^\\]|\\.)*+)(?:\1\s*(?:,|\]\s*$|$)|\\?$)""", re.DOTALL)
_CUT_ESCAPE = re.compile(r"(?<!\\)((?:\\\\)*)\\(?:x\w?|u\w{0,3}|U\w{0,7})$")


def split_posts(cell: str) -> tuple[list[str], bool]:
    """The posts in a cell, and whether it was cut short, as a spreadsheet cuts one near 32,767 characters.

    A cut cell gives every post up to the cut, the last in part. A cell that is no list is one post.
    """
    if not re.match(LIST_START, cell):
        return ([] if cell.strip() in ("", "[]") else [cell]), False
    posts, at = [], cell.index("[") + 1
    while found := _STRING.match(cell, at):
        posts.append(_unescaped(found[2], found[1]))
        at = found.end()
    if (rest := cell[at:].strip()) not in ("", "]"):
        posts.append(rest)  # Badly quoted from here on: keep the words.
    return posts, not cell.rstrip().removesuffix("]").rstrip(" ,\n").endswith(("'", '"')) or "]" not in cell[
        -3:
    ]


def _unescaped(body: str, quote: str) -> str:
    if "\\" not in body:
        return body
    literal = _CUT_ESCAPE.sub(r"\1", body).replace("\r", "\\r").replace("\n", "\\n")
    try:
        with warnings.catch_warnings(action="ignore"):
            return whole_characters(ast.literal_eval(f"{quote}{literal}{quote}"))
    except (SyntaxError, ValueError):
        return body
