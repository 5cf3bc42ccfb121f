from dataclasses import replace

import pytest

from asr.stress.feedback import correct, praise
from asr.stress.results import AssessedSyllable


def syllable(spelling, expected, detected, **changes):
    plain = AssessedSyllable(
        spelling, ("OW",), 0.2, 0.4, expected, detected, {}, 1.0, 0.25, 0.1, -20.0, 120.0
    )
    return replace(plain, **changes)


@pytest.mark.parametrize(
    ("changes", "cue", "advice"),
    [
        ({"duration": 0.05, "loudness": -22.0}, "duration", 'the vowel of "ho" was 2.0 times as long'),
        ({"duration": 0.09, "loudness": -28.0}, "loudness", '"ho" was the louder one'),
        ({"pitch": 90.0}, "pitch", '"ho" was higher'),
        ({"phones": ("T", "AX", "L")}, "vowel", 'Give "tel" a full, clear vowel'),
        ({"pitch": None}, None, 'Make "tel" stand out more'),
        ({"pitch": 60.0}, None, 'Make "tel" stand out more'),
        (
            {"duration": 0.085, "loudness": -22.0, "pitch": 112.0},
            None,
            'Make "tel" stand out more than "ho".',
        ),
    ],
)
def test_feedback_names_the_cue_that_differed_most(changes, cue, advice):
    syllables = [syllable("Ho", "N", "P"), syllable("tel", "P", "N", **changes)]
    text, named = correct(syllables, "AX", doubtful=False)
    assert text.startswith("You said HO-tel; it is ho-TEL. ") and advice in text
    assert named == cue


@pytest.mark.parametrize(
    ("first", "last", "cue"), [(0.1, 0.15, None), (0.1, 0.2, "duration"), (0.02, 0.04, None)]
)
def test_advice_allows_for_final_lengthening_and_for_the_frame_step(first, last, cue):
    syllables = [syllable("pho", "P", "N", duration=first), syllable("to", "N", "P", duration=last)]
    assert correct(syllables, "AX", doubtful=False)[1] == cue


def test_feedback_on_secondary_stress_and_on_doubt():
    same_primary = [syllable("foot", "P", "P"), syllable("ball", "S", "N")]
    assert correct(same_primary, "AX", doubtful=False)[0].startswith("You said FOOT-ball; it is FOOT-ˌball.")
    assert praise(same_primary) == "Right: FOOT-ball."
    exchanged = [syllable("foot", "P", "S"), syllable("ball", "S", "P")]
    assert praise(exchanged) == "Acceptable: you said foot-BALL; FOOT-ball is better."
    assert correct(exchanged, "AX", doubtful=True)[0].startswith(
        "Unclear: the stress was not distinct; it is FOOT-ball."
    )
