"""The form in which words are looked up."""

import string
import unicodedata

APOSTROPHES = "'’‘ʼ`´"
HYPHENS = "-‐‑"
INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
FULL_WIDTH = {chr(ord(sign) + 0xFEE0): sign for sign in string.ascii_letters + string.digits}
"""Letters and digits as East Asian keyboards type them, and their plain forms."""

_PLAIN_FORMS = str.maketrans(
    dict.fromkeys(APOSTROPHES, "'")
    | dict.fromkeys(HYPHENS, "-")
    | dict.fromkeys(INVISIBLE, "")
    | {ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ĳﬀﬁﬂﬃﬄ"}
    | FULL_WIDTH
)


def fold(word: str) -> str:
    """`word` in lower case and NFC, with straight apostrophes and no ligatures, wide or invisible signs."""
    if word.isascii():
        return word.lower().replace("`", "'")
    return unicodedata.normalize("NFC", word.lower().translate(_PLAIN_FORMS))


def strip_accents(word: str) -> str:
    """`word` without diacritics: "ideeën" gives "ideeen"."""
    if word.isascii():
        return word
    letters = (letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
    return unicodedata.normalize("NFC", "".join(letters))
