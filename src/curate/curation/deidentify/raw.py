"""The gate that keeps raw text out of Label Studio and releases. It loads no model."""

import re
from collections.abc import Iterable

from curate.curation.deidentify.numbers import NUMBER_RULES, PHONE
from curate.curation.deidentify.online import AT_HANDLE, EMAIL, LINK, ONLINE_RULES, REDDIT_HANDLE
from curate.curation.deidentify.rules import apply_rules
from curate.curation.deidentify.spans import readable
from curate.curation.deidentify.terms import Terms

_CERTAIN = {rule.name for rule in (LINK, EMAIL, REDDIT_HANDLE, AT_HANDLE, PHONE)}
# Only a text with a sign of one of those is read, and then by the same rules as in de-identification.
_SIGN = re.compile(r"[@＠]|://|www\.|u/|user/|r/u_|\d(?:\D{0,5}\d){6}", re.IGNORECASE)


def find_raw(texts: Iterable[object], *, keep: Iterable[str] = ()) -> list[int]:
    """The positions of the texts that still hold an e-mail address, a link, a handle or a phone number.

    It never fires on de-identified text. `keep` is the study's terms to keep, which may include a local
    crisis line.
    """
    kept = Terms(keep)

    def is_raw(text: str) -> bool:
        spans = apply_rules(ONLINE_RULES + NUMBER_RULES, readable(text))
        return any(span.rule in _CERTAIN for span in kept.spare(text, spans))

    return [
        at for at, text in enumerate(texts) if isinstance(text, str) and _SIGN.search(text) and is_raw(text)
    ]
