"""The month that a phrase such as "last March" or "six weeks ago" points to."""

import re
from datetime import UTC, datetime

from dateutil.relativedelta import relativedelta

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
TIME_WORD = (
    rf"(?:{_MONTH}|\d+(?:st|nd|rd|th)?|\w*day|week|month|year|morning|night|spring|summer|autumn|fall|winter)"
)
_DAY = r"(?: \d\d?(?:st|nd|rd|th)?)?"
_COUNT = rf"(?:\d{{1,3}}|an?|{'|'.join(_NUMBERS)})"
_ROUGHLY = re.compile(
    r"\b(?:about|around|almost|nearly|roughly|over|under|than|like|maybe|or|to|half|and|\w+ty) $"
)
_NAMED = re.compile(
    rf"\b(?P<month>{_MONTH}){_DAY}(?: ,| of)? (?:(?P<year>(?:19|20)\d\d)|(?P<which>last|this) year)\b"
)
_NUMBERED = re.compile(r"(?<!\S)(?:(\d\d?)[/-]((?:19|20)\d\d)|((?:19|20)\d\d)-(\d\d)(?:-\d\d)?)(?!\S)")
_RECENT_MONTH = re.compile(rf"\b(in|last|this|past|on|since|early|late|mid|of) ({_MONTH})\b")
_AGO = re.compile(rf"(?<!\S)({_COUNT}|few|couple(?: of)?|several) (day|week|month|year)s? (?:ago|back)\b")
_ANNIVERSARY = re.compile(r"\b(?:today|to the day|this (?:month|week)|exactly)\b")
_DAYS_BACK = {
    r"yesterday|last night": 1,
    r"today|tonight|this (?:morning|afternoon|evening|week|month)|hours? ago": 0,
    r"last week": 7,
    r"the other day|(?:on|last|this) (?:mon|tues|wednes|thurs|fri|satur|sun)day": 3,
}


def month_stated(phrase: str, posted: datetime | None) -> datetime | None:
    """The first instant of the month, or None if the phrase is too vague to fix one, as "last year" is."""
    moment = _moment(phrase, posted)
    if moment is None or (posted and (moment.year, moment.month) > (posted.year, posted.month)):
        return None
    # The table reader takes a time before 1980 for a mistake, and no timeline reaches back to one.
    return datetime(moment.year, moment.month, 1, tzinfo=UTC) if 1980 <= moment.year < 2100 else None


def _moment(phrase: str, posted: datetime | None) -> datetime | None:
    if named := _NAMED.search(phrase):
        year = int(named["year"]) if named["year"] else posted and posted.year - (named["which"] == "last")
        return datetime(year, _MONTHS.index(named["month"][:3]) + 1, 1) if year else None
    if numbered := _NUMBERED.search(phrase):
        month, year = int(numbered[1] or numbered[4]), int(numbered[2] or numbered[3])
        return datetime(year, month, 1) if 1 <= month <= 12 else None
    if posted is None or re.search(r"\b(?:19|20)\d\d\b|\bwhen i was\b|\bage\b", phrase):
        return None
    if ago := _AGO.search(phrase):
        return _counted_back(ago, phrase, posted)
    if re.search(r"\blast year\b", phrase):
        return posted - relativedelta(years=1) if _ANNIVERSARY.search(phrase) else None
    if re.search(r"\b(?:years|months|weeks)\b", phrase):
        return None
    if recent := _RECENT_MONTH.search(phrase):
        back = (posted.month - _MONTHS.index(recent[2][:3]) - 1) % 12
        return posted - relativedelta(months=back or 12 * (recent[1] == "last"))
    if re.search(r"(?<!the )\blast month\b", phrase):
        return posted - relativedelta(months=1)
    days = next((days for words, days in _DAYS_BACK.items() if re.search(rf"\b(?:{words})\b", phrase)), None)
    return None if days is None else posted - relativedelta(days=days)


def _counted_back(ago: re.Match[str], phrase: str, posted: datetime) -> datetime | None:
    word, unit = ago[1], ago[2]
    count = int(word) if word.isdigit() else _NUMBERS.index(word) + 1 if word in _NUMBERS else None
    count = 1 if word in ("a", "an") else count
    if unit == "day":
        return posted - relativedelta(days=3 if count is None else count)
    if unit == "week":
        weeks = 2 if word.startswith("couple") else count
        return None if weeks is None else posted - relativedelta(weeks=weeks)
    if count is None or _ROUGHLY.search(phrase[: ago.start()]):
        return None
    if unit == "month":
        return posted - relativedelta(months=count)
    return posted - relativedelta(years=count) if _ANNIVERSARY.search(phrase) else None
