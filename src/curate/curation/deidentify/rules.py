"""Identifiers that have a shape: links, e-mail addresses, handles, phones, dates and numbers.

Every pattern is anchored and bounded, so the time stays linear in a post of any content.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from curate.curation.deidentify.spans import BLANK, Span, blank, placeholders
from curate.curation.deidentify.terms import Terms, everyday_words

#: A rule runs only on a post that holds one of its hints; these stand for "any digit".
DIGITS = tuple("0123456789")


@dataclass(frozen=True)
class Rule:
    """A pattern whose group `it`, or else whose whole match, is an identifier if `check` agrees."""

    name: str
    type: str
    hints: tuple[str, ...]
    pattern: re.Pattern[str]
    check: Callable[[re.Match[str]], object] = bool

    def find(self, text: str) -> Iterator[Span]:
        part = self.pattern.groupindex.get("it", 0)
        for found in filter(self.check, self.pattern.finditer(text)):
            yield Span(*found.span(part), self.type, 1.0, self.name)


def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.VERBOSE)


def apply_rules(rules: Iterable[Rule], text: str) -> list[Span]:
    """Each rule sees only what the rules before it left, so a link's digits are never also a phone."""
    lower, spans = text.lower(), []
    hinted: dict[tuple[str, ...], bool] = {}
    for rule in rules:
        if rule.hints not in hinted:
            hinted[rule.hints] = any(map(lower.__contains__, rule.hints))
        if hinted[rule.hints] and (found := list(rule.find(text))):
            spans += found
            text = blank(text, found)
    return spans


# Links. Endings that are also English words are left out, or `cant sleep.so tired.im done` would be one.
_ENDINGS = (
    "com org net edu gov io info biz co.uk org.uk ac.uk gov.uk nhs.uk com.au co.nz de fr nl ca se ru xyz"
)
_ENDING = "(?:" + "|".join(sorted(map(re.escape, _ENDINGS.split()), key=len, reverse=True)) + ")"
_PATH = rf"""(?:[^\s<>"()\[\]{BLANK}]|\([^\s<>"()\[\]{BLANK}]{{0,200}}\))*(?<![.,;:!?'*’”])"""
_HOST = r"(?<![\w.-])[a-z0-9][\w-]{0,62}(?:\.[\w-]{1,63}){0,4}"
_SHORTENERS = r"youtu\.be|redd\.it|amzn\.to|t\.co|twitch\.tv|(?:t|wa|fb|m|paypal|cash|about|gofund)\.me"


def _is_site(found: re.Match[str]) -> bool:
    """`work.and/or` is a missing space, and `bit.ly/x` a link."""
    return found["ending"].lower() not in everyday_words()


# E-mail addresses, also as typed to slip past a filter.
_AT = r"(?:\s?[\[({<]\s?(?:at|@)\s?[\])}>]\s?|\s?@\s?|\s+at\s+|_at_)"
_DOT = r"(?:\s?[\[({<]\s?(?:dot|\.)\s?[\])}>]\s?|\s+dot\s+|_dot_|\s\.\s|\.)"
_PROVIDERS = ("gmail", "hotmail", "yahoo", "outlook", "icloud", "protonmail", "aol", "googlemail")
_PROVIDER = "(?:" + "|".join(_PROVIDERS) + ")"
_MAILBOX = rf"(?<![\w.+-])(?P<box>[\w+-]{{1,64}}(?:(?:{_DOT}|\sunderscore\s)[\w+-]{{1,64}}){{0,3}})"


def _is_spelled_email(found: re.Match[str]) -> bool:
    """`I looked at example.com` names a site, and `I work at Yahoo` an employer."""
    if found["at"].strip().lower() != "at":
        return bool(found["domain"]) or found["box"].lower() not in everyday_words()
    if found["domain"] and (
        re.search(r"\bdot\b", found[0], re.I) or re.match(_PROVIDER, found["domain"], re.I)
    ):
        return True
    return found["box"].lower() not in everyday_words() and not (
        found["box"].isalpha() and not found["domain"]
    )


# Handles.
_NAME = r"(?:[\w-]|\\_){2,40}(?:\.\w{1,30}){0,3}"
_SERVICES = (
    *("snap", "snapchat", "insta", "instagram", "ig", "kik", "discord", "telegram", "twitter", "tiktok"),
    *(
        "tumblr",
        "skype",
        "steam",
        "psn",
        "xbox",
        "gamertag",
        "gamer tag",
        "venmo",
        "cashapp",
        "facebook",
        "fb",
    ),
    *("twitch", "wickr", "sc", "username", "user name", "screen name", "handle", "alt", "main account"),
)
_SERVICE = "(?:" + "|".join(name.replace(" ", r"\s") for name in _SERVICES) + ")"


def _is_handle(found: re.Match[str]) -> bool:
    """`my snap is private` gives no name."""
    word = found["it"].lower()
    stems = {word, *(word.removesuffix(end) + e for end in ("s", "ed", "ing", "ly") for e in ("", "e"))}
    return (
        len(word) > 2
        and stems.isdisjoint(everyday_words())
        and not re.fullmatch(r"[\d.]+|\d+[a-z]{1,4}", word)
    )


def _looks_made_up(found: re.Match[str]) -> bool:
    return bool(re.search(r"[\d_.]|[a-z][A-Z]", found["it"])) and _is_handle(found)


# Phones and other long numbers.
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
_GAP = r"(?:[ \u00a0]?[-‐‑–./][ \u00a0]?|[ \u00a0])"
_NUMBER_WORD = r"(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|double|triple)"


def is_crisis_line(number: str) -> bool:
    digits = re.sub(r"\D", "", number)
    return any(digits.removeprefix(code).lstrip("0") in _CRISIS_LINES for code in ("", "1", "44", "61", "64"))


def _is_long_number(found: re.Match[str]) -> bool:
    """Seven digits or more, unless they read as years, doses, clock times, a decimal or a round sum."""
    number = found[0]
    groups = re.findall(r"\d+", number)
    if sum(map(len, groups)) < (6 if number[0] == "+" else 7) or is_crisis_line(number):
        return False
    if number[0] in "+(" and number[1:].strip("0123456789"):
        return True
    if len(groups) == 1:
        return len(set(number.rstrip("0"))) > 2 or len(number) == 10
    sizes = [len(group) for group in groups]
    if sizes[-3:] == [3, 3, 4] or (sizes == [3, 4] and int(groups[1]) % 25):
        return True
    return not (
        re.compile(rf"\s?{_UNIT}", re.I).match(found.string, found.end())
        or all(re.fullmatch(r"(?:19|20)\d\d", group) for group in groups)
        or all(len(group) <= 4 and group[0] != "0" and int(group) % 25 == 0 for group in groups)
        or max(sizes) == 1 > len(groups) - 9
        or re.fullmatch(r"\d{1,2}\.\d+(?: ?[-–/] ?\d{1,3}(?:\.\d+)?)*|\d{1,3}(?:[ .]000)+", number)
        or re.fullmatch(r"\d{1,2}/10(?:\D+\d{1,2}/10)*|\d{1,2}/\d{4}\D+\d{1,2}/\d{4}", number)
        or (len(groups) == 2 and "/" in number and sizes[0] == sizes[1])
    )


def _is_phone(found: re.Match[str]) -> bool:
    digits = sum(map(str.isdigit, found[0]))
    return (
        _is_long_number(found)
        and digits <= 15 + 5 * ("x" in found[0])
        and (digits in (10, 11) or not found[0].isdigit())
    )


def _is_code(found: re.Match[str]) -> bool:
    """Letters mixed with many digits, as on a passport or a licence. `100mg-200mg` is not one."""
    if (
        sum(map(str.isdigit, found[0])) < 5
        or not re.search("[a-z]", found[0], re.I)
        or is_crisis_line(found[0])
    ):
        return False
    return not re.fullmatch(
        r"(?:\d{1,6}(?:[a-z]{1,2}|mcg|lbs|k?cals?|ish|[a-z]{5,})?(?:-|$|(?<=[a-z])))+|[a-z]{4,}\d{4}",
        found[0][:24],
        re.I,
    )


# Dates. A day and a month would undo the shift of the times, so they count without a year.
_MONTH = r"""(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?
    |sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"""
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_YEAR = r"(?:19|20)\d\d"
_ORDINAL = r"(?:st|nd|rd|th)"


def _is_date(found: re.Match[str]) -> bool:
    """`at 25 may be` and `I may 2` use a verb."""
    return not re.fullmatch(rf"\d+{_ORDINAL}? may|may \d+", found[0])


def _is_numeric_date(found: re.Match[str]) -> bool:
    first, second = int(found["first"]), int(found["second"])
    return min(first, second) <= 12 and not (second == 2 * first and int(found["year"]) == 2 * second)


_NUMBER = rf"""(?<![\w$£€])(?<!\d[.,:])(?:\+[ ]?|\((?=\+?\d{{1,5}}\))\+?)?\d
    (?:(?:\)?{_GAP}?\(?|\){_GAP}?)\d){{5,40}}+(?:[ ]?(?:x|ext\.?)[ ]?\d{{1,6}})?(?![^\W_]{{2}}|[,:]\d\d|%)"""

# fmt: off
RULES = (
    Rule("link", "URL", ("://", "www."), pattern(rf"(?:(?:https?|ftp)://|\bwww\.)\w{_PATH}")),
    Rule("e-mail", "EMAIL", ("@",), pattern(
        r"(?<![\w.+%-])[\w.+%-](?:[\w.+%'-]|\\_){0,80}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,4}\.[^\W\d_]{2,24}")),
    Rule("spelled e-mail", "EMAIL", ("dot", "@", ".com", ".org", ".net", ".edu", ".co.", "at]", "at)", *_PROVIDERS), pattern(
        rf"""{_MAILBOX}(?P<at>{_AT})(?:(?P<domain>[\w-]{{1,63}}(?:{_DOT}[\w-]{{1,63}}){{0,2}}?{_DOT}
        (?:co{_DOT}\w\w|ac{_DOT}uk|{_ENDING}|(?<=dot\W)[a-z]{{2,3}}))|{_PROVIDER}(?:\s(?:com|co\suk))?)\b"""), _is_spelled_email),
    Rule("site", "URL", tuple({f".{ending.split('.')[0]}" for ending in _ENDINGS.split()}), pattern(
        rf"{_HOST}\.{_ENDING}(?:\.[a-z]{{2}}\b)?(?![\w'’])(?:/{_PATH})?")),
    Rule("short link", "URL", ("/",), pattern(rf"\b(?:{_SHORTENERS})/\w{_PATH}")),
    Rule("site with a path", "URL", ("/",), pattern(rf"{_HOST}\.(?P<ending>[a-z]{{2,3}})/\w{_PATH}"), _is_site),
    Rule("Reddit handle", "HANDLE", ("u/", "user/", "r/u_"), pattern(r"(?<![^\W_])(?:/?u/|/user/|/?r/u_)(?:[\w-]|\\_){3,40}")),
    Rule("handle", "HANDLE", ("@", "＠"), pattern(
        r"(?<![a-z])[@＠](?!\d{1,4}(?:[ap]m|mg)?\b)(?:\w|\\_){2,40}(?:\.(?=\w*[\d_])\w{1,30})?")),
    Rule("date", "DATE", DIGITS, pattern(
        rf"""\b(?:{_DAY}{_ORDINAL}?(?:\sof\s|[\s-])?{_MONTH}(?:\.?,?\s{_YEAR}|-\d\d(?:\d\d)?)?
        |{_MONTH}\.?\s?(?:the\s)?{_DAY}{_ORDINAL}?(?![:.,]\d\d\b|\s?(?:{_UNIT}|days|weeks|months|%))(?:,?\s?{_YEAR})?
        |{_YEAR}[-/.](?:1[0-2]|0?[1-9])[-/.]{_DAY}(?:[T\s]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?)?)\b(?![-.]\d{{3}})"""), _is_date),
    Rule("numeric date", "DATE", DIGITS, pattern(
        rf"""(?<![\w/-])(?<!\d\.)(?P<first>{_DAY})(?P<gap>[-/.])(?P<second>{_DAY})(?P=gap)(?P<year>{_YEAR}|\d\d)\b
        (?![-/.]\d|\s?{_UNIT})"""), _is_numeric_date),
    Rule("IP address", "ID", DIGITS, pattern(
        r"(?<![\w:])(?:(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}\d{1,3}(?!\.\d)|(?=[\d:]*[a-f])(?:[\da-f]{0,4}:){3,7}[\da-f]{1,4})\b")),
    Rule("IBAN", "ID", DIGITS, pattern(r"\b[a-z]{2}\d\d[ ]?[a-z\d]{4}(?:[ ]?\d[a-z\d]{3}){2,6}(?:[ ]?\d{1,3})?\b")),
    Rule("national number", "ID", DIGITS, pattern(
        r"(?<![\w-])(?:\d{3}-\d\d-\d{4}|[a-ceghj-pr-tw-z]{2}(?:[ ]\d\d){3}[ ][a-d])\b(?!-\d)")),
    Rule("named number", "ID", DIGITS, pattern(
        r"""\b(?:(?:mrn|ssn|nhs|nino|id|ref|passport|iban|sort\scode|acct|(?:licen[cs]e|number)\splate)\b
        |(?:record|account|patient|case|policy|member|claim|student|employee|card|licen[cs]e|insurance|medicare|medicaid
        |security|routing|reference|order|badge|hospital|chart|prescription|rx)\s?(?:number|num|no\b|\#))
        (?:\s(?:number|no|is|was)\b|[\s:\#.=]){0,6}
        (?P<it>(?=[a-z-]{0,6}(?:[a-z-]{0,3}\d){3})[a-z\d]{1,30}(?:(?:[-/]|[ ](?=\d{3}))[a-z\d]{1,12}){0,6})\b"""),
        lambda found: len(found["it"]) > 3 and not is_crisis_line(found["it"])),
    Rule("code", "ID", DIGITS, pattern(r"(?<![\w-])(?=[a-z-]{0,20}\d)[a-z\d]{1,64}(?:-(?![a-z]{3,20}\b)[a-z\d]{1,20}){0,6}\b"),
        lambda found: _is_code(found) and not re.fullmatch(r"[\d-]{7,}x\d+", found[0])),
    Rule("phone", "PHONE", DIGITS, pattern(_NUMBER), _is_phone),
    Rule("long number", "ID", DIGITS, pattern(_NUMBER), _is_long_number),
    Rule("named phone", "PHONE", DIGITS, pattern(
        rf"""\b(?:phone|mobile|cell|tel|fax|whatsapp|my\snumber|(?:call|text|ring|reach)\s(?:me|him|her|us))
        (?:\s(?:number|is|on|at)\b|[\s:\#.]){{1,6}}(?P<it>\d(?:{_GAP}?\d){{5,14}})\b(?!\s?{_UNIT})"""),
        lambda found: not is_crisis_line(found["it"])),
    Rule("spelled phone", "PHONE", ("zero", "three", "four", "five", "six", "seven", "eight", "nine"), pattern(
        rf"\b{_NUMBER_WORD}(?:[\s,-]{{1,3}}{_NUMBER_WORD}\b){{6,20}}"), lambda found: "two three four five" not in " ".join(re.findall(r"\w+", found[0].lower()))),
    Rule("named handle", "HANDLE", _SERVICES, pattern(
        rf"""\b(?:(?:my|his|her|their)\s{_SERVICE}(?:\s(?:name|id|handle|tag|account|username|user))?(?:\s(?:is|was)\b:?|['’]s|\s?[:=-])
        |(?:add|find|follow|dm|message|pm|hmu)(?:\sme)?\s(?:on|at)\s{_SERVICE}(?:\s(?:at|as|it['’]?s)\b|\s?[:,=-])?
        |{_SERVICE}(?<!alt)(?:\s(?:name|id|handle|tag))?\s?[:=])[ ]{{0,2}}["“']?(?P<it>{_NAME}(?:\#\d{{4}})?)(?!['’]t)\b"""), _is_handle),
    Rule("handle on a service", "HANDLE", tuple(f"on {name}" for name in _SERVICES), pattern(
        rf"(?<![\w.-])(?P<it>{_NAME})\son\s{_SERVICE}\b"), _looks_made_up),
    Rule("Discord tag", "HANDLE", ("#",), pattern(r"(?<![\w.])[a-z][\w.]{1,31}\#\d{4}\b")),
)
# fmt: on

#: The rules that are right so often that a match is proof of raw text.
CERTAIN = frozenset({"link", "e-mail", "Reddit handle", "handle", "phone"})


def find_raw(texts: Iterable[object], *, keep: Iterable[str] = ()) -> list[int]:
    """The positions of the texts that still hold an e-mail address, a link, a handle or a phone number.

    It is a gate against raw text, and never fires on de-identified text. `keep` is the study's terms to
    keep, which may include a local crisis line.
    """
    kept = Terms(keep)
    # The other rules run too, since they take what only looks like a phone, such as a date and a time.
    rules = RULES[: 1 + max(at for at, rule in enumerate(RULES) if rule.name in CERTAIN)]

    def is_raw(text: str) -> bool:
        spans = apply_rules(rules, blank(text, placeholders(text)))
        return any(span.rule in CERTAIN for span in kept.spare(text, spans))

    return [at for at, text in enumerate(texts) if isinstance(text, str) and is_raw(text)]
