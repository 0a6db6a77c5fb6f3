"""Rules for links, e-mail addresses and handles."""

import re

from curate.curation.deidentify.rules import Rule
from curate.curation.deidentify.spans import BLANK
from curate.curation.deidentify.terms import clinical_words, everyday_words

# Endings that are also English words are left out, or `cant sleep.so tired.im done` would be a link.
_ENDINGS = (
    *(
        "co.uk",
        "org.uk",
        "ac.uk",
        "gov.uk",
        "nhs.uk",
        "co.nz",
        "com",
        "org",
        "net",
        "edu",
        "gov",
        "info",
        "biz",
    ),
    *("xyz", "io", "de", "fr", "nl", "ca", "se", "ru", "dk", "fi", "pl", "cz", "hu", "ch", "eu"),
)
_ENDING = "(?:" + "|".join(map(re.escape, _ENDINGS)) + ")"
_PATH = rf"""(?:[^\s<>"()\[\]{BLANK}]|\([^\s<>"()\[\]{BLANK}]{{0,200}}\))*(?<![.,;:!?'*’”])"""
_HOST = r"(?<![\w.-])[a-z0-9][\w-]{0,62}(?:\.[\w-]{1,63}){0,4}"
_SHORTENERS = r"youtu\.be|redd\.it|amzn\.to|t\.co|twitch\.tv|(?:t|wa|fb|m|paypal|cash|about|gofund)\.me"

_AT = r"(?:\s?[\[({<]\s?(?:at|@)\s?[\])}>]\s?|\s?[@＠]\s?|\s{1,3}at\s{1,3}|_at_|\s?-at-\s?)"
_DOT = r"(?:\s?[\[({<]\s?(?:dot|\.)\s?[\])}>]\s?|\s{1,3}dot\s{1,3}|_dot_|\s?-dot-\s?|\s\.\s|\.)"
_PROVIDERS = ("gmail", "hotmail", "yahoo", "outlook", "icloud", "protonmail", "aol", "googlemail")
_PROVIDER = "(?:" + "|".join(_PROVIDERS) + ")"

_HANDLE = r"(?:[\w-]|\\_){2,40}(?:\.\w{1,30}){0,3}"
_SERVICES = (
    *(
        "snap",
        "snapchat",
        "insta",
        "instagram",
        "ig",
        "kik",
        "discord",
        "telegram",
        "twitter",
        "tiktok",
        "tumblr",
    ),
    *(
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
        "twitch",
    ),
    *(
        "wickr",
        "sc",
        "youtube",
        "reddit",
        "username",
        "user name",
        "screen name",
        "handle",
        "alt",
        "main account",
    ),
)
_SERVICE = "(?:" + "|".join(name.replace(" ", r"\s") for name in _SERVICES) + ")"
_STATE = re.compile(
    r"private|public|dead|gone|empty|open|down|full|fine|broken|toxic|new|old|off|same|\w+(?:ed|ing)"
)
_DOSE = re.compile(r"\d+(?:mg|mcg|ml)")
_CLAUSE_END = re.compile(r"""["”']|[ ]?(?:[,.!)\n]|\Z|(?:if|add|hmu|dm|feel)\b)""", re.IGNORECASE)


def _is_site(found: re.Match[str]) -> bool:
    """`work.and/or` is a missing space, and `bit.ly/x` a link."""
    return found["ending"].lower() not in everyday_words()


def _is_spelled_email(found: re.Match[str]) -> bool:
    """`I looked at example.com` names a site, and `I work at Yahoo` an employer."""
    box, domain = found["box"].lower(), (found["domain"] or "").lower()
    odd = box not in everyday_words()
    if found["at"].strip().lower() != "at":
        return bool(domain) or odd
    if domain:
        return odd or "dot" in domain or domain.startswith(_PROVIDERS)
    return not box.isalpha() or (odd and "mail" in found[0].lower())


def _is_handle(found: re.Match[str]) -> bool:
    """`my snap is sunflower, add me` gives a name. `my snap is private` and `is full of ads` do not."""
    word = found["it"].lower()
    if len(word) < 3 or re.fullmatch(r"[\d.]+|\d+[a-z]{1,4}", word):
        return False
    stems = {word, *(word.removesuffix(end) + e for end in ("s", "ed", "ing", "ly") for e in ("", "e"))}
    if stems.isdisjoint(everyday_words()):
        return True
    return not _STATE.fullmatch(word) and bool(_CLAUSE_END.match(found.string, found.end()))


def _looks_made_up(found: re.Match[str]) -> bool:
    return bool(re.search(r"\d|_\w|[a-z][A-Z]|\.(?!\w{1,4}$)", found["it"])) and _is_handle(found)


def _is_username(found: re.Match[str]) -> bool:
    """`_so_tired_` is emphasis, and `lithium_300mg` a dose."""
    parts = re.split(r"[._\\]+", found[0].lower().strip("_\\"))
    return not all(
        part in everyday_words() or part in clinical_words() or _DOSE.fullmatch(part) for part in parts
    )


LINK = Rule("link", "URL", ("://", "www."), rf"(?:(?:https?|ftp)://|\bwww\.)\w{_PATH}")
EMAIL = Rule(
    "e-mail",
    "EMAIL",
    ("@",),
    r"(?<![\w.+%-])[\w.+%-](?:[\w.+%'-]|\\_){0,80}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,4}\.[^\W\d_]{2,24}",
)
REDDIT_HANDLE = Rule(
    "Reddit handle",
    "HANDLE",
    ("u/", "user/", "r/u_"),
    r"(?<![^\W_])(?:/?u/|/user/|/?r/u_)(?:[\w-]|\\_){3,40}",
)
AT_HANDLE = Rule(
    "handle",
    "HANDLE",
    ("@", "＠"),
    r"(?<![a-z])[@＠](?!\d{1,4}(?:[ap]m|mg)?\b)(?:\w|\\_){2,40}"
    r"(?:\.(?=\w{5}|\w*[\d_])(?-i:[^\WA-Z])\w{0,30}|(?:-[a-z]{1,20}){0,2}-[a-z]{0,20}\d{1,4}\b)?",
)

ONLINE_RULES = (
    LINK,
    EMAIL,
    Rule(
        "spelled e-mail",
        "EMAIL",
        ("dot", "@", "＠", ".com", ".org", ".net", ".edu", ".co.", "at]", "at)", *_PROVIDERS),
        rf"""(?<![\w.+-])(?P<box>[\w+-]{{1,64}}(?:(?:{_DOT}|\sunderscore\s)[\w+-]{{1,64}}){{0,3}})
        (?P<at>{_AT})
        (?:(?P<domain>[\w-]{{1,63}}(?:{_DOT}[\w-]{{1,63}}){{0,2}}?
                {_DOT}(?:(?:co|com|ac|org|edu){_DOT}(?:uk|nz|au|za)|{_ENDING}|(?:(?<=dot\W)|(?<=dot\W\W))[a-z]{{2,3}}))
            |{_PROVIDER}(?:\s(?:com|co\suk))?)\b""",
        _is_spelled_email,
    ),
    Rule(
        "site",
        "URL",
        tuple(f".{ending}" for ending in _ENDINGS),
        rf"{_HOST}\.{_ENDING}(?:\.(?:uk|nz|au|za|br|mx|sg)\b)?(?![\w'’])(?:/{_PATH})?",
    ),
    Rule("short link", "URL", ("/",), rf"\b(?:{_SHORTENERS})/\w{_PATH}"),
    Rule("site with a path", "URL", ("/",), rf"{_HOST}\.(?P<ending>[a-z]{{2,3}})/\w{_PATH}", _is_site),
    REDDIT_HANDLE,
    AT_HANDLE,
)

#: These run after the numbers, so that `my telegram is 202 555 0143` is a phone.
NAMED_HANDLE_RULES = (
    Rule(
        "named handle",
        "HANDLE",
        _SERVICES,
        rf"""\b(?:(?:my|his|her|their)\s{_SERVICE}(?:\s(?:name|id|handle|tag|account|username|user))?
                (?:\s(?:is|was)\b:?|['’]s|\s?[:=-])
            |(?:add|find|follow|dm|message|pm|hmu)(?:\sme)?\s(?:on|at)\s{_SERVICE}
                (?:,?\s(?:at|as|it['’]?s|i['’]?m)\b|\s?[:,=-])?
            |{_SERVICE}(?<!alt)(?<!reddit)(?:\s(?:name|id|handle|tag))?\s?[:=])
        [ ]{{0,2}}["“']?(?P<it>{_HANDLE}(?:\#\d{{4}})?)(?!['’]t)\b""",
        _is_handle,
    ),
    Rule(
        "handle on a service",
        "HANDLE",
        tuple(f"on {name}" for name in _SERVICES),
        rf"(?<![\w.-])(?P<it>{_HANDLE})\son\s{_SERVICE}\b",
        _looks_made_up,
    ),
    Rule(
        "handle after a service",
        "HANDLE",
        (*_SERVICES, "me as"),
        rf"""\b(?:{_SERVICE}(?:\s(?:is|was)\b|\s?[-(])?|(?:find|add)\sme\sas)[ ]{{0,2}}(?<!\w)
        (?P<it>(?=[a-z]{{3}}|\w{{1,3}}[._]){_HANDLE})(?!['’]t)\b""",
        _looks_made_up,
    ),
    Rule("Discord tag", "HANDLE", ("#",), r"(?<![\w.])[a-z][\w.]{1,31}\#\d{4}\b"),
    # The tagger sees the parts of a username one by one, and leaves those that are words.
    Rule(
        "username",
        "HANDLE",
        ("_",),
        r"(?<![\w\\#])(?:[a-z]{1,20}\.)?(?:\\?_){0,2}[a-z][a-z\d]{1,30}(?:(?:\\?_){1,2}[a-z\d]{1,30}){1,5}(?:\\?_){0,2}(?!\w)",
        _is_username,
    ),
)
