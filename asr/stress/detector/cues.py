"""What a detector knows of a syllable: its sound, its place and the phones heard; never a stress mark."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from asr.alignment.embeddings import PhoneEmbeddings
from asr.features.prosody import BAND_EDGES, FRAMES_PER_SECOND, Prosody, span_frames
from asr.stress.measurements import local_mean, pitch_contour, span_means, span_peaks
from lexicon import Language, Pronunciation, syllabify

STRUCTURE_CUES = 7
"""The first columns of `Cues.sound`: a syllable's place, the pauses around its word, and its consonants."""

# Only bands that a telephone passes describe vowel quality, so that the channel matters little.
_QUALITY_BANDS = slice(BAND_EDGES.index(300), BAND_EDGES.index(3150))
_QUALITY_WIDTH = _QUALITY_BANDS.stop - _QUALITY_BANDS.start
_CEPSTRAL_BASIS = np.cos(np.pi * np.outer(np.arange(_QUALITY_WIDTH) + 0.5, np.arange(1, 9)) / _QUALITY_WIDTH)
_SONORITY_BANDS = slice(BAND_EDGES.index(510), BAND_EDGES.index(3150))
_CONTOUR_POINTS = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
_FRAME = 1 / FRAMES_PER_SECOND
_LONG_PAUSE = 0.25
# Zwicker's law: a band's loudness grows as this power of its intensity.
_LOUDNESS_EXPONENT = 0.23


@dataclass(frozen=True)
class TimedWord:
    """Phones without stress digits, at least one of them a vowel; phone `i` spans `bounds[i : i + 2]` s."""

    phones: Pronunciation
    bounds: tuple[float, ...]


@dataclass(frozen=True)
class Cues:
    """A row for each syllable of some words; word `i` has the rows `offsets[i]:offsets[i + 1]`."""

    offsets: np.ndarray
    paper: np.ndarray
    """(syllables, 3) log nucleus duration, log maximum loudness and differential pitch."""
    sound: np.ndarray
    """(syllables, features) float32, for the network."""
    embeddings: np.ndarray
    """(syllables, width) float16: the encoder's mean over the vowel. Without an encoder the width is 0."""

    @property
    def lengths(self) -> np.ndarray:
        """(words,) each word's number of syllables."""
        return np.diff(self.offsets)

    def select(self, words: np.ndarray) -> Cues:
        """The cues of the words with these indices."""
        offsets, rows = select_rows(self.offsets, words)
        return Cues(offsets, self.paper[rows], self.sound[rows], self.embeddings[rows])


def select_rows(offsets: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """New offsets for some of the words, and the rows of their syllables."""
    lengths = offsets[words + 1] - offsets[words]
    selected = offsets_of(lengths)
    return selected, np.arange(selected[-1]) + np.repeat(offsets[words] - selected[:-1], lengths)


def offsets_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """(words + 1,) the first row of each word, and the number of rows."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.intp)


def join_cues(parts: Sequence[Cues]) -> Cues:
    """The words of several utterances in one table."""
    return Cues(
        offsets_of(np.concatenate([part.lengths for part in parts])),
        np.concatenate([part.paper for part in parts]),
        np.concatenate([part.sound for part in parts]),
        np.concatenate([part.embeddings for part in parts]),
    )


def over_word(operation: np.ufunc, values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each row, `operation` (such as np.add or np.maximum) over the rows of its word."""
    return np.repeat(operation.reduceat(values, offsets[:-1], axis=0), np.diff(offsets), axis=0)


def word_mean(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each row of (syllables, n) `values`, the mean over its word."""
    lengths = np.diff(offsets)
    return over_word(np.add, values, offsets) / np.repeat(lengths, lengths)[:, None].astype(values.dtype)


def previous(rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each syllable, the row of the one before it in its word, or zeros."""
    shifted = np.empty_like(rows)
    shifted[1:] = rows[:-1]
    shifted[offsets[:-1]] = 0
    return shifted


def following(rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each syllable, the row of the one after it in its word, or zeros."""
    shifted = np.empty_like(rows)
    shifted[:-1] = rows[1:]
    shifted[offsets[1:] - 1] = 0
    return shifted


def measure_cues(
    prosody: Prosody,
    words: Sequence[TimedWord],
    language: Language,
    embeddings: PhoneEmbeddings | None = None,
) -> Cues:
    """The cues of every word of an utterance, in order; there must be at least one."""
    offsets, times, structure = syllable_layout(words, language)
    syllable, vowel = span_frames(prosody, times[:, [0, 3]]), span_frames(prosody, times[:, 1:3])
    pitch = pitch_contour(prosody)
    prominence = _prominence(prosody, pitch, times, syllable, vowel)
    quality = _vowel_quality(prosody, vowel)
    within_word = prominence - word_mean(prominence, offsets)
    steps = np.diff(prominence[:, :4], axis=0)
    no_step = np.zeros((1, steps.shape[1]))
    columns = [
        structure,
        np.log(np.diff(times, axis=1) + 2 * _FRAME),
        within_word,
        prominence - local_mean(prominence),
        np.concatenate([no_step, steps]),
        np.concatenate([steps, no_step]),
        quality - word_mean(quality, offsets),
        quality - local_mean(quality),
        _contours(prosody, pitch, syllable, vowel),
        _phone_features(words, language, offsets),
    ]
    sound = np.concatenate(columns, axis=1, dtype=np.float32)
    vectors = (
        embeddings.at(times[:, 1:3].mean(axis=1)) if embeddings else np.empty((len(times), 0), np.float16)
    )
    return Cues(offsets, _paper_measurements(prosody, pitch, times, vowel), sound, vectors)


def pauses_after(words: Sequence[TimedWord]) -> list[float]:
    """The seconds from each word to the next; infinite after the last."""
    return [*(later.bounds[0] - word.bounds[-1] for word, later in pairwise(words)), np.inf]


def syllable_layout(
    words: Sequence[TimedWord], language: Language
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Offsets; (syllables, 4) times of each syllable's start, its vowel's two ends and its end; structure."""
    times, structure, lengths = [], [], []
    pauses = [min(pause / _LONG_PAUSE, 1.0) for pause in (np.inf, *pauses_after(words))]
    for index, word in enumerate(words):
        syllables, first = syllabify(word.phones, language), 0
        lengths.append(len(syllables))
        for number, phones in enumerate(syllables):
            onset = next(place for place, phone in enumerate(phones) if phone in language.nuclei)
            edges = (first, first + onset, first + onset + 1, first + len(phones))
            times.append([word.bounds[edge] for edge in edges])
            place = (number == 0, number == len(syllables) - 1, pauses[index], pauses[index + 1])
            consonants = (min(onset, 3), min(len(phones) - onset - 1, 3))
            structure.append((*place, *consonants, index == len(words) - 1))
            first += len(phones)
    return offsets_of(lengths), np.array(times), np.array(structure, np.float64)


def _phone_features(words: Sequence[TimedWord], language: Language, offsets: np.ndarray) -> np.ndarray:
    """The vowel that the aligner chose, and the durations of the phones beside it in its word."""
    phones, seconds = [""], [0.0]
    for word in words:
        phones += [*word.phones, ""]
        seconds += [*(end - start for start, end in pairwise(word.bounds)), 0.0]
    durations = np.array(seconds)
    vowels = np.flatnonzero([phone in language.nuclei for phone in phones])
    # A vowel's border with a sonorant is vague, so their joint duration is more reliable than its own.
    sonorous = durations * [phone in language.sonorants for phone in phones]
    with_next = durations[vowels] + sonorous[vowels + 1]
    joint = np.log(np.column_stack([with_next, with_next + sonorous[vowels - 1]]) + _FRAME)
    return np.column_stack(
        [
            np.array(phones)[vowels, None] == np.array(language.vowels),
            np.log(np.column_stack([durations[vowels - 1], durations[vowels + 1]]) + 3 * _FRAME),
            joint,
            joint - word_mean(joint, offsets),
        ]
    )


def _prominence(
    prosody: Prosody, pitch: np.ndarray, times: np.ndarray, syllable: np.ndarray, vowel: np.ndarray
) -> np.ndarray:
    """Measurements that mean something only beside other syllables'. The first four are the classic ones."""
    sonority = 10 * np.log10((10 ** (prosody.bands[:, _SONORITY_BANDS] / 10)).sum(axis=1))
    tracks = np.column_stack([prosody.loudness, sonority, pitch, prosody.tilt, prosody.pitch > 0])
    peaks, means = span_peaks(tracks, vowel), span_means(tracks, vowel)
    return np.column_stack(
        [
            np.log(times[:, 2] - times[:, 1] + _FRAME),
            peaks[:, 0],
            means[:, 2],
            means[:, 1],
            np.log(times[:, 3] - times[:, 0] + _FRAME),
            np.log(times[:, 3] - times[:, 1] + _FRAME),
            peaks[:, 1:3],
            means[:, [0, 3, 4]],
            span_means(tracks[:, :3], syllable),
        ]
    )


def _vowel_quality(prosody: Prosody, vowel: np.ndarray) -> np.ndarray:
    """Cepstra of each vowel's middle half, and the levels of its two lowest bands."""
    trimmed = vowel + np.diff(vowel) // 4 * [1, -1]
    bands = span_means(prosody.bands, trimmed)
    low = bands[:, :2] - span_means(prosody.loudness, trimmed)[:, None]
    return np.column_stack([bands[:, _QUALITY_BANDS] @ _CEPSTRAL_BASIS, low])


def _contours(prosody: Prosody, pitch: np.ndarray, syllable: np.ndarray, vowel: np.ndarray) -> np.ndarray:
    """The course of pitch, loudness and spectrum through each vowel, and the sound on each side of it."""
    inside = (vowel[:, :1] + np.diff(vowel) * _CONTOUR_POINTS).astype(np.intp)
    outside = np.clip(vowel + np.array([-3, 2]), 0, len(pitch) - 1)
    points = np.column_stack([inside, outside, syllable[:, 0], syllable[:, 1] - 1])
    others = np.delete(points, len(_CONTOUR_POINTS) // 2, axis=1)
    middle = points[:, len(_CONTOUR_POINTS) // 2, None]
    glide = prosody.bands[inside[:, -1], _QUALITY_BANDS] - prosody.bands[inside[:, 0], _QUALITY_BANDS]
    return np.column_stack(
        [
            np.clip(pitch[others] - pitch[middle], -6, 6),
            np.clip(prosody.loudness[others] - prosody.loudness[middle], -35, 15),
            prosody.pitch[outside] > 0,
            prosody.tilt[outside] - prosody.tilt[middle],
            glide @ _CEPSTRAL_BASIS[:, :4],
        ]
    )


def _paper_measurements(
    prosody: Prosody, pitch: np.ndarray, times: np.ndarray, vowel: np.ndarray
) -> np.ndarray:
    """Differential pitch is a nucleus's level above the speaker's, plus its movement in either direction."""
    loudness = np.log((10 ** (_LOUDNESS_EXPONENT * prosody.bands / 10)).sum(axis=1))
    first, last = pitch[vowel[:, 0]], pitch[vowel[:, 1] - 1]
    level = span_means(pitch, vowel)
    peak = span_peaks(loudness, vowel)
    return np.column_stack(
        [
            np.log(times[:, 2] - times[:, 1] + _FRAME),
            peak - local_mean(peak),
            level - local_mean(level) + np.abs(last - first) / 2,
        ]
    )
