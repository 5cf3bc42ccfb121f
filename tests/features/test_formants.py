import numpy as np
import parselmouth
import pytest
import soxr
from scipy.signal import lfilter

from asr.corpus import read_audio, read_corpus
from asr.corpus.audio.speech import Speech
from asr.features.formants import _fill_resonances, measure_formants
from asr.features.pitch import track_pitch
from asr.features.vowels import VoiceSettings, choose_settings, cut_excerpts, measure_excerpts
from asr.kernels.jit import kernel

# Peterson and Barney's (1952) means for "heed", "head", "had", "hod" and "who'd".
VOICES = {
    "man": [(270, 2290, 3010), (530, 1840, 2480), (660, 1720, 2410), (730, 1090, 2440), (300, 870, 2240)],
    "woman": [(310, 2790, 3310), (610, 2330, 2990), (860, 2050, 2850), (850, 1220, 2810), (370, 950, 2670)],
    "child": [
        (370, 3200, 3730),
        (690, 2610, 3570),
        (1010, 2320, 3320),
        (1030, 1370, 3170),
        (430, 1170, 3260),
    ],
}
PITCH = {"man": 130, "woman": 220, "child": 265}


def vowel(pitch, formants, spacing=1000):
    """A quarter of a second of pulses with a falling spectrum, through resonators."""
    pulses = np.diff(np.floor(np.cumsum(pitch * np.linspace(1.05, 0.95, 12000)) / 48000), prepend=0)
    sound = lfilter([1], [1, -0.99], pulses - pulses.mean())
    for hertz in (*formants, *(spacing * np.arange(3.5, 24000 // spacing))):
        radius = np.exp(-np.pi * (50 + 0.04 * hertz) / 48000)
        poles = [1, -2 * radius * np.cos(2 * np.pi * hertz / 48000), radius**2]
        sound = lfilter([sum(poles)], poles, sound)
    return soxr.resample(0.05 * sound / sound.std(), 48000, 16000).astype(np.float32)


def speaker(name):
    pitch, formants = PITCH[name], VOICES[name]
    spacing = np.median(formants, axis=0)[2] / 2.5
    return np.concatenate([vowel(pitch, one, spacing) for one in formants] * 2), np.array(formants * 2)


def measure(samples, settings=None, rate=16000):
    spans = [(start + 0.03, start + 0.22) for start in np.arange(0, len(samples) / rate - 0.1, 0.25)]
    (excerpts,) = cut_excerpts(Speech(rate, samples), spans)
    return measure_excerpts(excerpts, settings or choose_settings([excerpts]))


@pytest.mark.parametrize(
    ("name", "ceilings"), [("man", (4500, 5250)), ("woman", (5250, 6000)), ("child", (6000, 7250))]
)
def test_synthetic_vowels_are_within_five_percent_at_every_point(name, ceilings):
    samples, truth = speaker(name)
    found = measure(samples)
    assert np.abs(found.formants / truth[:, None] - 1).max() < 0.05
    assert found.pitch == pytest.approx(PITCH[name], rel=0.02)
    assert ceilings[0] <= found.ceiling <= ceilings[1]


def test_level_and_offset_change_nothing():
    samples, _ = speaker("woman")
    assert measure(samples / 30 + 0.01).formants == pytest.approx(measure(samples).formants, rel=0.01)


def test_telephone_speech_is_analysed_in_its_own_band():
    samples, truth = speaker("man")
    found = measure(soxr.resample(samples, 16000, 8000), rate=8000)
    assert found.ceiling == 4000
    assert found.formants[:, 0] == pytest.approx(truth, rel=0.08)


def test_each_point_is_measured_at_its_own_time():
    samples = np.concatenate([vowel(120, (730, 1090, 2440)), vowel(120, (300, 2200, 2900))])
    (excerpts,) = cut_excerpts(Speech(16000, samples, start=7.0), [(7.0, 7.44)])
    second = measure_excerpts(excerpts, VoiceSettings(ceiling=5000)).formants[0, :, 1]
    assert second == pytest.approx([1090, 1090, 1090, 2200, 2200], rel=0.05)


def test_silence_has_no_formants_and_no_settings():
    (excerpts,) = cut_excerpts(Speech(16000, np.zeros(1600, np.float32)), [(0.0, 0.03), (0.09, 0.1)])
    found = measure_excerpts(excerpts, VoiceSettings())
    assert np.isnan(found.formants).all() and np.isnan(found.pitch).all()
    assert choose_settings([excerpts]) is None


def test_the_speakers_range_keeps_pitch_off_a_strong_first_formant():
    time = np.arange(4000) / 16000
    usual = np.concatenate([vowel(120, (530, 1840, 2480))] * 12)
    ringing = (0.1 * np.sin(2 * np.pi * 480 * time)).astype(np.float32) + vowel(120, (480, 1000, 2400)) / 8
    samples = np.concatenate([usual, ringing, ringing])
    assert measure(samples, VoiceSettings()).pitch[-1] == pytest.approx(480, rel=0.05)
    assert measure(samples).pitch[-1] < 305
    with pytest.raises(ValueError, match="usual pitch"):
        track_pitch(samples, 30)


def test_the_speakers_pitch_keeps_the_track_off_a_strong_second_harmonic():
    phase = 2 * np.pi * 120 * np.arange(8000) / 16000
    samples = (0.01 * np.sin(phase) + 0.1 * np.sin(2 * phase)).astype(np.float32)
    assert track_pitch(samples)[5:-5] == pytest.approx(240, rel=0.01)
    assert track_pitch(samples, 130)[5:-5] == pytest.approx(120, rel=0.01)


@kernel
def resonances(polynomial):
    found, widths = np.full(3, np.nan), np.full(3, np.nan)
    _fill_resonances(polynomial, 10000.0, found, widths)
    return found, widths


def test_the_roots_are_numpys():
    random = np.random.default_rng(0)
    for _ in range(500):
        polynomial = np.ones(1)
        for reflection in random.uniform(-0.95, 0.95, random.integers(6, 11)):
            polynomial = np.append(polynomial, 0) + reflection * np.append(polynomial, 0)[::-1]
        logs = np.log(np.roots(polynomial).astype(complex)) * 10000 / (2 * np.pi)
        lowest = sorted((one.imag, -2 * one.real) for one in logs if 150 < one.imag < 4950)
        expected = np.transpose([*lowest, *[(np.nan, np.nan)] * 3][:3])
        np.testing.assert_allclose(resonances(polynomial), expected, atol=0.1)


def test_real_speech_agrees_with_praat(sample):
    close = []
    for one in read_corpus(sample / "native").utterances[::8]:
        samples = read_audio(one.audio, 16000)
        times = (np.flatnonzero(track_pitch(samples))[::5] + 0.5) / 100
        praat = parselmouth.Sound(samples.astype(float), 16000).to_formant_burg(0.01, 5, 5250)
        expected = [[praat.get_value_at_time(number, time) for number in (1, 2)] for time in times]
        found, _ = measure_formants(samples, times[:, None], 5250)
        close += list(np.abs(found[:, 0, :2] / expected - 1) < 0.1)
    assert np.mean(close, axis=0).min() > 0.8


@pytest.mark.parametrize(
    ("times", "ceiling"), [([[2.0]], 5000), ([[np.nan]], 5000), ([0.1], 5000), ([[0.1]], 9000)]
)
def test_wrong_arguments_never_reach_the_kernel(times, ceiling):
    with pytest.raises(ValueError, match="must"):
        measure_formants(np.ones(16000), np.array(times), ceiling)
