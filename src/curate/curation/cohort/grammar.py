"""Just enough English to tell who a statement is about, and whether it is asserted.

A sentence is a string of lower-case words and marks with one space between each, and contractions spelt out.
"""

import re
from collections.abc import Iterator

from curate.curation.tables import clean_text

_SPELT_OUT = {
    **{
        f"{verb}nt": f"{verb} not"
        for verb in ("do", "does", "did", "is", "was", "were", "are", "has", "have")
    },
    **{f"{verb}nt": f"{verb} not" for verb in ("had", "would", "could", "should")},
    **{f"{who}s": f"{who} is" for who in ("he", "she", "that", "who", "there")},
    **{"im": "i am", "ive": "i have", "id": "i would", "youre": "you are", "its": "it is"},
    **{"cant": "can not", "cannot": "can not", "wont": "will not", "aint": "am not", "theyre": "they are"},
    **{"wanna": "want to", "gonna": "going to", "imma": "i am going to", "u": "you", "w": "with"},
    **{"dxd": "diagnosed", "dxed": "diagnosed", "diagnozed": "diagnosed", "diagonsed": "diagnosed"},
    **{"diagnoised": "diagnosed", "diagosed": "diagnosed", "dianosed": "diagnosed", "&": "and", "+": "and"},
    **{"yrs": "years", "yr": "year", "mos": "months", "wks": "weeks", "bc": "because", "cuz": "because"},
}
_ENDINGS = {"m": "am", "ve": "have", "re": "are", "ll": "will", "d": "would", "s": "'s"}
_QUOTED_LINE = re.compile(r"^[ \t]*>(?!!).*$", re.MULTILINE)
# A title that runs straight into its post, which starts with its subject left out.
_RUN_ON = re.compile(r"(?<=\w) (?=(?:Got|Was|Been|Just|Recently|Newly|Finally|Diagnosed|Feeling) [a-z])")
_LINK = re.compile(r"https?://\S+|(?<!\w)/?[ru]/\w+|(?<!\w)@\w+")
_AGE_TAG = re.compile(r"[(\[] ?(?:\d\d ?[,/]? ?(?:[mf]|nb|male|female)?|[mf] ?/? ?\d\d) ?[)\]]")
_SENTENCE = re.compile(r"(?:[^.!?\n…]|(?<=\bdr)\.|(?<=\d)\.(?=\d))+[.!?…]*")
_TOKEN = re.compile(r"\d+(?:[/.-]\d+)+|\w+(?:'\w+)?|[,;:?\"()&+]|(?<!\w)[-–—]|[–—]")

RELATIVE = (
    r"(?:wife|husband|partner|spouse|(?:girl|boy|best)?friend|[gb]f|fianc[eé]e?|ex|mom|mum|mother|dad|father"
    r"|parent|sister|brother|sibling|twin|son|daughter|child|kid|cousin|aunt|uncle|niece|nephew|family"
    r"|grand(?:ma|pa|mother|father|parent)|roommate|coworker|colleague|boss|neighbou?r|patient|client)s?"
)
OTHER_PERSON = rf"(?:he|she|they|you|someone|somebody|anyone|anybody|people|others|those|{RELATIVE})"
NEGATION = re.compile(r"\b(?:not|never|no|nor|neither|without|hardly|zero)\b")
#: Where one clause ends and another starts.
CLAUSE_BREAK = re.compile(
    r"(?<!\S)(?:[,;:()–—-]|and|but|because|though|although|however|while|whereas|except|until|then|so(?= i\b))(?!\S)"
)
#: Words that may stand between a subject and its verb.
_HELPERS = frozenset(
    """am is are was were be been being have has had having do does did get gets got gotten getting 's
    will would could should might may must can to not never no longer yet ever just only also already still
    even now then later once first since today yesterday tonight again too both all very so really quite pretty
    super kinda kind sort of a bit little more less almost always often sometimes somewhat like self myself
    fucking damn indeed fact in end ended up went on going after before until upon despite when while about
    at times lot re new newly well""".split()  # noqa: SIM905
)
_JOINS = frozenset({",", ";", ":", "(", ")", "-", "–", "—", "and", "but", "or", "because", "though", "plus"})
_SUBJECT = re.compile(
    rf"(?<!with )(?<!to )(?<!from )(?<!of )(?<!for )(?<!by )\b(?:(i)|my (?:\w+ ){{0,2}}?{RELATIVE}|{OTHER_PERSON})\b"
    rf"|\b{OTHER_PERSON}(?= who\b)"
)
_VERB = re.compile(r" (?:who|is|are|was|were|ha[sd]|have|got|went|did|does|will|can|\w+ed)\b")


def sentences(text: str) -> Iterator[str]:
    """A post's own sentences, without links or the lines that it quotes from another post."""
    text = _RUN_ON.sub("\n", _QUOTED_LINE.sub("", clean_text(text))).lower().replace("_", " ")
    text = text.translate({0x2019: "'", 0x2018: "'", 0x60: "'", 0xB4: "'", 0x201C: '"', 0x201D: '"'})
    for sentence in _SENTENCE.findall(_AGE_TAG.sub(" ", _LINK.sub(" link ", text))):
        if tokens := _TOKEN.findall(sentence):
            yield " ".join(map(_spelt_out, tokens))


def _spelt_out(token: str) -> str:
    if "'" not in token:
        return _SPELT_OUT.get(token, token)
    stem, _, ending = token.partition("'")
    if stem == "dx":
        return "diagnosed"
    if ending in ("t", "s") and stem + ending in _SPELT_OUT:
        return _SPELT_OUT[stem + ending]
    return f"{stem} {_ENDINGS[ending]}" if ending in _ENDINGS else stem + ending


def lead_in(before: str) -> tuple[str, str]:
    """Split what precedes a verb into the part that ends with its subject, and the helping words after it."""
    words = before.split()
    at = len(words)
    while at and (words[at - 1] in _HELPERS or (words[at - 1].endswith("ly") and _is_adverb(words[at - 1]))):
        at -= 1
    if at == len(words) and re.search(
        r"\bi (?:was|got|have been) (?!my|the|her|his)\w+$", " ".join(words[-4:])
    ):
        at = len(words) - words[::-1].index("i")  # One unknown word, such as a misspelt adverb.
    return " ".join(words[:at]), " ".join(words[at:])


def _is_adverb(word: str) -> bool:
    return len(word) > 5 and word not in ("family", "kimberly", "beverly")


def is_own(before: str) -> bool:
    """Whether a verb that follows `before` has the writer as its subject.

    People leave "I" out, so a verb with no subject takes the last one named, or else the writer.
    """
    rest, _ = lead_in(before.removesuffix('" '))
    last = rest.rpartition(" ")[2]
    return last == "i" or ((not last or last in _JOINS) and last_subject_is_own(rest))


def last_subject_is_own(before: str) -> bool:
    """Whether the nearest clause that names a subject names the writer. True if none does."""
    for clause in reversed(CLAUSE_BREAK.split(before)):
        people = list(_SUBJECT.finditer(clause))
        # After the first, a person is a subject only if a verb follows: "I think my wife is", not "I love my wife".
        subjects = people[:1] + [p for p in people if p[1] or _VERB.match(clause, p.end())]
        if subjects:
            return bool(subjects[-1][1])
    return True


def last_clause(before: str) -> str:
    """The part of `before` that is in the same clause as what follows."""
    return CLAUSE_BREAK.split(before)[-1].strip()


def is_quotation(before: str, after: str) -> bool:
    """Whether the words between these two are inside quotation marks, and given as someone else's."""
    if before.count('"') % 2 == 0 or '"' not in after:
        return False
    return not last_subject_is_own(before.rpartition('"')[0])
