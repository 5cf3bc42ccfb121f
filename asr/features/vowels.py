"""Each vowel's loudness, pitch, tilt and formants, with settings that suit its speaker."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from asr.corpus.audio.reading import prepare_samples
from asr.corpus.audio.speech import SlidingReader, Speech
from asr.features.formants import POLES, measure_formants
from asr.features.pitch import HOP, PITCH_CEILING, PITCH_FLOOR, RATE, track_pitch
from asr.features.prosody import FRAMES_PER_SECOND, median_pitch, track_prosody
from asr.kernels.arrays import Doubles, Floats

POINTS = (50, 20, 35, 65, 80)
"""Where formants are measured, in percent of the vowel's duration."""

# Enough for every analysis window to see the vowel's true surroundings.
_MARGIN_FRAMES = 2
_EXCERPT_SECONDS = 30

# Fewer vowels say more about themselves than about their speaker, and more would change little.
_MIN_VOWELS, _ENOUGH_VOWELS = 8, 120
# The usual ceilings of men, women and children, at their usual pitch.
_CEILING_BY_PITCH = ((120, 210, 280), (5000, 5500, 6500))
_CEILING_STEP, _CEILING_STEPS, _CEILING_VOWELS = 250, 4, 32
# Times the squared log distance from the usual ceiling, against the log of the mean bandwidth.
_UNUSUAL_CEILING_COST = 30
_MISSING_BANDWIDTH_HZ = 2000

# Telephone speech is this much weaker just above its band than at the top of it, and other speech is not.
_NARROW_BAND_HZ = 4000
_NARROW_BAND_DROP_DB = 45
_COMPARED_BANDS = ((2400, 3400), (4200, 5200))
_BAND_VOWELS = 12


@dataclass(frozen=True)
class VoiceSettings:
    """The median pitch, if it is known, and the formant ceiling, in Hz."""

    usual_pitch: float | None = None
    ceiling: int = 5500


@dataclass(frozen=True, eq=False)
class Excerpts:
    """Vowels cut out with margins and joined, at 16 kHz. `spans` is (vowels, 2), in seconds of `samples`."""

    samples: Floats
    spans: Doubles


@dataclass(frozen=True, eq=False)
class VowelAcoustics:
    """The values of `SpanProsody` as (vowels,) arrays, and formants. What was not found is NaN."""

    loudness: Doubles
    pitch: Doubles
    tilt: Doubles
    formants: Doubles
    """(vowels, points, 3) F1 to F3 in Hz, at each of POINTS."""
    ceiling: int
    """The speaker's, unless the audio's band ends below it."""


def cut_excerpts(speech: Speech, spans: Sequence[tuple[float, float]]) -> Iterator[Excerpts]:
    """The vowels, half a minute of them at a time. `spans` are in order, in seconds of the whole file."""
    if speech.rate != RATE:
        held = None if speech.path else prepare_samples(speech.samples(), speech.rate, RATE)
        speech = replace(speech, rate=RATE, held=held)
    reader, margin = SlidingReader(speech.blocks()), _MARGIN_FRAMES * HOP
    pieces: list[Floats] = []
    moved, total = [], 0
    for start, end in spans:
        first = round((start - speech.start) * FRAMES_PER_SECOND) * HOP
        length = max(round((end - speech.start) * FRAMES_PER_SECOND) * HOP - first, HOP)
        before = min(margin, first)
        piece = reader.read(first - before, before + length + margin)
        if missing := length + 2 * margin - len(piece):
            padding = (margin - before, missing - (margin - before))
            piece = np.pad(piece, padding, "edge" if len(piece) else "constant")
        pieces.append(piece.copy())  # A view would keep its whole block alive.
        moved.append((total + margin, total + margin + length))
        total += len(piece)
        if total >= _EXCERPT_SECONDS * RATE:
            yield Excerpts(np.concatenate(pieces), np.divide(moved, RATE))
            pieces, moved, total = [], [], 0
    if pieces:
        yield Excerpts(np.concatenate(pieces), np.divide(moved, RATE))


def choose_settings(speech: Iterable[Excerpts]) -> VoiceSettings | None:
    """The settings for one speaker, from as many of these vowels as it takes. None if none is voiced."""
    sample, pitches = [], []
    for excerpts in speech:
        sample.append(excerpts)
        pitches += _median_pitches(track_pitch(excerpts.samples), excerpts.spans).tolist()
        if len(pitches) >= _ENOUGH_VOWELS:
            break
    voiced = [hertz for hertz in pitches if hertz > 0]
    if not voiced:
        return None
    median = float(np.clip(np.median(voiced), PITCH_FLOOR, PITCH_CEILING))
    usual = float(np.interp(median, *_CEILING_BY_PITCH))
    nearest = round(usual / _CEILING_STEP) * _CEILING_STEP
    if len(voiced) < _MIN_VOWELS:
        return VoiceSettings(None, nearest)
    ceilings = nearest + _CEILING_STEP * np.arange(-_CEILING_STEPS, _CEILING_STEPS + 1)
    costs = np.log(_mean_bandwidths(sample, ceilings)) + _UNUSUAL_CEILING_COST * np.log(ceilings / usual) ** 2
    return VoiceSettings(median, int(ceilings[costs.argmin()]))


def _mean_bandwidths(sample: Sequence[Excerpts], ceilings: np.ndarray) -> Doubles:
    """Of F1 to F3 in the longest vowels, for each ceiling.

    Too high a ceiling merges two formants into a wide one, and too low a ceiling adds a wide, false one.
    """
    starts = np.cumsum([0, *(len(one.samples) for one in sample)]) / RATE
    spans = np.concatenate([one.spans + start for one, start in zip(sample, starts, strict=False)])
    middles = spans[np.argsort(_frames(spans) @ [1, -1], stable=True)[:_CEILING_VOWELS]].mean(
        axis=1, keepdims=True
    )
    samples = np.concatenate([one.samples for one in sample])
    widths = [measure_formants(samples, middles, ceiling)[1] for ceiling in ceilings.tolist()]
    return np.nan_to_num(widths, nan=_MISSING_BANDWIDTH_HZ).mean(axis=(1, 2, 3))


def measure_excerpts(excerpts: Excerpts, settings: VoiceSettings) -> VowelAcoustics:
    """Measure each vowel."""
    prosody = track_prosody(excerpts.samples, settings.usual_pitch)
    frames = _frames(excerpts.spans)
    # Every second stretch between these edges is a margin.
    loudness = np.maximum.reduceat(prosody.loudness, frames.ravel())[::2].astype(float)
    tilt = np.add.reduceat(prosody.tilt, frames.ravel(), dtype=float)[::2] / np.diff(frames)[:, 0]
    pitch = _median_pitches(prosody.pitch, excerpts.spans)
    times = excerpts.spans[:, :1] + np.diff(excerpts.spans) * np.divide(POINTS, 100)
    # Poles that are meant for an empty band would turn into false formants.
    top = _NARROW_BAND_HZ if _band_drop(excerpts) > _NARROW_BAND_DROP_DB else settings.ceiling
    formants, _ = measure_formants(excerpts.samples, times, top, round(POLES * top / settings.ceiling))
    return VowelAcoustics(loudness, pitch, tilt, formants, top)


def _frames(spans: Doubles) -> np.ndarray:
    return np.rint(spans * FRAMES_PER_SECOND).astype(np.intp)


def _median_pitches(track: np.ndarray, spans: Doubles) -> Doubles:
    hertz = track.tolist()
    return np.array([median_pitch(hertz[first:end]) or np.nan for first, end in _frames(spans).tolist()])


def _band_drop(excerpts: Excerpts) -> float:
    """How many dB weaker the vowels' middles are just above the telephone band than at its top."""
    size = 2 * _MARGIN_FRAMES * HOP
    starts = (excerpts.spans.mean(axis=1) * RATE).astype(np.intp)[:_BAND_VOWELS] - size // 2
    spectra = np.fft.rfft(excerpts.samples[starts[:, None] + np.arange(size)] * np.blackman(size))
    power, hertz = (np.abs(spectra) ** 2).sum(axis=0) + 1e-20, np.fft.rfftfreq(size, 1 / RATE)
    inside, above = (power[(low <= hertz) & (hertz < high)].mean() for low, high in _COMPARED_BANDS)
    return float(10 * np.log10(inside / above))
