"""A detector: a model of the sound, the thresholds for failing a word, and the calibration. And its file."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from asr.acoustic import Model
from asr.bundled import DATA
from asr.features.pitch import RATE
from asr.features.prosody import track_prosody
from asr.storage.archive import damaged, read_archive, write_archive
from asr.stress.criteria import CRITERIA, DEFAULT_CRITERION
from asr.stress.detector.cues import Cues, TimedWord, measure_cues
from asr.stress.detector.error_model import FEATURES, ErrorModel
from asr.stress.detector.network import Blend, Ensemble, probabilities
from asr.stress.detector.posterior import Posterior
from asr.stress.detector.prominence_model import ProminenceModel
from asr.stress.utterances import MeasuredWord
from lexicon import InputError, Language

FORMAT_VERSION = 3
"""A change to the cues or to the error model's features needs a new version."""

SHIPPED = {name: DATA / "detector" / f"{name}.detector" for name in ("default", "paper")}
_DAMAGE = (LookupError, TypeError, ValueError, AttributeError)

SoundModel = Blend | Ensemble | ProminenceModel
_KINDS: dict[str, type[SoundModel]] = {"blend": Blend, "network": Ensemble, "paper": ProminenceModel}


@dataclass(frozen=True)
class NeededEncoder:
    """The encoder whose embeddings a `Blend` reads, and the thresholds of its plain half for other models."""

    identity: str
    thresholds_without: Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Detector:
    """A word fails if its detected pattern does, and the detector `is_sure`."""

    language: str
    vowels: tuple[str, ...]
    model: SoundModel
    thresholds: Mapping[str, float]
    """By criterion: the mismatch probability that a word must exceed to fail."""
    errors: ErrorModel
    acoustic_model: str | None
    """The `Model.identity` of the model that aligned its training speech, if that is known."""
    encoder: NeededEncoder | None = None

    def is_sure(self, posterior: Posterior, expected: Sequence[str], criterion: str) -> bool:
        """Whether a word surely fails the criterion. What surely fails a more lenient one does too."""
        return any(
            posterior.mismatch(expected, each) > self.thresholds[each]
            for each in CRITERIA[CRITERIA.index(criterion) :]
        )


def detect(model: SoundModel, cues: Cues | None) -> list[Posterior]:
    """What the model believes of each word, from the cues alone."""
    if cues is None:
        return []
    scores = model.scores(cues).astype(np.float64)
    primary, secondary = (column.tolist() for column in probabilities(scores, cues.offsets))
    spans = pairwise(cues.offsets.tolist())
    return [Posterior(tuple(primary[first:end]), tuple(secondary[first:end])) for first, end in spans]


def mismatches(words: Sequence[MeasuredWord], posteriors: Sequence[Posterior]) -> np.ndarray:
    """(words,) the probability of failing the default criterion, or NaN where nothing can be compared."""
    found = np.full(len(words), np.nan)
    for index, word in enumerate(words):
        if word.row is not None and word.is_comparable:
            found[index] = posteriors[word.row].mismatch(word.expected, DEFAULT_CRITERION)
    return found


def save_detector(detector: Detector, path: Path) -> None:
    """Write the detector as one file. One that could not be loaded again raises InputError."""
    errors = detector.errors
    header = {
        "kind": next(name for name, kind in _KINDS.items() if isinstance(detector.model, kind)),
        "language": detector.language,
        "vowels": detector.vowels,
        "acoustic_model": detector.acoustic_model,
        "thresholds": dict(detector.thresholds),
        "encoder": detector.encoder and vars(detector.encoder),
        "errors": {**vars(errors), "weights": errors.weights.tolist()},
    }
    try:
        arrays = detector.model.to_arrays()
        _checked(header, arrays)
    except _DAMAGE as error:
        raise InputError(f"{path}: not written, because the detector is unusable ({error})") from None
    write_archive(path, "detector", FORMAT_VERSION, header, arrays)


def load_detector(name: str | Path) -> Detector:
    """The shipped "default" or "paper" detector, or one from a file."""
    path = SHIPPED.get(name, Path(name)) if isinstance(name, str) else name
    if not path.exists():
        raise InputError(
            f"{name}: no such detector; choose {', '.join(SHIPPED)} or a file from train-detector"
        )
    header, arrays = read_archive(path, "detector", FORMAT_VERSION)
    if header["version"] == 1:
        header["acoustic_model"] = None  # That version named none.
    try:
        if header["version"] < 3:
            header |= {"thresholds": dict.fromkeys(CRITERIA, header["threshold"]), "encoder": None}
        return _checked(header, arrays)
    except _DAMAGE as error:
        raise damaged(path, "detector", error) from None


def as_detector(detector: Detector | Path | str, model: Model) -> Detector:
    """A detector, or the one so named, for use with an acoustic model. Warns if it was made for another."""
    name = "the detector"
    if not isinstance(detector, Detector):
        name, detector = f"the detector {detector}", load_detector(detector)
    remedy = "make one with `stress-asr train-detector --model` and name it with --detector"
    if (detector.language, detector.vowels) != (model.language.code, model.language.vowels):
        raise InputError(
            f"{name} ({detector.language}) does not know the model's vowels ({model.language.code}); {remedy}"
        )
    if detector.acoustic_model and detector.acoustic_model != model.identity:
        message = f"{name} was made for another acoustic model, so its verdicts may be less accurate"
        warnings.warn(f"{message}; {remedy}", stacklevel=3)
    if isinstance(blend := detector.model, Blend) and (needed := detector.encoder):
        encoder = model.head and model.head.encoder
        if not encoder or (encoder.identity, encoder.width) != (needed.identity, blend.width):
            return replace(detector, model=blend.plain, thresholds=needed.thresholds_without, encoder=None)
    return detector


def _checked(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Detector:
    """The detector in a file's contents. Judging a made-up word tries every shape."""
    stored, vowels = header["errors"], tuple(header["vowels"])
    errors = ErrorModel(
        np.array(stored["weights"], np.float64).reshape(len(FEATURES) + 2),
        float(stored["ceiling"]),
        float(stored["prior_log_odds"]),
        {word: float(value) for word, value in stored["history"].items()},
    )
    model, thresholds = _KINDS[header["kind"]].from_arrays(arrays), _thresholds(header["thresholds"])
    language = Language.from_json({"code": header["language"], "vowels": vowels, "consonants": ()})
    word = TimedWord(vowels[:1] * 2, (0.0, 0.05, 0.1))
    cues = measure_cues(track_prosody(np.zeros(RATE // 10, np.float32)), [word], language)
    encoder = None
    if isinstance(model, Blend):
        cues = replace(cues, embeddings=np.eye(2, model.width, dtype=np.float16))
        encoder = NeededEncoder(
            header["encoder"]["identity"], _thresholds(header["encoder"]["thresholds_without"])
        )
    with np.errstate(all="ignore"):
        scores = model.scores(cues).reshape(2, 2)
    numbers = [*scores.ravel(), *errors.weights, errors.prior_log_odds, *errors.history.values()]
    if not np.isfinite(numbers).all():
        raise ValueError("its weights are not all finite")
    if not 0 <= errors.ceiling <= 1:
        raise ValueError("its ceiling is no probability")
    return Detector(language.code, vowels, model, thresholds, errors, header["acoustic_model"], encoder)


def _thresholds(stored: Mapping[str, Any]) -> dict[str, float]:
    thresholds = {criterion: float(stored[criterion]) for criterion in CRITERIA}
    if not all(0 <= threshold <= 1 for threshold in thresholds.values()):
        raise ValueError("a threshold is no probability")
    return thresholds
