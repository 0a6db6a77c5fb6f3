"""Finding posts that may express their writer's suicidal thoughts: by built-in rules, patterns or a lexicon."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from curate.curation.cohort import grammar
from curate.curation.cohort.grammar import NEGATION, OTHER_PERSON, RELATIVE
from curate.schemas import CurateError, read_terms, read_text

#: Every post that the built-in rules can match matches this, in any letter case. It is cheap, so it runs first.
MENTION = (
    r"su[ie]?[cs]+[ia]d|sewer\W?slide|(?:kill|off|unaliv|end|hang)\w*[\W_]+my\W?self|kms|overdos|\bod\b|commit|attempted"
    r"|(?:end|tak)\w*[\W_]+my\b|\bend(?:ing)?[\W_]+(?:it|things|everything)|to[\W_]+end|\bbe[\W_]+(?:here|around|over)"
    r"|live\b|living|\bdied?\b|dead|death|exist|w[ao]k(?:e|ing)|born|better[\W_]+off|jump|pills|tablets"
)


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(phrases)})\b")


_SUICIDE = r"(?:su[ie]?[cs]+[ia]de?|sewer ?slide)"
_SOME = r"(?:(?!not |never |no )\w+ ){0,2}?"
_WANT = rf"(?:want(?:s|ed|ing)?|wish(?:ed|ing)?|ready|deserve|need|would (?:like|love)|urges?|desire) {_SOME}to {_SOME}"
_THINK = rf"(?:think(?:ing)?|thought|dream(?:ing)?|fantasi[sz](?:e|ing)) {_SOME}(?:of|about) {_SOME}"
_MY = rf"my (?:(?!{RELATIVE} )\w+ ){{0,2}}"
#: The phrase ends here: "I don't want to live", and not "to live in this city".
_STOP = (
    r"(?=$| [^a-z]| (?:right now|now|soon|today|tonight|tomorrow|yesterday|last|for good|any ?more|any longer"
    r"|at all|again|ever|and|but|i|so|because|if|like this|this life)\b)"
)
#: These name the writer, so they need no subject.
_OWN = _any_of(
    r"(?:kill(?:ing)?|off(?:ing)?|unaliv(?:e|ing)|end(?:ing)?|hang(?:ing)?) my ?self|kms(?<!\d kms)",
    r"(?:end(?:ing)? my (?:own |\w+ing |miserable )?|tak(?:e|ing) my own )(?:life|existence)",
    rf"tak(?:e|ing) my life{_STOP}",
    rf"{_MY}(?:suicidal (?:thoughts?|ideations?|urges)|{_SUICIDE} (?:note|plan|letter|attempts?))",
    rf"{_MY}overdose",
    rf"(?:makes?|making|made|leaves?|left) me {_SOME}suicidal",
    r"better off (?:without me|if i (?:was|were) (?:dead|gone)|if i died)",
    r"(?:wish|hope|pray) (?:that )?i (?:\w+ ){0,2}?(?:(?:was|were) dead|never (?:been )?born|not (?:exist|alive)"
    rf"|never existed|(?:not|never) (?:wake|woke) up{_STOP}|die{_STOP}|die in my sleep)",
)
#: These are the writer's only if the writer is their subject. First thoughts, then the wish to be dead, then acts.
_ANYONES = _any_of(
    r"su[ie]?[cs]+[ia]d[ae]l",
    rf"(?:commit(?:t?ing)?|attempt(?:ed|ing)?|consider(?:ed|ing)?|contemplat(?:e|ed|ing)|plan(?:ned|ning)?) {_SUICIDE}",
    rf"{_THINK}(?:{_SUICIDE}|ending (?:it|things|everything){_STOP}|being dead|not (?:being alive|existing))",
    rf"(?:thoughts? (?:of|about)|near|close to|(?:brink|verge|edge) of|me from) {_SUICIDE}",
    rf"{_SUICIDE} (?:thoughts?|ideations?|(?:\w+ ){{0,2}}cross(?:es|ed|ing) my mind)",
    rf"{_SUICIDE} (?:is|seems|feels|sounds) {_SOME}(?:only|option|answer|way|tempting|on my mind|appealing)",
    r"end(?:ing)? it all|better off dead|nothing (?:left )?to live for|not worth living",
    rf"{_WANT}(?:be dead|not exist|(?:(?:stop|cease) (?:existing|living|to exist)|end (?:it|everything)){_STOP})",
    r"want (?:death|(?:it all|everything|my life) to (?:end|be over))",
    rf"not (?:\w+ )?want to (?:be (?:alive|here|around)|live|exist|keep (?:living|waking up)|go on living){_STOP}",
    r"not (?:\w+ )?want to wake up (?:again|any ?more|ever|tomorrow)|sleep and (?:\w+ )?(?:not|never) wak(?:e|ing) up",
    rf"(?:no|not(?: \w+){{1,2}}) (?:reason|point|will) (?:to|in|of) (?:live|(?:keep )?living|be(?:ing)? alive){_STOP}",
    r"(?:need|give me|find) (?:\w+ )?reasons? to (?:live|stay alive|keep living)",
    rf"(?:tired|sick) of (?:living|being alive|existing){_STOP}",
    rf"(?:{_THINK}|{_WANT}|feel(?:ing)? like |going to |about to |tried to |considered )"
    rf"(?:commit(?:t?ing)?{_STOP}|overdos(?:e|ing)|od|jump(?:ing)? (?:off|in front))",
    rf"(?:finally|just|(?:going|about|ready|decided?|plan(?:ning)?|tried) to|should) (?:\w+ing )?end it{_STOP}",
    rf"tr(?:y|ied|ying) to die|overdosed|attempted{_STOP}",
    r"(?:took|taken|swallowed) (?:\w+ ){0,4}(?:an overdose|(?:bottle|bunch|handful) of (?:\w+ )?(?:pills|tablets))",
)
_WISH_TO_DIE = _any_of(
    rf"{_WANT}die(?! (?:of|from|for|laughing|alone|old|on|with|happy|young)\b)", "would rather be dead"
)
_FIGURE_OF_SPEECH = _any_of(
    r"side effects?|rather \w+ myself than|jk|embarrass\w+|cring\w+|laughing|hilarious",
    r"suicide (?:squad|bomb\w*|mission|doors)",
)
_LAUGHTER = _any_of(r"lol|lmf?ao|rofl|haha\w*")
_NOT_LITERAL = re.compile(
    r" (?:with (?:work|stress)|trying|(?:over)?working|at (?:work|the gym)|studying|to (?:get|make|keep)|out|up)\b"
)
_LONG_AGO = _any_of(
    r"used to|years? (?:ago|back)|months ago|in the past(?! \w+ (?:day|week|month)| (?:day|week|month))|back then",
    r"at the time|last year|history of|in (?:19|20)\d\d|when i was|as a (?:kid|child|teen\w*)",
    r"in (?:high|middle) school|at (?:age|the age|1[3-9])",
)
_STILL = _any_of("since|still|again|now|lately|today|tonight")
#: Negations that deny something else: "I cannot stop thinking about it", "I have never felt so".
_NO_DENIAL = _any_of(
    r"(?:not|never) (?:\w+ ){0,3}?(?:stop|help|shake|quit|escape|knows?|understand|tell|told|believe|wait|sure"
    r"|care|take|handle)",
    r"(?:not|never) (?:\w+ ){0,3}(?:so|this|more|as)",
    r"not only|not a (?:\w+ )?day .*?not|not (?:\w+ ){1,6}without|no (?:one|matter|idea|choice)",
    r"(?:why|reasons?) (?:\w+ ){0,2}not|(?:try|trying|hard|struggling) not",
)
_DENIED_AFTER = re.compile(
    r"(?: \w+)? (?:is|are|was|has|have) (?:not|never|gone|stopped)\b(?! (?:go|stop|leav|get))"
)


def expresses_ideation(text: str, *, wish_to_die: bool = True) -> bool:
    """Whether a post seems to state its writer's present thoughts of suicide, or wish to be dead.

    Denials, other people, the distant past and jokes are passed over. Roy et al. leave out "I want to die",
    which on Twitter mostly means embarrassment: `wish_to_die=False` does the same.
    """
    rules = (_OWN, _ANYONES, _WISH_TO_DIE) if wish_to_die else (_OWN, _ANYONES)
    for sentence in grammar.sentences(text):
        for rule in rules:
            for found in rule.finditer(sentence):
                before = sentence[max(0, found.start() - 240) : found.start()]
                after = sentence[found.end() : found.end() + 240]
                if _is_meant(before, found[0], after) and (
                    rule is _OWN or _is_writers(before, found[0], after)
                ):
                    return True
    return False


def _is_meant(before: str, phrase: str, after: str) -> bool:
    clause = f"{grammar.last_clause(before)} {phrase} {grammar.CLAUSE_BREAK.split(after)[0]}"
    opening = before.partition(" , ")[0] if before.count(" , ") == 1 else ""
    return not (
        is_negated(before)
        or _DENIED_AFTER.match(after)
        or grammar.is_quotation(before, after)
        or _FIGURE_OF_SPEECH.search(f"{before[-60:]}{phrase}{after[:60]}")
        # People also laugh as they tell of a real act, so laughter rules out only the two stock phrases.
        or (phrase.endswith(("to die", "kms")) and "tried" not in phrase and _LAUGHTER.search(clause))
        or (phrase.endswith("self") and _NOT_LITERAL.match(after))
        or (_LONG_AGO.search(f"{opening} {clause}") and not _STILL.search(f"{opening} {clause} {after}"))
        or re.search(
            r"\b(?:told|tells?|telling) me to (?:\w+ )?$|\bask\w* (?:me )?(?:if|whether) i (?:\w+ ){0,4}$",
            before,
        )
    )


def _is_writers(before: str, phrase: str, after: str) -> bool:
    if re.match(rf" (?:{OTHER_PERSON}|person|teens?|patients?)\b", after) and phrase.endswith("al"):
        return False
    if re.search(
        r"\b(?:his|her|their|your|'s(?= \w+ $)) (?:\w+ )?$|\b(?:anyone|anybody|you) else\b$", before
    ):
        return False
    # The nearest person named, as in "I think she is" and "she knows I am".
    people = re.findall(rf"\b(?:(i|me)|{OTHER_PERSON}|him|them|who)\b", grammar.last_clause(before))
    if people:
        return bool(people[-1]) or bool(re.search(r"\b(?:anyone|anybody) else\b", before))
    return grammar.last_subject_is_own(before)


def is_negated(before: str) -> bool:
    """Whether a negation earlier in the clause reaches the phrase that follows `before`."""
    clause = _NO_DENIAL.sub("", grammar.last_clause(before))
    # A run-on sentence starts again at "I", except after a verb that passes its negation on.
    start = [
        found.start()
        for found in re.finditer(
            r"(?<!think )(?<!that )(?<!like )(?<!say )(?<!saying )(?<!mean )\bi\b", clause
        )
    ]
    return bool(NEGATION.search(" ".join(clause[start[-1] if start else 0 :].split()[-8:])))


class Patterns:
    """A study's own patterns. Each is words in order within a sentence, with up to `gap` words between two.

    A word that ends in `*` matches any ending. A match does not count if a negation that is not part of the
    pattern stands before it in its clause, or among its words.
    """

    def __init__(self, patterns: Iterable[str], *, gap: int = 4) -> None:
        self.gap = gap
        self._by_start: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for pattern in patterns:
            # The mark passes through as a letter, so that a pattern is split exactly as a post is.
            spelt = " ".join(grammar.sentences(pattern.replace("*", "ǂ"))).replace("ǂ", "*")
            if words := tuple(word for word in spelt.split() if word[0].isalnum()):
                self._by_start[words[0]].add(words)
        if not self._by_start:
            raise CurateError("There are no patterns or terms to look for. Write one a line.")
        self._stems = [start for start in self._by_start if start.endswith("*")]

    def __call__(self, text: str) -> bool:
        """Whether any pattern matches."""
        for sentence in grammar.sentences(text):
            tokens = sentence.split()
            places = [at for at, token in enumerate(tokens) if token[0].isalnum()]
            words = [tokens[at] for at in places]
            for first, word in enumerate(words):
                for start in (word, *(stem for stem in self._stems if word.startswith(stem[:-1]))):
                    for pattern in self._by_start.get(start, ()):
                        for used in self._matches(pattern[1:], words, (first,)):
                            if not _denied(tokens, [places[at] for at in used]):
                                return True
        return False

    def _matches(
        self, pattern: tuple[str, ...], words: list[str], used: tuple[int, ...]
    ) -> Iterator[tuple[int, ...]]:
        paths = {used[-1]: used}  # One path to each place is enough, which keeps the search linear.
        for wanted in pattern:
            paths = {
                at: (*path, at)
                for last, path in paths.items()
                for at in range(last + 1, min(last + self.gap + 2, len(words)))
                if words[at] == wanted or (wanted[-1] == "*" and words[at].startswith(wanted[:-1]))
            }
        return iter(paths.values())


def _denied(tokens: list[str], used: list[int]) -> bool:
    start = max(0, used[0] - 40)
    # A negation that the pattern itself asks for denies nothing.
    seen = ["x" if at in used and NEGATION.match(tokens[at]) else tokens[at] for at in range(start, used[-1])]
    return is_negated(" ".join(seen) + " ")


def read_patterns(path: str | Path, *, gap: int = 4) -> Patterns:
    """Patterns from a text file, one a line. A line that starts with `#` is a comment."""
    return Patterns(
        (line for line in read_text(path).splitlines() if not line.lstrip().startswith("#")), gap=gap
    )


def read_lexicon(*paths: str | Path) -> Patterns:
    """Terms from text files, parted by commas, semicolons, tabs or lines. A term's words must be adjacent."""
    return Patterns((term for path in paths for term in read_terms(path)), gap=0)
