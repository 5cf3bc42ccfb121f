"""A word's pronunciations for assessment: the stress that is expected, and variants that favour none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice, pairwise, product

from asr.alignment import Aligner, Slots, Speech, Variants
from asr.alignment.aligner import Prepared
from asr.stress.attempts import AttemptFitter
from asr.stress.expectation import with_parts_of_speech
from lexicon import (
    InputError,
    Language,
    Lexicon,
    Pronunciation,
    Token,
    derive,
    guess,
    split_spelling,
    split_stress,
    stress_pattern,
    syllabify,
    tokenise,
)

_CACHED_WORDS = 20_000
_MOST_COMBINATIONS = 64
_SHORTEST_STEM = 3


class StressNeutralAligner(Aligner):
    """Aligns the last complete attempt at a text. Every syllable may have a full or a reduced vowel."""

    fitter_type = AttemptFitter
    # A word that a learner left out must not shorten the syllables that are judged.
    places_skipped = False
    # The detector reads the embeddings, so a head aligns everything.
    mixtures_first, keeps_embeddings = False, True

    def prepare(
        self, speech: Speech, text: str | Sequence[Token], variants: Variants | None = None
    ) -> Prepared:
        """As `Aligner.prepare`. Of a demanded pattern, only the number of syllables reaches the search."""
        variants = variants or partial(_cached_variants, language=self.model.language)
        return super().prepare(speech, self.tokens(text), variants)

    def tokens(self, text: str | Sequence[Token]) -> list[Token]:
        """A transcript's tokens as the search gets them. Those of a text know their part of speech."""
        tokens = text
        if isinstance(tokens, str):
            tokens = with_parts_of_speech(tokenise(tokens, self.lexicon), tokens, self.model.language)
        return [_with_demanded_length(token, self.lexicon) if token.pattern else token for token in tokens]


def pronunciations_of(word: str, lexicon: Lexicon) -> tuple[tuple[Pronunciation, ...], bool]:
    """A folded word's pronunciations, and whether their stress is a guess."""
    if known := lexicon.entries.get(word) or derive(word, lexicon):
        return known, False
    guessed = guess(word, lexicon)
    return ((guessed,), not agrees_with_stem(word, guessed, lexicon)) if guessed else ((), True)


def _with_demanded_length(token: Token, lexicon: Lexicon) -> Token:
    """Fix the phones where the word could otherwise be heard as one of another length, or as several."""
    if token.phones:
        return token
    choices = [pronunciations_of(word, lexicon)[0] for word in token.words]
    joined = [sum(parts, ()) for parts in islice(product(*choices), _MOST_COMBINATIONS)]
    syllables = len(token.pattern or "")
    fitting = [each for each in joined if len(stress_pattern(each, lexicon.language)) == syllables]
    if not fitting:
        raise InputError(
            f"{token.text}/{token.pattern}: the word seems to have another number of syllables; correct the "
            f"pattern, or give the phones, as in record{{R IH0 K AO1 R D}}"
        )
    if len(token.words) == 1 and fitting == joined:
        return token
    return replace(token, words=("".join(token.words),), phones=fitting[0])


def neutral_variants(word: str, pronunciations: Sequence[Pronunciation], language: Language) -> list[Slots]:
    """The alternatives of a word's pronunciations. Stress digits have no effect on them."""
    bare = sorted({tuple(split_stress(phone)[0] for phone in phones) for phones in pronunciations})
    if language.optional_codas:
        bare += [_without_optional_codas(phones, language) for phones in bare]
    return list(dict.fromkeys(_slots(word, phones, language) for phones in bare))


def _without_optional_codas(phones: Pronunciation, language: Language) -> Pronunciation:
    if len(syllabify(phones, language)) == 1:
        return phones
    pairs = pairwise((*phones, ""))
    return tuple(
        phone for phone, after in pairs if phone not in language.optional_codas or after in language.nuclei
    )


def _slots(word: str, phones: Pronunciation, language: Language) -> Slots:
    syllables = syllabify(phones, language)
    if len(syllables) == 1 or not language.schwa:
        return tuple((phone,) for phone in phones)
    spelling = split_spelling(word, phones, language) if language.schwa in phones else [""] * len(syllables)
    slots: list[tuple[str, ...]] = []
    for syllable, letters in zip(syllables, spelling, strict=True):
        for phone in syllable:
            if phone == language.schwa:
                slots.append((*_full_vowels(letters, language), phone))
            else:
                slots.append((phone, language.schwa) if phone in language.nuclei else (phone,))
    return tuple(slots)


def _full_vowels(letters: str, language: Language) -> list[str]:
    for key in (*reversed(letters), "other"):
        if key in language.full_vowels:
            return language.full_vowels[key].split()
    return [vowel for vowel in language.vowels if vowel != language.schwa]


_cached_variants = lru_cache(_CACHED_WORDS)(neutral_variants)


def agrees_with_stem(word: str, guessed: Pronunciation, lexicon: Lexicon) -> bool:
    """Whether `guessed` stresses the same syllable as a listed stem: "dismounted" as "dismount"."""
    language, respelled = lexicon.language, word
    place = stress_pattern(guessed, language).find("P")
    for old, _, new in (rule.partition(">") for rule in _stem_rules(language, "respellings")):
        respelled = new.join(re.split(rf"(?<=\w{{{_SHORTEST_STEM}}}){re.escape(old)}", respelled))
    prefixes = [prefix for prefix in _stem_rules(language, "prefixes") if word.startswith(prefix)]
    forms = [(word, 0), (respelled, 0), *((respelled.removeprefix(prefix), 1) for prefix in prefixes)]
    return any(
        stress_pattern(phones, language).find("P") == place - prefix_syllables >= 0
        for form, prefix_syllables in forms
        for stem in _stems(form, language)
        if len(stem) >= _SHORTEST_STEM
        for phones in lexicon.entries.get(stem, ())
    )


def _stem_rules(language: Language, key: str) -> list[str]:
    return language.stems.get(key, "").split()


def _stems(word: str, language: Language) -> Iterator[str]:
    """The word less an inflection and a suffix, with each change of spelling undone."""
    inflections = ("", *_stem_rules(language, "inflections"))
    changes = [rule.split(">") for rule in _stem_rules(language, "changes")]
    for form in {word.removesuffix(inflection) for inflection in inflections}:
        yield from (form.removesuffix(inflection) for inflection in inflections)
        for stem in map(form.removesuffix, filter(form.endswith, _stem_rules(language, "suffixes"))):
            yield stem
            yield from (stem.removesuffix(old) + new for old, new in changes if stem.endswith(old))
