"""Tells a learner what was heard, what was expected, and what to change."""

import math
from collections.abc import Sequence

from asr.stress.results import GUESSED, MONOSYLLABLE, NO_STRESS, NOT_A_WORD, NOT_HEARD, AssessedSyllable

UNSCORED_FEEDBACK = {
    MONOSYLLABLE: "One syllable: there is no stress to place.",
    GUESSED: "This word is not in the dictionary, so its stress is unknown. Mark it, as in record/NP.",
    NOT_HEARD: "This word was not heard clearly.",
    NOT_A_WORD: "This is a noise, or a word with no pronunciation.",
    NO_STRESS: "The dictionary stresses no syllable of this word. Mark one, as in record/NP.",
}

# The least differences between two vowels that advice names. Smaller ones are hard to hear, and within the
# error of the measurement. Advice names the cue that exceeds its own by most.
_DURATION_RATIO, _DURATION_SECONDS = 1.3, 0.03
_DECIBELS = 3.0
_SEMITONES = 2.0
# A schwa where the stress belongs counts as this many times such a difference.
_SCHWA_STEPS = 2.0
# A word's last vowel is often this much longer without being stressed.
_FINAL_LENGTHENING = 1.3
# More semitones than this between two syllables are usually a creaky voice, tracked an octave down.
_LARGEST_INTERVAL = 10.0


def spell(syllables: Sequence[AssessedSyllable], pattern: str, *, secondary: bool = False) -> str:
    """As in "pho-TO-gra-phy"; with `secondary`, syllables with secondary stress get the mark ˌ."""
    pieces = []
    for syllable, level in zip(syllables, pattern, strict=True):
        mark = "ˌ" if secondary and level == "S" else ""
        letters = syllable.spelling.strip("-")
        pieces.append(letters.upper() if level == "P" else mark + letters.lower())
    return "-".join(pieces)


def said_and_expected(syllables: Sequence[AssessedSyllable]) -> tuple[str, str]:
    """Both forms of a failed word, with secondary stress shown only where nothing else differs."""
    detected, expected = _patterns(syllables)
    secondary = is_main_stress_in_place(syllables)
    return spell(syllables, detected, secondary=secondary), spell(syllables, expected, secondary=secondary)


def is_main_stress_in_place(syllables: Sequence[AssessedSyllable]) -> bool:
    """Whether the primary stress was heard on the syllable that should have it."""
    detected, expected = _patterns(syllables)
    return detected.index("P") == expected.index("P")


def praise(syllables: Sequence[AssessedSyllable]) -> str:
    """The feedback on a word whose detected pattern passes."""
    said, wanted = (spell(syllables, pattern) for pattern in _patterns(syllables))
    if is_main_stress_in_place(syllables):
        return f"Right: {wanted}."
    return f"Acceptable: you said {said}; {wanted} is better."


def correct(syllables: Sequence[AssessedSyllable], schwa: str, *, doubtful: bool) -> tuple[str, str | None]:
    """The feedback on a word whose detected pattern fails, and the cue that it names."""
    detected, expected = _patterns(syllables)
    said, wanted = said_and_expected(syllables)
    opening = f"{'Unclear: the stress was not distinct' if doubtful else f'You said {said}'}; it is {wanted}."
    if is_main_stress_in_place(syllables):
        lighter = "may differ" if doubtful else "differs"
        return f"{opening} The main stress is in place; the lighter one (ˌ) {lighter}.", None
    cue, advice = _advise(syllables, detected.index("P"), expected.index("P"), schwa)
    return f"{opening} {advice}", cue


def _patterns(syllables: Sequence[AssessedSyllable]) -> tuple[str, str]:
    return "".join(each.detected for each in syllables), "".join(each.expected for each in syllables)


def _name(syllables: Sequence[AssessedSyllable], index: int) -> str:
    spellings = [syllable.spelling.strip("-").lower() for syllable in syllables]
    place = f" (syllable {index + 1})" if spellings.count(spellings[index]) > 1 else ""
    return f'"{spellings[index]}"{place}'


def _advise(
    syllables: Sequence[AssessedSyllable], said: int, wanted: int, schwa: str
) -> tuple[str | None, str]:
    """The cue in which the wrongly stressed syllable clearly outdid the right one, if any, and the advice."""
    wrong, right = syllables[said], syllables[wanted]
    ratio = wrong.duration / right.duration
    usual_ratio = _FINAL_LENGTHENING if said == len(syllables) - 1 else 1.0
    is_longer = wrong.duration - right.duration >= _DURATION_SECONDS
    semitones = 12 * math.log2(wrong.pitch / right.pitch) if wrong.pitch and right.pitch else 0.0
    steps = {
        "duration": math.log(ratio / usual_ratio, _DURATION_RATIO) if is_longer else 0.0,
        "loudness": (wrong.loudness - right.loudness) / _DECIBELS,
        "pitch": semitones / _SEMITONES if semitones <= _LARGEST_INTERVAL else 0.0,
        "vowel": _SCHWA_STEPS if schwa in right.phones and schwa not in wrong.phones else 0.0,
    }
    target, rival = _name(syllables, wanted), _name(syllables, said)
    cue = max(steps, key=steps.__getitem__)
    if steps[cue] < 1:
        return None, f"Make {target} stand out more than {rival}."
    return cue, {
        "duration": f"Make {target} longer: the vowel of {rival} was {ratio:.1f} times as long.",
        "loudness": f"Make {target} louder: {rival} was the louder one.",
        "pitch": f"Raise your pitch on {target}: {rival} was higher.",
        "vowel": f'Give {target} a full, clear vowel: it sounded like a weak "uh".',
    }[cue]
