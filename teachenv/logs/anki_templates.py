"""What an Anki card asks and what answers it, from its note's fields and its templates.

A note has named fields. Each of its cards has two templates, one for either side, in which
`{{Front}}` stands for a field. A cloze is a part of a field that one card hides: `{{c1::Paris}}`.
"""

import re
import unicodedata
import warnings
from collections.abc import Mapping
from typing import NamedTuple

from bs4 import BeautifulSoup

_TAG = re.compile(r"\{\{([^{}]*)\}\}")
#: A cloze without another inside it.
_CLOZE = re.compile(r"\{\{c([\d,]+)::((?:(?!\{\{c[\d,]+::).)*?)\}\}", re.DOTALL)
_DEEPEST_CLOZE = 8
_MEDIA = re.compile(r"(?i)<img\b|\[sound:")
_READING = re.compile(r" ?([^ >\[\]]++)\[(?!sound:)([^\[\]]++)\]")
_RUBY_FILTERS = {"kanji": r"\1", "furigana": r"\1", "kana": r"\2"}


class Template(NamedTuple):
    """The layouts of a card's two sides."""

    question: str
    answer: str


class Sides(NamedTuple):
    """A card as text. Either side is empty if it shows no text from the note."""

    front: str
    back: str
    #: Whether the front also has a picture or a sound, which the text leaves out.
    has_media: bool


def render(
    template: Template, fields: Mapping[str, str], number: int, is_html: bool = True
) -> Sides:
    """Return a card's question, and the answer that a person should type.

    The answer is what the card's clozes hide, or else the field that Anki asks to be typed, or
    else the note's first field that only the back shows.

    Args:
        number: which of its note's cards this is, from 1. It chooses the cloze.
    """
    question = _chosen_sections(template.question, fields)
    shown: dict[str, str] = {}
    hidden: list[str] = []
    typed: list[str] = []

    def filled(tag: re.Match[str]) -> str:
        *filters, name = (part.strip() for part in tag[1].split(":"))
        text = fields.get(name, "")
        if "type" in filters:
            typed.append(text)
            return ""
        if any(each.startswith(("hint", "tts", "cloze-only")) for each in filters):
            return ""
        if "cloze" in filters:
            text, answers = hide_cloze(text, number)
            hidden.extend(answers)
        shown[name] = _without_ruby(text, filters)
        return shown[name]

    front = shown_text(_TAG.sub(filled, question), is_html)
    asked = " ".join(shown.values())
    if not shown_text(asked, is_html).replace("[...]", "").strip():
        front = ""
    if hidden:
        answers = [", ".join(dict.fromkeys(shown_text(text, is_html) for text in hidden))]
    elif "cloze:" in question:  # The note has lost this card's cloze.
        answers = []
    else:
        answers = typed + _new_fields(template.answer, fields, shown)
    backs = (shown_text(answer, is_html and not hidden) for answer in answers)
    back = next(filter(None, backs), "")
    if back.startswith("image-occlusion:"):
        back = ""
    return Sides(front, back, bool(_MEDIA.search(asked)))


def cloze_numbers(text: str) -> list[int]:
    """Return the numbers of the cards that a field's clozes make."""
    lists = re.findall(r"\{\{c([\d,]+)::", text)
    return sorted({int(number) for each in lists for number in each.split(",") if number})


def hide_cloze(text: str, number: int) -> tuple[str, list[str]]:
    """Return a field with one card's clozes hidden and the others shown, and what is hidden."""
    hidden = []

    def is_asked(cloze: re.Match[str]) -> bool:
        return str(number) in cloze[1].split(",")

    def as_asked(cloze: re.Match[str]) -> str:
        answer, _, hint = cloze[2].partition("::")
        return f"[{hint or '...'}]" if is_asked(cloze) else answer

    def as_answered(cloze: re.Match[str]) -> str:
        answer = cloze[2].partition("::")[0]
        if is_asked(cloze):
            hidden.append(answer)
        return answer

    question = text
    for _ in range(_DEEPEST_CLOZE):
        question = _CLOZE.sub(as_asked, question)
        text = _CLOZE.sub(as_answered, text)
    return question, hidden


def shown_text(text: str, is_html: bool) -> str:
    """Return the words that Anki would show, on one line."""
    if is_html and ("<" in text or "&" in text):
        spaced = re.sub(r"(?i)(?=</?(?:br|hr|div|p|li|td)\b)", " ", text)
        with warnings.catch_warnings(action="ignore"):  # Of fields that look like file names.
            page = BeautifulSoup(spaced, "html.parser")
        for element in page.find_all(style=re.compile(r"display:\s*none")):
            element.extract()
        text = page.get_text()
    text = re.sub(r"\[sound:[^]]*\]", " ", text)
    return " ".join(unicodedata.normalize("NFC", text).split())


def _chosen_sections(template: str, fields: Mapping[str, str]) -> str:
    """Keep `{{#F}}...{{/F}}` if the field F is filled, and `{{^F}}...{{/F}}` if it is empty."""
    kept = []
    is_shown = [True]
    for part in re.split(r"(\{\{\s*[#^/][^{}]*\}\})", template):
        section = re.fullmatch(r"\{\{\s*([#^/])([^{}]*)\}\}", part)
        if section is None:
            if is_shown[-1]:
                kept.append(part)
        elif section[1] != "/":
            is_filled = bool(fields.get(section[2].strip(), "").strip())
            is_shown.append(is_shown[-1] and is_filled == (section[1] == "#"))
        elif len(is_shown) > 1:
            is_shown.pop()
    return "".join(kept)


def _new_fields(answer: str, fields: Mapping[str, str], shown: Mapping[str, str]) -> list[str]:
    """Return the fields that a card's back shows and its front does not, in the note's order."""
    on_back = {}
    for tag in _TAG.findall(_chosen_sections(answer, fields)):
        *filters, name = (part.strip() for part in tag.split(":"))
        if name in fields and name not in shown:
            on_back[name] = _without_ruby(fields[name], filters)
    return [on_back[name] for name in fields if name in on_back]


def _without_ruby(text: str, filters: list[str]) -> str:
    """Keep either the characters or their reading, where a field has both: `日本[にほん]`."""
    for name, part in _RUBY_FILTERS.items():
        if name in filters:
            return _READING.sub(part, text)
    return text
