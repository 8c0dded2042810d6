"""How a typed answer is marked against the back of a card, in the terminal and on the web."""

import unicodedata
from collections.abc import Iterable

#: Stands between the answers of a card that accepts several.
SEPARATOR = "|"

#: Phones and word processors turn the plain sign into one of the others, unasked.
_LOOKALIKES = {
    "'": "\u2018\u2019\u201a\u201b\u2032\u02b9\u02bb\u02bc\u00b4`\u05f3",
    '"': "\u201c\u201d\u201e\u201f\u00ab\u00bb\u2033\u05f4",
    "-": "\u2010\u2011\u2012\u2013\u2014\u2212",
}
_TO_PLAIN_SIGNS = {ord(sign): plain for plain, signs in _LOOKALIKES.items() for sign in signs}
_DOTTED_CAPITAL_I = "\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}"
_DOTLESS_I = "\N{LATIN SMALL LETTER DOTLESS I}"
#: I is the capital of the dotless i in Turkish, and of i in most other languages.
_CASES_OF_I = ({"I", "i"}, {"I", _DOTLESS_I})


def accepted_answers(back: str) -> list[str]:
    """Return the answers that the back of a card lists, the main one first."""
    answers = (answer.strip() for answer in back.split(SEPARATOR))
    return [answer for answer in answers if answer]


def is_right(typed: str, back: str) -> bool:
    """Say whether the typed text is one of the answers on the back of a card.

    Case, spacing and the style of apostrophes, quotes and dashes do not matter. Accents do.
    """
    given = _comparable(typed)
    answers = _comparable_answers(back)
    return any(len(given) == len(answer) and _starts_with(answer, given) for answer in answers)


def is_unfinished(typed: str, back: str) -> bool:
    """Say whether the typed text is only the beginning of one of the answers on a card's back."""
    given = _comparable(typed)
    answers = _comparable_answers(back)
    return any(len(given) < len(answer) and _starts_with(answer, given) for answer in answers)


def _comparable_answers(back: str) -> Iterable[str]:
    """Return each text that is right. The whole back is one, as a bar may be part of a formula."""
    return map(_comparable, [*accepted_answers(back), back])


def _starts_with(answer: str, given: str) -> bool:
    """Say whether one comparable text begins with another. An empty one begins nothing."""
    pairs = zip(answer, given, strict=False)
    return bool(given) and all(one == other or {one, other} in _CASES_OF_I for one, other in pairs)


def _comparable(text: str) -> str:
    """Return the text without the differences that do not matter in an answer."""
    # Signs come first, because normalising splits an acute accent into a space and a mark.
    text = text.translate(_TO_PLAIN_SIGNS)
    text = unicodedata.normalize("NFKC", text).translate(_TO_PLAIN_SIGNS)
    visible = "".join(char for char in text if unicodedata.category(char) != "Cf")
    return _without_needless_spaces(_without_case(visible))


def _without_case(text: str) -> str:
    """Return the text in small letters, except for I, whose small letter depends on language."""
    parts = text.replace(_DOTTED_CAPITAL_I, "i").split("I")
    folded = "I".join(part.casefold() for part in parts)
    return unicodedata.normalize("NFC", folded.replace("i\N{COMBINING DOT ABOVE}", "i"))


def _without_needless_spaces(text: str) -> str:
    """Return the text with one space between words, and none beside punctuation or a symbol."""
    pieces: list[str] = []
    for word in text.split():
        if pieces and not _is_sign(pieces[-1][-1]) and not _is_sign(word[0]):
            pieces.append(" ")
        pieces.append(word)
    return "".join(pieces)


def _is_sign(char: str) -> bool:
    return unicodedata.category(char).startswith(("P", "S"))
