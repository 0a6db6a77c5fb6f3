"""The Label Studio form that a scheme gives. Task data goes only into tags that show it as plain text."""

from pathlib import Path
from typing import Final
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from curate.curation.exports import FLAGS_FIELD
from curate.schemas import Question, Scheme, Unit

IDENTIFIER_FLAG: Final = "identifier"
OFF_TOPIC_FLAG: Final = "off_topic"
_TEXT = "_text"  # No question's name starts with an underscore.
_KEYS = "1234567890qwertyasdfgzxcvbuiophjklnm"


def _literal(text: str) -> str:
    """Label Studio reads `$word` as a field of the task."""
    return text.replace("$", "＄")


def build_form(
    scheme: Scheme, unit: Unit, *, context: bool = True, suggestions: bool = False, votes: bool = False
) -> str:
    """The form for a post or an author: the reading on the left, and the questions always in view on the right."""
    questions = scheme.asked_of(unit)
    taken = {level.hotkey for question in questions for level in question.levels}
    flag_keys = [key for key in "io" + _KEYS[::-1] if key not in taken]
    flag_keys = list(dict.fromkeys(flag_keys))[:2]
    spare = iter(key for key in _KEYS if key not in taken and key not in flag_keys)

    root = Element("View", className="curate")
    SubElement(root, "Style").text = Path(__file__).with_name("form.css").read_text(encoding="utf-8")
    reading = SubElement(root, "View", className="reading")
    SubElement(reading, "Header", value="$heading", size="5")
    SubElement(SubElement(reading, "View", className="post"), "Text", name=_TEXT, value="$text")
    if context and unit == "post":
        panel = SubElement(SubElement(reading, "Collapse"), "Panel", value="Earlier posts by this author")
        SubElement(SubElement(panel, "View", className="earlier"), "Text", name="_earlier", value="$earlier")

    side = SubElement(root, "View", className="questions")
    asking = side
    if unit == "post":  # Hidden questions are not required, so an advert needs no labels.
        asking = SubElement(
            side,
            "View",
            visibleWhen="choice-unselected",
            whenTagName=FLAGS_FIELD,
            whenChoiceValue=OFF_TOPIC_FLAG,
        )
    for question in questions:
        block = SubElement(asking, "View", className="question")
        SubElement(block, "Header", value=_literal(question.prompt or question.name), size="5")
        if votes or (suggestions and question == scheme.risk):
            aside = SubElement(block, "View", className="aside")
            SubElement(aside, "Text", name=f"_note_{question.name}", value=f"$note_{question.name}")
        choices = _choices(block, question, required=not votes)
        for level in question.levels_for(unit):
            _choice(choices, level.name, level.name, level.definition, level.hotkey or next(spare, None))

    flags = SubElement(
        SubElement(side, "View", className="flags"),
        "Choices",
        name=FLAGS_FIELD,
        toName=_TEXT,
        choice="multiple",
        showInline="true",
    )
    keys = iter(flag_keys)
    hint = "A name, handle, place or number that could identify someone. The coordinator will remove it."
    _choice(flags, "Identifier left in the text", IDENTIFIER_FLAG, hint, next(keys, None))
    if unit == "post":
        hint = "Not a person writing about their own life or answering someone. It needs no labels."
        _choice(flags, "Advert or off topic", OFF_TOPIC_FLAG, hint, next(keys, None))
    footer = "Skip anything that you would rather not read: it costs nothing, and goes to someone else."
    SubElement(SubElement(side, "View", className="care"), "Header", value=footer, size="6")
    indent(root)
    return tostring(root, encoding="unicode")


def _choices(parent: Element, question: Question, *, required: bool) -> Element:
    several = question.kind == "set"
    choices = SubElement(
        parent,
        "Choices",
        name=question.name,
        toName=_TEXT,
        choice="multiple" if several else "single-radio",
        showInline="true",
    )
    if required and not several:
        choices.attrib |= {"required": "true", "requiredMessage": f"Choose an answer for {question.name}."}
    return choices


def _choice(parent: Element, shown: str, stored: str, hint: str, hotkey: str | None) -> None:
    given = {"value": _literal(shown), "alias": stored, "hint": _literal(hint), "hotkey": hotkey}
    SubElement(parent, "Choice", {name: value for name, value in given.items() if value})
