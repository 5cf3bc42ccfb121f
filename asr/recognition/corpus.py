"""Decodes a whole corpus, a few utterances or speakers to a task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from asr.acoustic import Model, Weights
from asr.acoustic.model import Head
from asr.acoustic.neural.encoder import encode
from asr.corpus import Corpus, Failure, Utterance, fingerprint
from asr.corpus.audio.speech import open_utterance
from asr.features.shards import Shard, cache_folder, extract_features
from asr.lm import Bigram
from asr.parallel import Jobs, Progress, no_progress, run_all
from asr.recognition.hypotheses import Hypothesis
from asr.recognition.recognizer import Recognizer, check_alternatives
from asr.storage.keys import digest, source_digest
from asr.storage.outputs import atomic_path
from lexicon import InputError, Lexicon

_BATCH = 8

_Results = dict[str, Hypothesis | Failure]


@dataclass(frozen=True)
class Decoding:
    """The hypotheses by utterance id, in the corpus's order."""

    hypotheses: Mapping[str, Hypothesis]
    failures: tuple[Failure, ...]
    unpronounced: tuple[str, ...]
    """The bigram's words that the lexicon lacks."""


def decode(
    corpus: Corpus,
    model: Model | Path | str | None = None,
    lexicon: Lexicon | Path | str | None = None,
    bigram: Bigram | Path | str | None = None,
    *,
    swap: bool = False,
    weights: Weights | None = None,
    alternatives: int = 0,
    confidences: bool = True,
    cache: Path | None = None,
    jobs: Jobs = None,
    progress: Progress = no_progress,
) -> Decoding:
    """Recognise every utterance, with up to `alternatives` word sequences each.

    `cache` keeps features, or an encoder's embeddings. The other options are `Recognizer`'s.
    """
    check_alternatives(alternatives)
    recognizer = Recognizer(model, lexicon, bigram, swap=swap, weights=weights, confidences=confidences)
    found: dict[str, Hypothesis] = {}
    done = 0
    with cache_folder(cache) as folder:
        if head := recognizer.model.head:
            failures, total = list(corpus.failures), len(corpus.utterances)
            batches = [corpus.utterances[first : first + _BATCH] for first in range(0, total, _BATCH)]
            task = partial(_decode_batch, recognizer, head, alternatives, cache and folder / "embeddings")
            results = run_all(task, batches, jobs)
        else:
            shards, failures = extract_features(
                corpus, recognizer.model.front_end, folder, jobs=jobs, progress=progress
            )
            total = sum(len(shard.ids) for shard in shards)
            results = run_all(partial(_decode_shard, recognizer, alternatives), shards, jobs)
        progress("decoding", done, total)
        for more in results:
            found.update((name, one) for name, one in more.items() if isinstance(one, Hypothesis))
            failures += [one for one in more.values() if isinstance(one, Failure)]
            progress("decoding", done := done + len(more), total)
    ordered = {one.id: found[one.id] for one in corpus.utterances if one.id in found}
    return Decoding(ordered, tuple(sorted(failures, key=lambda failure: failure.id)), recognizer.unpronounced)


def _decode_batch(
    recognizer: Recognizer, head: Head, alternatives: int, cache: Path | None, batch: Sequence[Utterance]
) -> _Results:
    found: _Results = {}
    for one in batch:
        try:
            speech = open_utterance(one, recognizer.model.front_end.rate)
            if cache is None or speech.is_long:
                found[one.id] = recognizer.recognise_speech(speech, alternatives)
                continue
            key = digest(source_digest(engine_only=True), fingerprint(Corpus((one,))), head.encoder.identity)
            path = cache / f"{key}.npy"
            if not path.exists():
                with atomic_path(path) as unfinished:
                    np.save(unfinished, encode(head.encoder, speech.samples()))
            scores = recognizer.scorer.embedding_scores(head, np.load(path), len(speech.samples()))
            found[one.id] = recognizer.recognise_scores(scores, alternatives)
        except InputError as error:
            found[one.id] = Failure(one.id, str(error))
    return found


def _decode_shard(recognizer: Recognizer, alternatives: int, shard: Shard) -> _Results:
    utterances = np.split(shard.frames(recognizer.model.front_end.projection), shard.bounds[1:-1])
    hypotheses = []
    for _, first, last in shard.speakers():
        hypotheses += recognizer.recognise_speaker(utterances[first:last], alternatives)
    return dict(zip(shard.ids, hypotheses, strict=True))
