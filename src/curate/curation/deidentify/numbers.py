"""Rules for dates, phones, and record and account numbers. Doses and crisis lines are left."""

import re

from curate.curation.deidentify.rules import DIGITS, Rule

# Without the country code or a leading zero. `800273` is the start of 1-800-273-TALK.
_CRISIS_LINES = {
    *("8002738255", "800273", "8007842433", "8886289454", "8006624357", "8007997233", "8006564673"),
    *("8009506264", "8664887386", "8775658860", "8002221222", "8009855990", "8007994889", "741741"),  # US
    *("8334564566", "8006686868", "8773306366", "686868"),  # Canada
    *(
        "116123",
        "8001111",
        "800585858",
        "8000684141",
        "3001233393",
        "3003047000",
        "8457909090",
        "85258",
    ),  # UK
    *("131114", "300224636", "800551800", "300659467", "800543354", "508828865"),  # Australia, New Zealand
    *("800247247", "8001110111", "8001110222", "116111"),  # Ireland, Germany, the EU
}
_UNIT = (
    r"(?:mgs?|mcg|milligrams?|ml|g|kg|iu|lbs?|k?cals?|calories|steps|words|miles|times|years|dollars|[ap]m)\b"
)
_UNIT_FOLLOWS = re.compile(rf"\s?{_UNIT}", re.IGNORECASE)
_GAP = r"(?:[ ]?[-‐‑–./][ ]?|[ ])"
_NUMBER = rf"""(?<![\w$£€])(?<!\d[.,:])(?:\+[ ]?|\((?=\+?\d{{1,5}}\))\+?)?\d
    (?:(?:\)?{_GAP}?\(?|\){_GAP}?)\d){{5,40}}(?:[ ]?(?:x|ext\.?)[ ]?\d{{1,6}})?(?!\d|[^\W_]{{2}}|[,:]\d\d|%)"""
_DIGIT_WORDS = ("zero", "three", "four", "five", "six", "seven", "eight", "nine")
_DIGIT_WORD = "(?:oh|one|two|double|triple|" + "|".join(_DIGIT_WORDS) + ")"
# Decimals and their ranges, thousands, marks out of ten, and a range of months.
_QUANTITY = re.compile(
    r"""\d{1,2}\.\d+(?:[ ]?[-–/][ ]?\d{1,3}(?:\.\d+)?)* | \d{1,3}(?:[ .]000)+
    | \d{1,2}/10(?:\D+\d{1,2}/10)* | \d{1,2}/\d{4}\D+\d{1,2}/\d{4}""",
    re.VERBOSE,
)
_MEASURES = re.compile(
    r"(?:\d{1,6}(?:[a-z]{1,2}|mcg|lbs|k?cals?|ish|[a-z]{5,})(?:-|$)|\d{1,6}-){1,6}", re.IGNORECASE
)

_MONTH = r"""(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?
    |sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"""
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_YEAR = r"(?:19|20)\d\d"
_ORDINAL = r"(?:st|nd|rd|th)"
_DAY_IN_WORDS = r"""(?:(?:twenty|thirty)[ -]?)?(?:first|second|third|(?:four|fif|six|seven|eigh|nin)th)
    |tenth|eleventh|twelfth|[a-z]{3,5}teenth|twentieth|thirtieth"""
_MONTH_HINTS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def _is_crisis_line(number: str) -> bool:
    digits = re.sub(r"\D", "", number)
    return any(digits.removeprefix(code).lstrip("0") in _CRISIS_LINES for code in ("", "1", "44", "61", "64"))


def crisis_lines(text: str) -> list[tuple[int, int]]:
    """Where the known crisis lines are, so that the tagger does not take their digits into a name."""
    return [found.span() for found in re.finditer(r"\d[\d ().-]{3,18}\d", text) if _is_crisis_line(found[0])]


def _is_long_number(found: re.Match[str]) -> bool:
    """Seven digits or more, unless they read as years, doses, counting, a quantity or a round sum."""
    number = found[0]
    groups = re.findall(r"\d+", number)
    sizes = [len(group) for group in groups]
    if sum(sizes) < 7 or _is_crisis_line(number):
        return False
    if number[0] in "+(":
        return True
    if len(groups) == 1:
        return len(number.rstrip("0")) > 3 or number[0] == "0"
    if sizes[-3:] == [3, 3, 4] or (sizes == [3, 4] and int(groups[1]) % 25):
        return True
    return not (
        _UNIT_FOLLOWS.match(found.string, found.end())
        or _QUANTITY.fullmatch(number)
        or all(re.fullmatch(_YEAR, group) for group in groups)
        or all(len(group) <= 4 and group[0] != "0" and int(group) % 25 == 0 for group in groups)
        or "".join(groups) in "12345678910 10987654321"
    )


def _is_phone(found: re.Match[str]) -> bool:
    number = re.split("[ex]", found[0], flags=re.IGNORECASE)[0]
    digits = sum(map(str.isdigit, number))
    return _is_long_number(found) and (digits in (10, 11) if number.isdigit() else digits <= 15)


def _is_code(found: re.Match[str]) -> bool:
    """Letters among many digits, as on a passport. `100mg-200mg` and a phone's extension are not codes."""
    code = found[0]
    if sum(map(str.isdigit, code)) < 5 or re.fullmatch(r"[\d-]+(?:x\d+)?", code, re.IGNORECASE):
        return False
    return not _is_crisis_line(code) and not _MEASURES.fullmatch(code)


def _is_date(found: re.Match[str]) -> bool:
    """`at 25 may be` uses a verb."""
    return not re.fullmatch(r"\d+ may", found[0])


def _is_numeric_date(found: re.Match[str]) -> bool:
    """`5/10/20` is a dose that doubles."""
    first, second, third = int(found["first"]), int(found["second"]), int(found["year"])
    return min(first, second) <= 12 and (second, third) != (2 * first, 4 * first)


PHONE = Rule("phone", "PHONE", DIGITS, _NUMBER, _is_phone)

NUMBER_RULES = (
    # A day and a month would undo the shift of the times, so they are masked even without a year.
    Rule(
        "date",
        "DATE",
        DIGITS,
        rf"""\b(?:{_DAY}{_ORDINAL}?(?:\sof\s|[\s-])?{_MONTH}(?:\.?,?\s{_YEAR}|-\d\d(?:\d\d)?)?
            |{_MONTH}\.?\s?(?:the\s)?{_DAY}{_ORDINAL}?(?![:.,]\d\d\b|\s?(?:{_UNIT}|days|weeks|months|%))
                (?:,?\s?(?:of\s)?{_YEAR})?
            |{_YEAR}[-/.](?:1[0-2]|0?[1-9])[-/.]{_DAY}(?:[T\s]\d\d:\d\d(?::\d\d(?:\.\d{{1,9}})?)?Z?)?
        )\b(?![-.]\d{{3}})""",
        _is_date,
    ),
    Rule(
        "numeric date",
        "DATE",
        DIGITS,
        rf"""(?<![\w/-])(?<!\d\.)(?P<first>{_DAY})(?P<gap>[-/.])(?P<second>{_DAY})(?P=gap)(?P<year>{_YEAR}|\d\d)\b
        (?![-/.]\d|\s?{_UNIT})""",
        _is_numeric_date,
    ),
    Rule(
        "date in words",
        "DATE",
        tuple(f"of {month}" for month in _MONTH_HINTS),
        rf"\b(?:{_DAY_IN_WORDS})[ ]of[ ]{_MONTH}(?:,?[ ]{_YEAR}\b)?",
    ),
    Rule(
        "coordinates",
        "ADDRESS",
        DIGITS,
        r"(?<![\w.])-?\d{1,2}\.\d{4,16}°?[ ]?[ns]?[, ]{1,2}-?\d{1,3}\.\d{4,16}(?:°?[ ]?[ew]\b)?",
    ),
    Rule(
        "IP address",
        "ID",
        DIGITS,
        r"""(?<![\w:])(?<!\d\.)(?:(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}\d{1,3}(?!\.\d)
        |(?=[\d:]{0,40}[a-f])(?:[\da-f]{0,4}:){3,7}[\da-f]{1,4})\b""",
    ),
    Rule("IBAN", "ID", DIGITS, r"\b[a-z]{2}\d\d[ ]?[a-z\d]{4}(?:[ ]?\d[a-z\d]{3}){2,6}(?:[ ]?\d{1,3})?\b"),
    Rule(
        "national number",
        "ID",
        DIGITS,
        r"(?<![\w-])(?:\d{3}-\d\d-\d{4}|[a-z]{2}(?:[ ]\d\d){3}[ ][a-d])\b(?!-\d)",
    ),
    Rule(
        "British plate",
        "ID",
        DIGITS,
        r"\b(?:plate|reg)(?:\s(?:is|was)\b|[\s:]){1,4}(?P<it>[a-z]{2}\d\d[ ]?[a-z]{3})\b",
    ),
    Rule(
        "named number",
        "ID",
        DIGITS,
        r"""\b(?:(?:mrn|ssn|nhs|nino|id|ref|passport|iban|sort\scode|acct|(?:licen[cs]e|number|my)\splate
                |(?:card|account)\send(?:s|ing)(?:\s(?:in|with))?)\b
            |(?:record|account|patient|case|policy|member|claim|student|employee|card|licen[cs]e|insurance|medicare
                |medicaid|security|routing|reference|order|badge|hospital|chart|prescription|rx)
                \s?(?:number|num|no\b|\#))
        (?:\s(?:number|no|is|was)\b|[\s:\#.=]){0,6}
        (?P<it>(?=[a-z-]{0,6}(?:[a-z-]{0,3}\d){3})
            [a-z\d]{1,30}(?:(?:[-/]|[ ](?=\d{3}))[a-z\d]{1,12}){0,6})\b""",
        lambda found: len(found["it"]) > 3 and not _is_crisis_line(found["it"]),
    ),
    Rule(
        "code",
        "ID",
        DIGITS,
        r"(?<![\w-])(?=[a-z-]{0,20}\d)[a-z\d]{1,64}(?:-(?![a-z]{3,20}\b)[a-z\d]{1,20}){0,6}\b",
        _is_code,
    ),
    PHONE,
    Rule("long number", "ID", DIGITS, _NUMBER, _is_long_number),
    Rule(
        "named phone",
        "PHONE",
        DIGITS,
        rf"""\b(?:phone|mobile|cell|tel|fax|whatsapp|my\snumber|(?:call|text|ring|reach)\s(?:me|him|her|us))
        (?:\s(?:number|is|on|at)\b|[\s:\#.]){{1,6}}(?P<it>\d(?:{_GAP}?\d){{5,14}})\b(?!\s?{_UNIT})""",
        lambda found: not _is_crisis_line(found["it"]),
    ),
    Rule(
        "spelled phone",
        "PHONE",
        _DIGIT_WORDS,
        rf"\b{_DIGIT_WORD}(?:[\s,-]{{1,3}}{_DIGIT_WORD}\b){{6,20}}",
        lambda found: not re.match(r"one\W+two\W+three\W+four", found[0], re.IGNORECASE),
    ),
)
