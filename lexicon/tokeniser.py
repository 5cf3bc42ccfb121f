"""The one tokeniser: from text as people write it to the words that are spoken."""

import re
import unicodedata
from collections.abc import Container, Iterator
from dataclasses import dataclass

from lexicon.dictionary import Lexicon
from lexicon.errors import InputError, listing
from lexicon.language import Language, Pronunciation
from lexicon.notation import parse_pronunciation
from lexicon.numerals import read_money, read_number
from lexicon.spelling import APOSTROPHES, HYPHENS, INVISIBLE, fold, strip_accents
from lexicon.talk import filler_phones, is_pause, is_sound

NOISE = "<noise>"
MAX_TRANSCRIPT_CHARACTERS = 10_000_000

# Python's \w leaves out combining marks: accents, and the vowel signs of Hebrew, Arabic, Indic and Thai.
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff\u0e31-\u0e4e"
_LETTERS = rf"[^\W\d_](?:[^\W\d_]++|[{_MARKS}{INVISIBLE}]++)*+"
_DIGITS = r"\d++(?:[.,:]\d++)*+"
_APOSTROPHE = f"[{APOSTROPHES}]"
_RUN = rf"(?:{_LETTERS}|{_DIGITS})"
_LENGTHENING = r"(?<!\d):++"
_TOKEN = re.compile(
    rf"""
      (?P<noise> \[[^\[\]\n]{{1,80}}+\] | <[^<>\s]{{1,80}}+> | \{{[^{{}}\s]{{1,80}}+\}}
               | \(\([^()\n]{{0,200}}+\)\) | @{{2,}}+ | (?<![\w.])(?:\.h{{2,}}+|h{{3,}}+)(?!\w) )
    | \( (?P<remark> [^()\n]{{1,80}}+ ) \)
    | (?P<currency> [$£€¥] ) [ \u00a0]? (?P<amount> {_DIGITS} )
    | (?P<opening> {_APOSTROPHE} )?
      (?P<body> (?:[^\W\d_]\.){{1,20}}[^\W\d_](?!\w)
              | (?:(?<![\w.])\.(?=\d))? {_RUN}
                (?:[{HYPHENS}{APOSTROPHES}]?{_RUN} | {_LENGTHENING}{_LETTERS})*+ )
      (?P<cut> [{HYPHENS}](?![{HYPHENS}\w]) )?
      (?P<closing> {_APOSTROPHE} )?
      (?: \{{ (?P<phones>[^{{}}]{{0,1000}}+) (?P<brace>\}})? )?
      (?: / (?P<pattern>[PSN]++|(?=[sn]*+p)[psn]{{2,}}+) (?!\w) )?
    | (?P<symbol> \S )
    """,
    re.VERBOSE,
)
_PIECE = re.compile(rf"(\.?{_DIGITS})('?{_LETTERS})?|{_LETTERS}(?:'{_LETTERS})*+")
_PLAIN_TEXT = re.compile(r"\s*+(?:[a-z]++(?:'[a-z]++)*+(?:\s++|$))*+")
_NEXT_WORD = re.compile(r"\.?\s{0,9}(\w{1,40})")
_MINUS = re.compile(r"(?<![^\s(])[-−](?=\d)")
_STUTTER = re.compile(rf"([^\W\d_]{{1,4}})[{HYPHENS}](?=\1)", re.IGNORECASE)
# Conversation analysts put ° round quiet speech, and = at the edge of a turn that leaves no gap.
_UNSPOKEN = re.compile(r"(?<!\d)(?<!\d )°|(?<=\S)=(?!\S)|(?<!\S)=(?=\S)")
_SENTENCE_MARKERS = ("<s>", "</s>")


@dataclass(frozen=True, slots=True)
class Token:
    """One written word: `text` in the user's spelling, and the folded `words` that it is read as.

    `pattern` comes from `record/NP` and `phones` from `record{R IH0 K AO1 R D}`.
    A `fragment` was broken off, as in "st- strong", and its one word is its letters. A `filler` is "uh" or
    the like.
    """

    text: str
    words: tuple[str, ...]
    pattern: str | None = None
    phones: Pronunciation | None = None
    noise: bool = False
    fragment: bool = False
    filler: bool = False


def tokenise(text: str, lexicon: Lexicon) -> list[Token]:
    """The tokens of a transcript, without its punctuation. A word that `lexicon` lists stays whole."""
    tokens = list(_Reader(text, lexicon.language, lexicon.entries).tokens())
    for token in tokens:
        if token.pattern is not None:
            _check_pattern(token, token.pattern, lexicon)
    return tokens


def spoken_words(text: str, lexicon: Lexicon) -> list[str]:
    """The words of `tokenise`'s tokens in one list, with `NOISE` for each noise and part of a word."""
    return _words(text, lexicon.language, lexicon.entries)


def normalise(text: str, language: Language) -> list[str]:
    """As `spoken_words` without a dictionary: every hyphen splits and every abbreviation is written out."""
    return _words(text, language, ())


def is_whole_word(letters: str, language: Language, known: Container[str]) -> bool:
    """Whether a fragment may be all of a listed word, as "it-" may, and is no abbreviation such as "st"."""
    return letters in known and language.has_vowel_letter(letters) and letters not in language.abbreviations


def _words(text: str, language: Language, known: Container[str]) -> list[str]:
    _check_length(text)
    lowered = text.lower()
    if _PLAIN_TEXT.fullmatch(lowered) and "hhh" not in lowered:
        words = lowered.split()
        if language.abbreviations.keys().isdisjoint(words):
            return words
    return [
        NOISE if token.fragment and known and not is_whole_word(word, language, known) else word
        for token in _Reader(text, language, known).tokens()
        for word in token.words
    ]


def _check_length(text: str) -> None:
    if len(text) > MAX_TRANSCRIPT_CHARACTERS:
        raise InputError(f"a transcript of over {MAX_TRANSCRIPT_CHARACTERS:,} characters; split it")


def _check_pattern(token: Token, pattern: str, lexicon: Lexicon) -> None:
    written = f"{token.text}/{pattern}"
    if "P" not in pattern:
        raise InputError(f"{listing([written])} has no primary stress; write P for that syllable")
    if len(token.words) > 1:
        return
    variants = (token.phones,) if token.phones else lexicon.entries.get(token.words[0], ())
    counts = sorted({sum(phone in lexicon.language.nuclei for phone in phones) for phones in variants})
    if counts and len(pattern) not in counts:
        raise InputError(
            f"{listing([written])}: the word has {' or '.join(map(str, counts))} syllables; "
            "write one of P, S and N for each"
        )


class _Reader:
    """One pass over a text. It remembers an open quotation, whose closing mark is no apostrophe."""

    def __init__(self, text: str, language: Language, known: Container[str]) -> None:
        _check_length(text)
        self._text = unicodedata.normalize("NFC", text)
        self._language = language
        self._known = known
        self._in_quotation = False
        self._position = 0
        self._after_name = False

    def tokens(self) -> Iterator[Token]:
        while match := _TOKEN.search(self._text, self._position):
            if match["body"] and not match["opening"] and (pieces := self._stutter(match)):
                yield from pieces
                continue
            self._position = match.end()
            if match["body"]:
                token: Token | None = self._word(match)
            elif match["remark"]:
                token = self._remark(match)
            elif match["noise"]:
                is_marker = match[0].lower() in _SENTENCE_MARKERS
                token = None if is_marker else Token(match[0], (NOISE,), noise=True)
            elif match["currency"]:
                token = self._money(match)
            else:
                token = self._symbol(match)
            if token is not None and token.words:
                yield token

    def _stutter(self, match: re.Match[str]) -> list[Token]:
        """The fragments that start a stutter such as "w-w-what". The position moves on to the word."""
        pieces, position = [], match.start()
        while (
            stutter := _STUTTER.match(self._text, position, match.end())
        ) and not self._language.has_vowel_letter(fold(stutter[1])):
            pieces.append(Token(stutter[0], (fold(stutter[1]),), fragment=True))
            position = stutter.end()
        word = fold(match["body"]) if pieces else ""
        # Letters that are spelled out, as in "B-B-C", are in capitals.
        is_listed = word in self._known or filler_phones(word, self._language) is not None
        if not pieces or is_listed or match["body"].isupper() or match["phones"] is not None:
            return []
        self._position = position
        return pieces

    def _remark(self, match: re.Match[str]) -> Token | None:
        if is_sound(match["remark"], self._language.code):
            return Token(match[0], (NOISE,), noise=True)
        if not is_pause(match["remark"], self._language.code):
            self._position, self._after_name = match.start("remark"), False
        return None

    def _symbol(self, match: re.Match[str]) -> Token | None:
        symbol, language = match[0], self._language
        if symbol in APOSTROPHES:
            self._in_quotation = False
        self._after_name = False
        if _MINUS.match(self._text, match.start()):
            return Token(symbol, self._listed(language.numbers.get("minus", "").split()))
        if symbol in language.currencies:
            return Token(symbol, self._listed(language.currencies[symbol].split()[-1:]))
        if symbol in language.symbols and not _UNSPOKEN.match(self._text, match.start()):
            return Token(symbol, self._listed(language.symbols[symbol].split()))
        return None

    def _money(self, match: re.Match[str]) -> Token:
        if match["currency"] not in self._language.currencies:
            return Token(match[0], self._read(match["amount"]))
        scale = ""
        following = _NEXT_WORD.match(self._text, self._position)
        scales = self._language.numbers.get("scales", "").split()
        if following and not following[0].startswith(".") and fold(following[1]) in scales:
            scale, self._position = fold(following[1]), following.end()
        words = read_money(match["currency"], match["amount"], scale, self._language)
        return Token(self._text[match.start() : self._position], self._listed(words))

    def _word(self, match: re.Match[str]) -> Token:
        written = self._with_apostrophes(match)
        pattern = match["pattern"] and match["pattern"].upper()
        if match["phones"] is not None:
            cut = match["cut"] or ""
            return Token(written + cut, (fold(written),), pattern, self._phones(match), fragment=bool(cut))
        word = self._without_colons(written)
        if match["cut"] and word.replace("'", "").isalpha():
            return Token(written + match["cut"], (self._headword(word),), fragment=True)
        if self._text.startswith(".", self._position) and (words := self._abbreviation(written)):
            self._position += 1
            return Token(written + ".", words, pattern)
        self._after_name = written[0].isupper() or written[0].isdigit()
        words, phones = self._read(word), filler_phones(word, self._language)
        if phones and self._known and not all(part in self._known for part in words):
            return Token(written, (word,), pattern, phones, filler=True)
        return Token(written, words, pattern, filler=phones is not None)

    def _without_colons(self, written: str) -> str:
        """The folded word. A colon draws out a sound ("go:ing"), or else parts two words like a hyphen."""
        word = fold(written)
        if ":" not in word:
            return word
        joined, parts = re.sub(_LENGTHENING, "", word), re.split(_LENGTHENING, written)
        are_words = all(fold(part) in self._known for part in parts) and "::" not in word
        starts_sentence = any(part.istitle() for part in parts[1:])
        return (
            fold("-".join(parts)) if joined not in self._known and (are_words or starts_sentence) else joined
        )

    def _with_apostrophes(self, match: re.Match[str]) -> str:
        """The word with those marks at its edges that are apostrophes ('tis, dogs') and not quotes."""
        body, opening, closing = match["body"], match["opening"], match["closing"]
        if opening:
            elided = fold(opening + body)
            is_elision = elided.partition("-")[0] in self._language.elisions
            if is_elision or (elided in self._known and fold(body) not in self._known):
                body = opening + body
            elif not body[0].isdigit():
                self._in_quotation = True
        if closing:
            if self._in_quotation or opening or body[-1].isdigit():
                self._in_quotation = False
            else:
                body += closing
        return body

    def _phones(self, match: re.Match[str]) -> Pronunciation:
        try:
            if not match["brace"]:
                raise InputError("the closing } is missing")
            return parse_pronunciation(match["phones"], self._language)
        except InputError as error:
            raise InputError(f"{listing([match[0]])}: {error}; write word{{its phones}}") from None

    def _abbreviation(self, written: str) -> tuple[str, ...]:
        """The words for `written` and the full stop after it, if the two make an abbreviation."""
        language, dotted = self._language, fold(written) + "."
        following = _NEXT_WORD.match(self._text, self._position)
        initial = following[1][0] if following else ""
        if dotted in language.before_number and initial.isdigit():
            return self._listed(language.before_number[dotted].split())
        if dotted in language.before_name and initial.isupper() and not self._after_name:
            return self._listed(language.before_name[dotted].split())
        if expansion := language.abbreviations.get(dotted) or language.abbreviations.get(dotted[:-1]):
            return self._listed(expansion.split())
        if "." in written and written[0].isalpha() and not any(map(str.isdigit, written)):
            return (dotted,) if dotted in self._known else self._read(fold(written))
        return ()

    def _read(self, word: str) -> tuple[str, ...]:
        """The spoken words of one folded token."""
        # CMUdict's "u.s" is the plural of the letter; with inner full stops, letters are safer.
        if "." not in word and (headword := self._headword(word)) in self._known:
            return (headword,)
        if expansion := self._language.abbreviations.get(word):
            return self._listed(expansion.split())
        return self._listed([spoken for part in word.split("-") for spoken in self._read_part(part)])

    def _read_part(self, part: str) -> list[str]:
        if part in self._known and "." not in part:
            return [part]
        if not any(map(str.isdecimal, part)):
            stem = part.removesuffix("'")
            return [stem] if stem in self._known and "." not in stem else part.split(".")
        words = []
        for piece in _PIECE.finditer(part):
            if piece[1]:
                number, rest = read_number(piece[1], piece[2] or "", self._language)
                words += [*number, rest.lstrip("'")]
            else:
                words.append(piece[0])
        return words

    def _listed(self, words: list[str]) -> tuple[str, ...]:
        return tuple([self._headword(word) for word in words if word])

    def _headword(self, word: str) -> str:
        if word.isascii() or word in self._known or not self._language.ignore_accents:
            return word
        return strip_accents(word)
