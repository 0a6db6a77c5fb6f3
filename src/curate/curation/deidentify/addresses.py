"""Street addresses and postcodes.

A rule or the tagger finds one sure part, such as `12 Elm Road` or `Apt. 4`, and the address then grows over
the numbers and names around it. So no rule has to know how each country lays an address out.
"""

import re

from curate.curation.deidentify.rules import DIGITS, Rule
from curate.curation.deidentify.spans import LETTER, Span
from curate.curation.deidentify.terms import clinical_words, everyday_words

_STREET = "street|road|rd|avenue|ave|boulevard|blvd|lane|ln|terrace|crescent|parkway|pkwy|highway|hwy|str"
# These are as often something else: a 20 minute drive, at 5 my dr said.
_MAYBE_STREET = "st|dr|drive|way|place|pl|court|ct|close|square|sq|circle|trail|gardens|grove|row|hill|mews"
_STREET_FIRST = "rue|rua|calle|carrer|avenida|avda|viale|piazza|paseo|chemin|ulica|ul|jalan|via|avenue"
_STREET_ENDING = "stra(?:ss|ß)e|gasse|platz|weg|straat|laan|gat(?:an|a)|vägen|vei(?:en)?|vej|katu|tie|utca"
_STATES = """AL AK AZ AR CA CO CT DC DE FL GA HI IA ID IL IN KS KY LA MA MD ME MI MN MO MS MT NC ND NE NH NJ NM NV
    NY OH OK OR PA RI SC SD TN TX UT VA VT WA WI WV WY AA AE AP"""
_NEVER_A_NAME = """a an and are as at be but by down for from i if in is it me my near not of off on or our so that the
    then this to up was we with you your he she they there please thanks minute minutes min mins hour hours hr
    hrs mile miles km day days week weeks month months year years times am pm mg way blocks lane"""
_STOP = frozenset(_NEVER_A_NAME.split())
_WORD = r"(?:[^\W\d_][\w'’-]{0,30}\.?|\d{1,3}(?:st|nd|rd|th))"
_HOUSE = r"(?<![\w$£€:/-])(?<!\d[.,])\d{1,6}[a-z]?(?:[-/]\d{1,4})?"
_COUNTED = r"[ ]?(?:%|(?:mg|am|pm|minutes?|mins?|hours?|days?|weeks?|months?|years?|times)\b)"
_LIVES_AT = r"(?:(?:live[sd]?|living|located|reside[sd]?|house\sis)\sat|address(?:\sis|\swas|\sto|\swith)?:?)"


def _is_street(found: re.Match[str]) -> bool:
    name = found["name"].split()
    if not _STOP.isdisjoint(word.lower().rstrip(".") for word in name):
        return False
    if found["sure"] or (found["maybe"].istitle() and all(not word.islower() for word in name)):
        return True
    if not clinical_words().isdisjoint(map(str.lower, name)):
        return False
    return found["maybe"].lower() == "st" or not everyday_words().issuperset(map(str.lower, name))


def _has_name(found: re.Match[str]) -> bool:
    """`via text 2 days ago` is no street."""
    return found["name"][0].isupper() or not everyday_words().issuperset(found["name"].lower().split())


def _is_postcode(found: re.Match[str]) -> bool:
    """`b12 1st` and `bp2 3rd` only look like British ones."""
    return not re.search(r"(?:1st|2nd|3rd|\dth|\d[hy]r|\dlb)$|^b12\b", found[0])


ADDRESS_RULES = (
    Rule(
        "street",
        "ADDRESS",
        DIGITS,
        rf"""{_HOUSE},?[ ](?P<name>(?:{_WORD}[ ]){{1,4}}?)
        (?:(?P<sure>{_STREET})|(?P<maybe>{_MAYBE_STREET}))\b(?![ ](?:trip|test|rage))""",
        _is_street,
    ),
    Rule(
        "street, number last",
        "ADDRESS",
        DIGITS,
        rf"\b(?:{_STREET_FIRST})\.?[ ](?P<name>(?:{_WORD},?[ ]){{1,4}})\d{{1,5}}\b(?!{_COUNTED})",
        _has_name,
    ),
    Rule(
        "street, number first",
        "ADDRESS",
        DIGITS,
        rf"{_HOUSE},?[ ](?:{_STREET_FIRST})(?<!via)[ ](?:(?:de|du|des|la|del|do|da)[ ]){{0,2}}(?P<name>{_WORD})(?<!\.)",
        _has_name,
    ),
    Rule(
        "street in one word",
        "ADDRESS",
        DIGITS,
        rf"\b[^\W\d_]{{4,30}}(?:{_STREET_ENDING})(?<![tse]tie)[ ]\d{{1,4}}[a-z]?\b(?!{_COUNTED})",
    ),
    Rule(
        "flat or box",
        "ADDRESS",
        DIGITS,
        rf"""\b(?:apt\.?|suite|apartment[ ](?:\#|number)|(?-i:Flat|Apartment)
            |p\.?[ ]?o\.?[ ]?box|post(?:[ ]office[ ])?box|psc|unit[ ]\d{{1,5}},?[ ]box|[adf]po[ ]a[aep])
        [ ]?\#?\d{{1,6}}[a-z]?\b(?!{_COUNTED})""",
    ),
    Rule(
        "named address",
        "ADDRESS",
        DIGITS,
        rf"\b{_LIVES_AT}\s{{1,4}}(?P<it>{_HOUSE},?[ ](?P<name>\w{{2,30}}))",
        lambda found: found["name"].lower() not in _STOP,
    ),
    Rule(
        "named postcode",
        "ADDRESS",
        DIGITS,
        r"""\b(?:zip|(?:post(?:al)?|zip|eir|pin)[ ]?code)(?:\s(?:is|was)\b|[\s:]){1,4}
        (?P<it>[a-z]{0,2}\d[a-z\d]{1,6}(?:[ -][a-z]?\d[a-z\d]{2,3})?)\b""",
    ),
    Rule(
        "postcode",
        "ADDRESS",
        DIGITS,
        rf"""\b(?:[a-pr-uwyz][a-hk-y]?\d[a-z\d]?[ ]?\d[abd-hjlnp-uw-z]{{2}}   # UK
            |[abceghj-nprstvxy]\d[a-z][ ]?\d[a-z]\d                           # Canada
            |(?-i:{"|".join(_STATES.split())}),?[ ]\d{{5}}(?:-\d{{4}})?       # US
            |(?:nsw|vic|qld|tas)[ ]\d{{4}})\b""",
        _is_postcode,
    ),
)

_PART = rf"(?:{LETTER}|(?<={LETTER})[-'’/](?={LETTER}))+"
_NEXT = re.compile(rf"(?P<gap>\.?[\s,#()>]{{1,8}})(?P<part>{_PART})")
_PREVIOUS = re.compile(rf"(?<!{LETTER})(?P<part>{_PART})(?P<gap>\.?[\s,#>]{{1,8}})\Z")
_SHORT_FORM = re.compile(r"\b(?:st|str|rd|ave|dr|blvd|apt|ste|no|\w)\Z", re.IGNORECASE)
_NUMBER_FOLLOWS = re.compile(r"[\s,]{1,4}\d")
_COUNTS = re.compile(
    r"[ ]?(?:%|(?:mg|am|pm|minutes?|mins?|hours?|days?|weeks?|months?|years?|times)\b)", re.I
)
_JOINING = frozenset(
    {"de", "del", "do", "da", "di", "du", "la", "van", "von", "apt", "suite", "unit", "flat", "box"}
)
_MOST_PARTS = 14


def _belongs(found: re.Match[str]) -> bool:
    """Whether a word beside an address is more of it."""
    text, part, lower = found.string, found["part"], found["part"].lower()
    gap = found.start("gap")
    if (
        found["gap"][0] == "."
        and "\n" not in found["gap"]
        and not _SHORT_FORM.search(text, max(gap - 5, 0), gap)
    ):
        return False
    if part[0].isdigit():
        return not _COUNTS.match(text, found.end("part")) and not _COUNTS.search(part)
    if part in _STATES.split() or lower in _JOINING:
        return True
    if re.split("['’]", lower)[0] in _STOP or lower in clinical_words():
        return False
    if lower not in everyday_words():
        return not part.islower() or part.isalpha()
    opens_a_paragraph = found["gap"].count("\n") > 1 and not _NUMBER_FOLLOWS.match(text, found.end("part"))
    return not part.islower() and not opens_a_paragraph


def grow(text: str, span: Span) -> Span:
    """Extend part of an address to the whole of it."""
    start, end = span.start, span.end
    for _ in range(_MOST_PARTS):
        found = _NEXT.match(text, end)
        if not found or not _belongs(found):
            break
        end = found.end()
    for _ in range(_MOST_PARTS):
        found = _PREVIOUS.search(text, max(start - 50, 0), start)
        if not found or "\n\n" in found["gap"] or not _belongs(found):
            break
        word = found["part"].lower()
        if word in everyday_words() and word not in _JOINING:  # It opens the sentence: `Visit 12 Elm Road`.
            break
        start = found.start()
    return span._replace(start=start, end=end)
