"""Rules for the names that the tagger cannot see."""

import re

from curate.curation.deidentify.rules import Rule
from curate.curation.deidentify.terms import clinical_words, everyday_words

_MONTH_NAME = "(?P<it>april|june|august|(?-i:May|Jan))"
_SOMEONE = """friend|sister|brother|daughter|son|wife|husband|girlfriend|boyfriend|gf|partner|ex|cousin|aunt|niece
    |roommate|coworker|boss|therapist|neighbou?r|named|called|name[ ]is|told|asked|texted|met|dating|dear"""
_DOES = "said|says|told|tells|asked|asks|called|texted|thinks|knows|wants|loves|hates"
# Greek to Khmer, then kana, Chinese characters and Hangul. The ranges hold each script's vowel signs too.
_FOREIGN = r"[\u0370-\u17ff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3]"
_BETWEEN = r"""[ ,:"'“”(]{1,3}"""
_LATIN_BEFORE, _LATIN_AFTER = re.compile(rf"[A-Za-z]{_BETWEEN}\Z"), re.compile(rf"{_BETWEEN}[A-Za-z]")


def _is_among_english(found: re.Match[str]) -> bool:
    """A few words of another script inside an English sentence are most often a name. A whole sentence is not."""
    text, (start, end) = found.string, found.span()
    if end - start > 30 or found[0].count(" ") > 2:
        return False
    return bool(_LATIN_BEFORE.search(text, max(start - 4, 0), start) or _LATIN_AFTER.match(text, end))


def _names_someone(found: re.Match[str]) -> bool:
    """`#prayforpeace` and `#ripped` do not."""
    words = {found["it"].lower(), found[0][1:].lower()}
    return words.isdisjoint(everyday_words()) and words.isdisjoint(clinical_words())


NAME_RULES = (
    # The tagger takes a month for a date even in `my friend April`.
    *(
        Rule("month as a name", "PERSON", ("april", "june", "august", "may", "jan"), source)
        for source in (
            rf"\b(?:{_SOMEONE}),?[ ]{_MONTH_NAME}\b(?![ ]\d)",
            rf"(?<!\bin[ ])(?<!last[ ])(?<!since[ ])\b{_MONTH_NAME}[ ](?:{_DOES})\b",
        )
    ),
    Rule(
        "another script", "PERSON", ("",), rf"(?-i:{_FOREIGN}{{2,}}+(?:[ ]{_FOREIGN}++)*+)", _is_among_english
    ),
    Rule(
        "memorial tag",
        "PERSON",
        ("#",),
        r"""\#(?:rip|restin(?:peace|paradise|power)|flyhigh|inmemoryof|(?:justice|pray|prayers|praying)(?:for|4))
        _?(?P<it>[^\W\d_]\w{2,40})""",
        _names_someone,
    ),
)
