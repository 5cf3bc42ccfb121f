"""Takes a corpus through a preset's schedule."""

import shutil
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
from filelock import FileLock

from asr.acoustic import Model, load_model, save_model
from asr.acoustic.mixtures.estimation import from_moments
from asr.acoustic.neural.encoder import RATE
from asr.acoustic.neural.whisper import as_encoder
from asr.acoustic.topology import FILLER_PHONES, monophone_tying
from asr.acoustic.version1 import english_confidence, english_prior
from asr.acoustic.vocabulary import make_vocabulary
from asr.corpus import Corpus, Failure, fingerprint, read_corpus
from asr.corpus.audio.speech import LONG_SECONDS
from asr.features.augmentation import Augmentation
from asr.features.filterbank import FRAME_RATE
from asr.features.shards import Shard, cache_folder, extract_features
from asr.parallel import Jobs, Progress, no_progress, single_threaded_blas
from asr.storage.archive import read_archive, write_archive
from asr.storage.keys import digest, source_digest
from asr.training.calibration import calibrated
from asr.training.inventory import Inventory, make_inventory, with_marks
from asr.training.parts import Part
from asr.training.presets import FRONT_ENDS, Preset, Stage, head_stage, preset_named, schedule
from asr.training.steps import Run
from asr.training.turns import with_turns
from lexicon import (
    NOISE,
    Condition,
    InputError,
    Lexicon,
    as_lexicon,
    english,
    load_language,
    make_condition,
    spoken_words,
)
from lexicon.conditions import words_without_stress
from lexicon.errors import InputWarning, listing

MAX_MIXTURES = 1024
MAX_UTTERANCE_SECONDS = 600
RARE_PHONE_TOKENS = 20
HELD_OUT_SECONDS = 180

_FEWEST_HELD_OUT = 5
_CHECKPOINT_VERSION = 1
_UNMARKED = Condition("stress0")


@dataclass(frozen=True)
class Training:
    """The models of one run, by components a density, and what the run found in the corpus."""

    models: Mapping[int, Model]
    failures: tuple[Failure, ...]
    """Utterances that could not be read."""
    unaligned: tuple[str, ...]
    """Utterances that did not fit their transcripts, and that the model therefore did not learn from."""
    missing_words: Mapping[str, int]
    """Words outside the dictionary, trained as the garbage phone, commonest first."""
    phone_counts: Mapping[str, int]
    """Tokens in the last alignment."""
    rare_phones: tuple[str, ...]
    """Phones whose model saw fewer than RARE_PHONE_TOKENS. They stay usable, as broad densities."""
    shared_vowels: tuple[str, ...]
    """Vowels whose two variants share one model."""
    seconds: float

    @property
    def model(self) -> Model:
        """The largest."""
        return self.models[max(self.models)]


def default_condition(preset: Preset, lexicon: Lexicon) -> str:
    """The preset's condition, or with a warning stress0, if some word of `lexicon` has no stress marks."""
    if preset.condition != "stress0" and (unmarked := words_without_stress(lexicon)):
        message = f"training stress0: the dictionary has no stress for {listing(unmarked)}"
        warnings.warn(message, InputWarning, stacklevel=3)
        return "stress0"
    return preset.condition


def train(
    corpus: Corpus | Path | str,
    lexicon: Lexicon | Path | str | None = None,
    *,
    preset: Preset | str = "paper",
    condition: Condition | str | None = None,
    mixtures: Sequence[int] | None = None,
    start: Model | None = None,
    calibrate: bool = True,
    cache: Path | None = None,
    jobs: Jobs = None,
    progress: Progress = no_progress,
) -> Training:
    """Train from a flat start, through each size in `mixtures`. The models are the same for any `jobs`.

    `lexicon` is the dictionary before any condition: by default CMUdict, and a file is read as English.
    `cache` keeps features and finished stages, so that a run goes on where one with the same start stopped.
    To `calibrate` the confidences, a tenth of the speech, or HELD_OUT_SECONDS at most, is not trained on.
    Given a trained model as `start`, only the preset's head is trained, and added to that model.
    """
    preset = preset if isinstance(preset, Preset) else preset_named(preset)
    lexicon = english() if lexicon is None else as_lexicon(lexicon, load_language("en"))
    corpus = corpus if isinstance(corpus, Corpus) else read_corpus(Path(corpus))
    sizes = sorted(set(mixtures or [preset.mixtures]))
    if not 1 <= sizes[0] <= sizes[-1] <= MAX_MIXTURES:
        raise InputError(f"the number of components must lie between 1 and {MAX_MIXTURES}")
    if preset.head_hours and len(sizes) > 1:
        raise InputError("a head is trained for one number of components; give just one")
    if start and not (preset.head_hours and start.front_end.rate == RATE):
        raise InputError("`start` needs a preset with a head, such as neural, and a model for 16 kHz")
    encoder = as_encoder(preset.encoder or None) if preset.head_hours else None
    corpus, sentences = _read_transcripts(with_turns(corpus, lexicon, jobs, progress), lexicon)
    word_counts = Counter(word for words in sentences.values() for word in words)
    lexicon = lexicon.subset(sorted(word_counts))
    if not lexicon.entries:
        raise InputError("the dictionary has no word of the transcripts; check --lexicon and --language")
    condition = start.condition if start else condition
    if not isinstance(condition, Condition):
        condition = make_condition(condition or default_condition(preset, lexicon), lexicon, word_counts)
    inventory_of = partial(
        make_inventory,
        lexicon,
        word_counts=word_counts,
        min_variant_tokens=preset.min_variant_tokens,
        separate_roots=preset.separate_roots,
    )
    inventory = inventory_of(condition)
    model = replace(start, network=None) if start else _untrained(preset, lexicon, condition, inventory)
    stages = [] if start else schedule(preset, sizes)
    stages += (
        [head_stage(preset, encoder, sizes[0], adapt=bool(start and start.unadapted))] if encoder else []
    )
    vocabulary = make_vocabulary(model, lexicon)

    with cache_folder(cache) as folder, single_threaded_blas():
        copies = (Augmentation(), *preset.augmentations)
        shards, failures = extract_features(
            corpus, model.front_end, folder, copies, jobs, progress, MAX_UTTERANCE_SECONDS
        )
        held_out = _held_out(shards) if calibrate else set()
        kept = (shard.select(np.array([name not in held_out for name in shard.ids])) for shard in shards)
        parts = [
            Part(shard, tuple(vocabulary.encode(sentences[name]) for name in shard.ids))
            for shard in kept
            if shard.ids
        ]
        if not parts:
            reason = f" ({failures[0].reason})" if failures else ""
            raise InputError(f"the corpus has no usable utterance{reason}")
        speech = digest(source_digest(engine_only=True), fingerprint(corpus), calibrate)
        # The preset's other fields act through the stages, which have keys of their own.
        key = digest(
            speech,
            (sentences, dict(lexicon.entries), lexicon.language.to_json(), failures),
            (preset.front_end, copies, preset.min_variant_tokens, preset.separate_roots),
            start and start.identity,
        )
        trained_on = {name for part in parts for name in part.shard.ids}
        utterances = {one.id: one for one in corpus.utterances if one.id in trained_on}
        run = Run(
            parts,
            inventory,
            vocabulary,
            folder / "training",
            jobs,
            utterances,
            folder / "embeddings" / speech,
        )
        trainer = _Trainer(lexicon, run.scratch, cache is not None, progress, stages)
        if preset.unmarked_start and not start:
            first = [stage for stage in stages if stage.hours is not None]
            plain = replace(run, inventory=inventory_of(_UNMARKED))
            model = _untrained(preset, lexicon, _UNMARKED, plain.inventory)
            results, key = trainer.through(first, plain, model, key)
            model, stages = with_marks(results[-1], condition, inventory.phones), stages[len(first) :]
        results, _ = trainer.through(stages, run, model, key)
        models = {
            stage.mixtures: replace(result, weights=preset.weights)
            for stage, result in zip(stages, results, strict=True)
            if stage.mixtures
        }
        if unheard := [one for one in corpus.utterances if one.id in held_out]:
            models |= {size: calibrated(models[size], lexicon, unheard, jobs) for size in sizes}

    counts = run.phone_counts
    of_model = np.bincount(inventory.owners, counts)[inventory.owners]
    real = range(len(FILLER_PHONES), len(model.phones))
    return Training(
        {size: models[size] for size in sizes},
        tuple(failures),
        tuple(sorted(set(run.unaligned))),
        {word: n for word, n in word_counts.most_common() if word not in lexicon.entries and word != NOISE},
        {model.phones[phone]: int(counts[phone]) for phone in real},
        tuple(model.phones[phone] for phone in real if of_model[phone] < RARE_PHONE_TOKENS),
        inventory.shared_vowels,
        sum(int(shard.bounds[-1]) for shard in shards if shard.copy == 0) / FRAME_RATE,
    )


def _untrained(preset: Preset, lexicon: Lexicon, condition: Condition, inventory: Inventory) -> Model:
    front_end, language = FRONT_ENDS[preset.front_end](), lexicon.language
    if language.code == "en":
        front_end = replace(front_end, prior=english_prior(front_end))
    mixtures, tying = (
        from_moments(np.ones((1, 1 + 2 * front_end.dimensions))),
        monophone_tying(inventory.owners),
    )
    return Model(
        front_end,
        language,
        condition,
        inventory.phones,
        tying,
        mixtures,
        preset.weights,
        english_confidence(),
    )


def _read_transcripts(corpus: Corpus, lexicon: Lexicon) -> tuple[Corpus, dict[str, list[str]]]:
    """Each utterance's words. One whose text cannot be read becomes a failure."""
    sentences, failures = {}, list(corpus.failures)
    for utterance in corpus.utterances:
        try:
            sentences[utterance.id] = spoken_words(utterance.text or "", lexicon)
        except InputError as error:
            failures.append(Failure(utterance.id, str(error)))
    usable = tuple(utterance for utterance in corpus.utterances if utterance.id in sentences)
    return replace(corpus, utterances=usable, failures=tuple(failures)), sentences


def _held_out(shards: list[Shard]) -> set[str]:
    """Short utterances from all over the corpus; none if there would be too few to learn from."""
    seconds = {
        name: frames / FRAME_RATE
        for shard in shards
        if shard.copy == 0
        for name, frames in zip(shard.ids, np.diff(shard.bounds).tolist(), strict=True)
    }
    shuffled = sorted((name for name in seconds if seconds[name] < LONG_SECONDS), key=digest)
    within = np.cumsum([seconds[name] for name in shuffled]) <= min(
        HELD_OUT_SECONDS, sum(seconds.values()) / 10
    )
    return set(compress(shuffled, within)) if within.sum() >= _FEWEST_HELD_OUT else set()


def _shortest(parts: list[Part], hours: float) -> list[Part]:
    """About `hours` of the unaltered corpus. Short utterances are the easiest to align from nothing."""
    parts = [part for part in parts if part.shard.copy == 0]
    lengths = [np.diff(part.shard.bounds) for part in parts]
    ascending = np.sort(np.concatenate(lengths))
    place = int(np.searchsorted(np.cumsum(ascending, dtype=np.int64), hours * 3600 * FRAME_RATE))
    chosen = []
    for part, own in zip(parts, lengths, strict=True):
        keep = own <= ascending[min(place, len(ascending) - 1)]
        if keep.any():
            chosen.append(Part(part.shard.select(keep), tuple(compress(part.words, keep))))
    return chosen


class _Trainer:
    """Runs stages, or reads them from `folder`. With `keep`, it stores them there.

    A stage's key covers all that came before it, so trainings that start alike share those stages.
    """

    def __init__(
        self, lexicon: Lexicon, folder: Path, keep: bool, progress: Progress, stages: list[Stage]
    ) -> None:
        self._lexicon, self._folder, self._keep, self._progress = lexicon, folder, keep, progress
        self._done, self._total = 0, sum(len(stage.steps) for stage in stages)
        folder.mkdir(parents=True, exist_ok=True)

    def through(self, stages: list[Stage], run: Run, model: Model, key: str) -> tuple[list[Model], str]:
        """The model after each stage, and the last one's key. `key` stands for the corpus and the start."""
        models, key = [], digest(key, model.condition.to_json())
        for stage in stages:
            key = stage.key(key)
            model_path, state_path = self._folder / f"{key}.model", self._folder / f"{key}.state"
            with FileLock(self._folder / f"{key}.lock"):
                if state_path.exists():
                    model = load_model(model_path)
                    _restore(run, state_path)
                    self._done += len(stage.steps)
                else:
                    run.scratch = self._folder / key
                    model = self._run(stage, run, model)
                    shutil.rmtree(run.scratch, ignore_errors=True)
                    if self._keep:
                        save_model(model, model_path)
                        _save(run, state_path)
            models.append(model)
        if self._done == self._total:
            self._progress("training", self._total, self._total)
        return models, key

    def _run(self, stage: Stage, run: Run, model: Model) -> Model:
        everything, run.vocabulary = run.parts, make_vocabulary(model, self._lexicon)
        run.parts = everything if stage.hours is None else _shortest(everything, stage.hours)
        for step in stage.steps:
            self._progress("training", self._done, self._total)
            model = step(run, model)
            self._done += 1
        run.parts = run.parts if stage.hours is None else everything
        return model


def _save(run: Run, path: Path) -> None:
    arrays = {
        str(index): part.transforms for index, part in enumerate(run.parts) if part.transforms is not None
    }
    header = {"unaligned": run.unaligned, "phone_counts": run.phone_counts.tolist()}
    write_archive(path, "checkpoint", _CHECKPOINT_VERSION, header, arrays)


def _restore(run: Run, path: Path) -> None:
    header, arrays = read_archive(path, "checkpoint", _CHECKPOINT_VERSION)
    run.unaligned, run.phone_counts = header["unaligned"], np.array(header["phone_counts"], np.int32)
    run.parts = [replace(part, transforms=arrays.get(str(index))) for index, part in enumerate(run.parts)]
