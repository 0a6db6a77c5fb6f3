"""Finding a writer's report that a professional diagnosed them with bipolar disorder."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from curate.curation.cohort import grammar
from curate.curation.cohort.grammar import NEGATION, OTHER_PERSON, RELATIVE
from curate.curation.cohort.months import TIME_WORD, month_stated

#: Every post that names the condition matches this, in any letter case. It is cheap, so it runs first.
MENTION = r"bi[- ]?pol[ae]r|\bb[pd](?:ad)?[- ]?(?:[12]|i{1,2}|nos)?\b|cyclothym|manic[- ]depress"

_CONDITION = re.compile(
    r"\b(?:bi ?pol[ae]r(?:[12]|ii|ity)?|(?<!high )(?<!low )b[pd](?:ad)?(?:[12]|i{1,2}|nos)?|cyclothymi[ac]"
    r"|manic depress(?:ion|ive))\b"
)
_CLINICIAN = (
    r"(?:psychiatrist|psychologist|psych|p?doc|doctor|dr|gp|therapist|shrink|clinician|specialist|physician"
    r"|nurse|practitioner|np|professional|consultant|hospital|clinic|team|evaluation|assessment)s?"
)
_LAY = re.compile(
    rf"\b(?:{RELATIVE}|google|internet|online|webmd|tiktok|reddit|quiz|chatgpt|myself|everyone)\b"
)
_DOUBT = re.compile(
    r"\b(?:if|whether|unless|wish|hop(?:e|ing)|wonder\w*|think\w*|suspect\w*|imagine|suppose|pretend\w*|lied|dream\w*"
    r"|afraid|scared|worried|fear|chances?|in case|maybe|perhaps|assum\w+)(?: that| of| about)?(?: i)?$"
)
_NOT_YET = re.compile(
    r"\b(?:will|would(?! (?:been|just|recently))|could|should|might|may|must|can|(?<!went on )to|about|almost|nearly"
    r"|self|wrongl?y|falsely|incorrectly|mistakenly|unofficially|informally|probably|possibly|likely|potentially)\b"
)
#: What may not come between "diagnosed" and the condition: a new clause, another person, or a doubt.
_INTERRUPTION = re.compile(
    rf"\b(?:i(?! was (?:\d\d|a |in |young))|me|my(?! {_CLINICIAN}| new| teens| \d0s| early| late| first)|{OTHER_PERSON}"
    r"|but|though|although|because|which|who|not|no|never|instead|than|or|if|whether|possibl[ey]|probabl[ey]|maybe"
    r"|potential\w*|suspect\w*|rul(?:e|ed|ing) out|think\w*|thought|wonder\w*|like|mistaken|misdiagnosed|is|are|be"
    r"|about(?= bi)|test\w*|evaluat\w*|screen\w*|assess\w*|history|meds|medications?|feel\w*|question\w*)\b|[;?]"
)
_REVISED = re.compile(
    r"\b(?:changed|switched|updated|upgraded|revised|corrected|amended)(?: it| that| my diagnosis)?"
    r"(?: from(?: \w+){1,3})? to (?:\w+ ){0,2}$"
)
_WITHDRAWN = re.compile(
    r"^(?:\w+ )?(?:traits|tendencies|features|symptoms)\b"
    r"|\b(?:(?:it|that|which|this|i) (?:was|is|turned out to be|turns out)(?: \w+){0,2} (?:misdiagnos\w+|mistake|wrong)"
    r"(?! (?:with|as|for|about|to)\b)|but (?:\w+ ){0,4}(?:turn(?:s|ed) out|(?:is|was) actually|actually have)"
    r"|(?:was|been|later) (?:overturned|removed|withdrawn|ruled out))\b"
)
_MISDIAGNOSED = re.compile(
    r"\b(?:mis ?diagnosed|(?:wrongly|falsely|incorrectly) diagnosed)(?= (?:with|as)?)(?: with| as)?(?: having)? "
)
_DESCRIBES_WRITER = re.compile(
    r"(?:\b(?:i am|as) (?:someone|somebody|(?:\S+ ){0,5}(?:person|man|woman|male|female|guy|girl|student|mom|mum"
    r"|mother|dad|father|old|adult|teen|nurse))(?: who| that)?"
    r"|^(?:(?:hi|hey|hello|all|,) )*(?:\d\d ?[mf]|[mf] ?\d\d|\d\d (?:years? old|yo)(?: \w+)?)(?: here)?|\bi am \d\d)$"
)
_WHEN = re.compile(
    rf"(?:^| )(?:(?:back )?(?:in|on|at|last|this|as of|around|about)"
    rf"(?: (?:{TIME_WORD}|of|the|age|past|early|late)){{1,4}}"
    r"|(?:\S+ ){1,4}ago(?: today)?|today|yesterday)"
    r"(?: ,)?$"
)
_CLAIM = re.compile(
    r"\bi (?:\w+ly |also |do )?"
    r"(?:have|am|(?:have been |am )?(?:suffer|liv|struggl|deal)\w* (?:from|with)) (?:\w+ ){0,2}$"
)
_OWN_CONDITION = re.compile(rf"\bmy (?:actual )?({_CONDITION.pattern})(?: (?:disorder|type|[12]|ii?))*$")
_CUE = re.compile(
    r"\b(?:(?P<active>(?:re ?)?diagnos(?:ed|es|ing) me|did diagnose me"
    r"|gave me (?:an?|the) (?:\w+ )?(?:diagnosis|dx))"
    r"|(?P<passive>(?:re)?diagnosed)|(?P<noun>diagnos[ie]s|dx)"
    rf"|(?P<told>{_CLINICIAN} (?:\w+ ){{0,4}}?(?:told me|tells me|said|says|confirm(?:ed|s)|determined|concluded"
    r"|informed me)(?: \w+){0,2}? (?:i (?:\w+ly |do )?(?:have|had|am|was)|it (?:is|was)|my)"
    rf"|told by (?:\w+ ){{1,2}}{_CLINICIAN}(?: that)? i (?:have|had|am|was)))\b"
)
_HOLDS = re.compile(
    r"\b(?:got|gotten|received?|receiving|given|have|had|getting|carry|with) (?:an?|the) (?:\w+ ){0,3}$"
)
_DURATION = (
    r"(?![/.-]\d| (?:(?:or|to) \w+ |and a half |\d/\d )?(?:years?|months?|weeks?|days?|hours?|times?)\b)"
)
_AFTER_NUMERAL = (
    r"(?=$| (?:[^a-z]|(?:disorder|diagnosis|and|in|last|with|at|about|an?|when|after|since|back|this|yesterday|today"
    r"|by|on|but|for|two|three|four|five|six|ten|recently|around|over|almost|years|so|which|rapid|as|too)\b))"
)
_TYPE_WORDS = rf"(?:(?P<two>2|ii|ll|two){_DURATION}\b|(?P<one>(?:1|one){_DURATION}\b|[il]{_AFTER_NUMERAL}))"
_TYPE_AFTER = re.compile(
    r"(?: (?:affective|mood|disorder|depression|[,(:-]))*(?: type| t)? ?"
    rf"(?:{_TYPE_WORDS}(?! or (?:type )?(?:[12]|ii?)\b)|(?P<nos>nos|not otherwise specified|unspecified)\b)"
)
_TYPE_BEFORE = re.compile(
    r"\b(?:type ?(?:(?P<two>2|ii|two)|(?P<one>1|i|one))|(?P<nos>unspecified|other specified)) $"
)
_END_OF_PHRASE = re.compile(
    r"[;?]|\b(?:but|because|so|which|after|before|until|though|although|since(?= i)|(?<!when )(?<!polar )(?<!type )i"
    r"|and (?:\w+ly|\w+ed|\w+ing|am|was|have|had|it|my|now|then|today|yesterday|this|last|in|on|got|went|put|will))\b"
)
_REACH = 240  # characters either side of a cue


@dataclass(frozen=True)
class SelfReport:
    """What a report states: the type (BD-I, BD-II or NOS) and the month of diagnosis, where it does."""

    type: str | None = None
    month: datetime | None = None


def find_self_report(text: str, posted: datetime | None = None) -> SelfReport | None:
    """The post's report of its writer's diagnosis, if it has one. `posted` dates phrases like "last month"."""
    written = list(grammar.sentences(text))
    reports = [
        report
        for previous, sentence in zip(["", *written], written, strict=False)
        for report in _reports(sentence, previous, posted)
    ]
    if not reports:
        return None
    types = [report.type for report in reports if report.type] or list(
        filter(None, map(_type_claimed, written))
    )
    return SelfReport(types[-1] if types else None, min((r.month for r in reports if r.month), default=None))


def retracts(text: str) -> bool:
    """Whether the writer says that their bipolar diagnosis was a mistake."""
    return any(
        _CONDITION.match(sentence, cue.end()) and grammar.is_own(before) and not _unasserted(before)
        for sentence in grammar.sentences(text)
        for cue in _MISDIAGNOSED.finditer(sentence)
        for before in [sentence[max(0, cue.start() - _REACH) : cue.start()]]
    )


def _reports(sentence: str, previous: str, posted: datetime | None) -> Iterator[SelfReport]:
    for cue in _CUE.finditer(sentence):
        before = sentence[max(0, cue.start() - _REACH) : cue.start()]
        after = sentence[cue.end() : cue.end() + _REACH]
        if grammar.is_quotation(before, after):
            continue
        named = _object(after, adjacent=cue.lastgroup == "told")
        if cue.lastgroup == "noun":
            found = _from_noun(before, after, named)
        elif not _IS_REPORT[str(cue.lastgroup)](before, cue[0], after):
            continue
        elif named:
            found = _stated(after, named), _dating(before, after, named)
        else:
            found = (
                _from_claim(f"{previous[-_REACH:]} ; {before}", after) if cue.lastgroup != "told" else None
            )
        if found and not _WITHDRAWN.search(after[named.end() if named else 0 :].strip()):
            yield SelfReport(found[0], month_stated(found[1], posted))


def _unasserted(before: str) -> bool:
    """Whether the verb after `before` is denied, doubted, asked about or still to come."""
    subject, helpers = grammar.lead_in(before)
    # "I was not diagnosed until 30" asserts it, and so does the negation in "not long after being diagnosed".
    helpers = re.split(r"\b(?:after|before|until|since|when)\b", helpers)[-1]
    asked = re.search(r"(?:^|[,;:] )(?:how |why )?(?:can|could|should|will|would|do|am|was|have) i$", subject)
    return bool(NEGATION.search(helpers) or _NOT_YET.search(helpers) or _DOUBT.search(subject) or asked)


def _passive(before: str, cue: str, after: str) -> bool:
    if re.match(r"(?: \w+){0,6} (?:until|till|til)\b", after):
        before = re.sub(r"\b(was|did) not ((?:\w+ ){0,2})$", r"\1 \2", before)
    subject, helpers = grammar.lead_in(before)
    agent = re.search(r"\b(?:by|from|via|on) ((?:\w+ ?){1,3})", after)
    if _unasserted(before) or after.startswith(" myself") or (agent and _is_lay(agent[1])):
        return False
    if re.search(r"\b(?:un|mis|non) $", before) or re.match(rf" (?:him|her|them|my|{OTHER_PERSON})\b", after):
        return False
    if not re.search(r"\bi\b", before) and "?" in after and re.search(r"^(?:getting|being|is|can)\b", before):
        return False
    if _OWN_CONDITION.search(subject):
        return True
    if _DESCRIBES_WRITER.search(subject):
        return not re.search(
            rf"\b(?:with|to|of|for|dating) (?:\S+ ){{0,2}}{OTHER_PERSON}(?: who| that)?$", subject
        )
    if re.search(r"\b(?:being|getting)\b", helpers) and not subject.endswith(" i"):
        # "After being diagnosed, my wife ...": the subject is that of the main clause, on either side.
        return grammar.last_subject_is_own(
            subject if subject else after.partition(" , ")[2].partition(" , ")[0]
        )
    undated = _WHEN.sub(" ,", subject) if not subject.endswith(" i") else subject
    return (
        grammar.is_own(before)
        or grammar.is_own(undated)
        or bool(re.search(r"(?:^|, )(?:hi|hey|hello|update|turns out)$", subject))
    )


def _active(before: str, cue: str, after: str) -> bool:
    agent = " ".join(grammar.last_clause(grammar.lead_in(before)[0]).split()[-3:])
    return not (_unasserted(before) or _is_lay(agent) or re.search(r"\b(?:no|nobody|none)\b", agent))


def _told(before: str, cue: str, after: str) -> bool:
    return not NEGATION.search(cue) and not re.search(r"\b(?:if|whether|wish)\b", grammar.last_clause(before))


_IS_REPORT = {"passive": _passive, "active": _active, "told": _told}


def _is_lay(agent: str) -> bool:
    return bool(_LAY.search(agent)) and not re.search(rf"\b{_CLINICIAN}\b", agent)


def _object(after: str, *, adjacent: bool) -> re.Match[str] | None:
    """The condition, where it is what was diagnosed. It may come late in a list, or replace another."""
    for named in _CONDITION.finditer(after):
        gap = after[: named.start()]
        if adjacent:
            return named if len(gap.split()) <= 3 and not _INTERRUPTION.search(gap) else None
        if _REVISED.search(gap) or (len(gap.split()) <= 24 and not _INTERRUPTION.search(gap)):
            return named
    return None


def _from_noun(before: str, after: str, named: re.Match[str] | None) -> tuple[str | None, str] | None:
    """ "My bipolar diagnosis", "I got a diagnosis of bipolar", "my diagnosis is bipolar" and "dx: bipolar"."""
    own = next((m for m in _CONDITION.finditer(before) if len(before[m.end() :].split()) <= 3), None)
    if own and not re.fullmatch(
        r"(?: ?(?:disorder|type|affective|nos|[12]|ii?|one|two))* ", before[own.end() :]
    ):
        own = None
    if own:
        stated, before, named = _stated(before, own), before[: own.start()], None
    elif linked := re.match(
        r" (?:(?:\w+ )?(?:is|was|are|includes?)(?: now)?|of|:|has(?= \w+ed))(?= )", after
    ):
        after = after[linked.end() :]
        if not (named := _object(after, adjacent=False)):
            return None
        stated = _stated(after, named)
    elif named and (_REVISED.search(after[: named.start()]) or named.start() <= len(" with ")):
        if after.startswith(" with") or not before.endswith("my "):  # "I was dx with", "I was diagnose with"
            if not _passive(before, "", after):
                return None
            return _stated(after, named), _dating(before, after, named)
        stated = _stated(after, named)
    else:
        return None
    if mine := re.search(
        rf"\bmy (?:(?!{RELATIVE}|self|possible|potential|suspected|wrong|false)\w+ ){{0,2}}$", before
    ):
        before = before[: mine.start()]
        if re.search(r"\b(?:waiting|awaiting|if|(?:am|currently) getting)\b", grammar.last_clause(before)):
            return None
        # In "I told him about my diagnosis today", it is the telling that was today.
        got = re.search(r"\b(?:got|received|given|since) $", before)
        dated = got or re.match(r" (?:was|came)\b", after)
        return stated, _dating(before[: got.start()] if got else "", after, named) if dated else ""
    if holds := _HOLDS.search(before):
        before = before[: holds.start()]
        doubtful = re.search(r"\b(?:possible|potential|suspected|provisional|wrong|false|self)\b", holds[0])
        coming = holds[0].startswith(("receive ", "getting")) and "?" in after
        if _passive(before, "", "") and not (doubtful or coming):
            return stated, _dating(before, after, named)
    elif named and re.fullmatch(r"(?:current |official )?", before) and linked and ":" in linked[0]:
        return stated, ""
    return None


def _from_claim(before: str, after: str) -> tuple[str | None, str] | None:
    """ "I have bipolar 2. I was diagnosed in May": a diagnosis with no object, just after the claim."""
    if re.match(r"(?: \w+){0,4} (?:with|as)\b(?! (?:it|this|an? (?:teen|adult|child|kid))\b)", after):
        return None
    its_subject = _OWN_CONDITION.search(grammar.lead_in(before)[0])
    for named in _CONDITION.finditer(before):
        if (its_subject or _claims(before[: named.start()])) and len(before[named.end() :].split()) <= 12:
            return _stated(before, named), _dating(before, after, None)
    return None


def _claims(before: str) -> bool:
    claim = _CLAIM.search(before[-_REACH:])
    if not claim or _INTERRUPTION.search(claim[0][2:]):
        return False
    return not _DOUBT.search(before[-_REACH:][: claim.start() + 1])


def _type_claimed(sentence: str) -> str | None:
    claimed = (named for named in _CONDITION.finditer(sentence) if _claims(sentence[: named.start()]))
    return next(filter(None, (_stated(sentence, named) for named in claimed)), None)


def _stated(text: str, named: re.Match[str]) -> str | None:
    """The type that stands by the condition's name. In "bipolar 2 years ago", the 2 is no type."""
    if named[0].startswith("cyclothym"):
        return "NOS"
    if joined := re.search(r"(?:([1i])|(2|ii)|(nos))$", named[0].removeprefix("b")):
        return "BD-II" if named[0].endswith(("2", "ii")) else "BD-I" if joined[1] else "NOS"
    found = _TYPE_AFTER.match(text, named.end()) or _TYPE_BEFORE.search(text[: named.start()][-30:])
    return found and ("BD-II" if found["two"] else "BD-I" if found["one"] else "NOS")


def _dating(before: str, after: str, named: re.Match[str] | None) -> str:
    """The words that may date this diagnosis, and not those that date something else in the sentence."""
    subject, helpers = grammar.lead_in(before)
    opening = _WHEN.search(re.sub(rf"(?:^| )(?:i|(?:my|a|the)(?: \w+)? {_CLINICIAN})$", "", subject))
    gap, tail = (after[: named.start()], after[named.end() :]) if named else ("", after)
    if named and (numeral := _TYPE_AFTER.match(after, named.end())):
        tail = after[numeral.end() :]
    tail = _END_OF_PHRASE.split(tail)[0]
    if _REVISED.search(gap) or re.search(
        r"\b(?:then|later|now)\b|\b(?:ago|\d{4}|in \w+) (?:, )?(?:and|,) ", gap
    ):
        return tail
    return " ; ".join([tail, gap, opening[0] if opening else "", helpers])
