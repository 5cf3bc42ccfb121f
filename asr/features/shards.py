"""A corpus's features on disk, in shards that a worker loads one at a time.

How a corpus is cut depends on the corpus alone, so that no result depends on the number of workers.
"""

import json
import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from asr.corpus import Corpus, Failure, Utterance, audio_duration, fingerprint
from asr.corpus.audio.speech import read_utterance
from asr.corpus.speakers import speaker_groups
from asr.features.augmentation import Augmentation, augmented_features
from asr.features.frontend import FrontEnd, Statics, normalise, project
from asr.kernels.arrays import Floats, Ints
from asr.parallel import Jobs, Progress, no_progress, run_all
from asr.storage.keys import digest, source_digest
from asr.storage.outputs import atomic_path, write_text
from lexicon.errors import InputError

GROUP_SECONDS = 900
"""A speaker with more speech than this is normalised and adapted in several parts."""

_SHARDS = 24
_LONGEST_SHARD_SECONDS = 1200
_ORIGINAL = (Augmentation(),)


@dataclass(frozen=True, eq=False)
class Shard:
    """Some speakers' utterances, and where their normalised static features are."""

    path: Path
    ids: tuple[str, ...]
    rows: Ints
    """(utterances, 2): each one's first row in the file, and the row after its last."""
    groups: Ints
    """(utterances,), ascending: the speaker of each, numbered within the shard."""
    copy: int = 0
    """Its place among the augmentations."""

    @cached_property
    def bounds(self) -> Ints:
        """Utterance `i` has `frames(...)[bounds[i] : bounds[i + 1]]`."""
        return np.append(0, np.cumsum(self.rows[:, 1] - self.rows[:, 0])).astype(np.int32)

    def select(self, keep: np.ndarray) -> Shard:
        """The utterances for which `keep` is true."""
        return Shard(
            self.path, tuple(compress(self.ids, keep)), self.rows[keep], self.groups[keep], self.copy
        )

    def speakers(self) -> Iterator[tuple[int, int, int]]:
        """Each group's number, its first utterance, and the one after its last."""
        edges = np.flatnonzero(np.diff(self.groups, prepend=-1, append=-1)).tolist()
        return ((int(self.groups[first]), first, last) for first, last in pairwise(edges))

    def statics(self) -> Floats:
        """The utterances' static features end to end."""
        stored = np.asarray(np.load(self.path, mmap_mode="c"))
        if self.bounds[-1] == len(stored):
            return stored
        return np.concatenate([stored[first:last] for first, last in self.rows.tolist()])

    def frames(self, projection: Floats, transforms: Floats | None = None) -> Floats:
        """The utterances' frames end to end. `transforms` has one for each group."""
        statics, bounds = self.statics(), self.bounds
        if transforms is None:
            return project(statics, bounds, projection)
        pieces = []
        for group, first, last in self.speakers():
            own = statics[bounds[first] : bounds[last]]
            pieces.append(
                project(own, bounds[first : last + 1] - bounds[first], projection, transforms[group])
            )
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


@contextmanager
def cache_folder(cache: Path | None) -> Iterator[Path]:
    """`cache`, or else a temporary folder."""
    if cache is None:
        with tempfile.TemporaryDirectory(prefix="stress-asr-") as folder:
            yield Path(folder)
    else:
        Path(cache).mkdir(parents=True, exist_ok=True)
        yield Path(cache).resolve()


def extract_features(
    corpus: Corpus,
    front_end: FrontEnd,
    folder: Path,
    copies: Sequence[Augmentation] = _ORIGINAL,
    jobs: Jobs = None,
    progress: Progress = no_progress,
    longest: float = math.inf,
) -> tuple[list[Shard], list[Failure]]:
    """The shards of each copy of the corpus, and the unusable utterances. Unchanged shards are reused.

    An utterance of more than `longest` seconds fails without being read.
    """
    timed = [(utterance, _seconds(utterance)) for utterance in corpus.utterances]
    plan = _plan([(utterance, seconds) for utterance, seconds in timed if seconds <= longest])
    reason = f"longer than the limit of {longest:g} s; cut it into utterances"
    failures = [*corpus.failures, *(Failure(one.id, reason) for one, seconds in timed if seconds > longest)]
    shards = []
    progress("features", 0, len(plan))
    folder = folder / "features" / source_digest(engine_only=True)
    task = partial(_extract, front_end=front_end, folder=folder, copies=tuple(copies))
    for done, (made, failed) in enumerate(run_all(task, plan, jobs), 1):
        shards += made
        failures += failed
        progress("features", done, len(plan))
    return shards, sorted(failures, key=lambda failure: failure.id)


def _seconds(utterance: Utterance) -> float:
    try:
        return (audio_duration(utterance.audio) if utterance.end is None else utterance.end) - utterance.start
    except InputError:
        return 0.0  # Reading it fails too, and is reported then.


def _plan(timed: Sequence[tuple[Utterance, float]]) -> list[list[list[Utterance]]]:
    """Shards of groups of one speaker's utterances, the longest first so that workers end together."""
    seconds = {utterance.id: max(length, 0.01) for utterance, length in timed}
    groups = speaker_groups((utterance for utterance, _ in timed), GROUP_SECONDS, lambda one: seconds[one.id])
    lengths = [sum(seconds[utterance.id] for utterance in group) for group in groups]
    enough = min(max(sum(lengths) / _SHARDS, 20), _LONGEST_SHARD_SECONDS)
    shards: list[list[list[Utterance]]] = []
    totals: list[float] = []
    for group, length in zip(groups, lengths, strict=True):
        if not shards or totals[-1] + length / 2 > enough:
            shards.append([])
            totals.append(0)
        shards[-1].append(group)
        totals[-1] += length
    return [shards[index] for index in np.argsort(-np.array(totals), kind="stable")]


def _key(groups: list[list[Utterance]], front_end: FrontEnd, copies: tuple[Augmentation, ...]) -> str:
    settings = front_end.rate, front_end.preemphasis, front_end.normalise_variance, copies
    arrays = [array.tobytes().hex() for array in (front_end.window, front_end.filters, front_end.mixing)]
    return digest(settings, arrays, [fingerprint(Corpus(tuple(group))) for group in groups])


def _extract(
    groups: list[list[Utterance]], front_end: FrontEnd, folder: Path, copies: tuple[Augmentation, ...]
) -> tuple[list[Shard], list[Failure]]:
    key = _key(groups, front_end, copies)
    index_path, paths = folder / f"{key}.json", [folder / f"{key}-{copy}.npy" for copy in range(len(copies))]
    index = json.loads(index_path.read_bytes()) if all(map(Path.exists, [index_path, *paths])) else None
    # What failed is tried again, since the cause may have gone: a missing decoder, a lost connection.
    stored = set(index["ids"]) if index else set()
    left_out = [one for group in groups for one in group if one.id not in stored] if index else []
    retried = [_read(one, front_end, copies) for one in left_out]
    failures = [result for result in retried if isinstance(result, Failure)]
    if index is None or len(failures) < len(retried):
        index_path.unlink(missing_ok=True)  # It must not describe the new arrays if this run is killed.
        index, failures = _write(groups, front_end, copies, paths)
        write_text(index_path, json.dumps(index))
    shards = []
    for copy, lengths in enumerate(index["frames"] if index["ids"] else []):
        ends = np.cumsum(lengths)
        rows = np.column_stack([ends - lengths, ends]).astype(np.int32)
        shards.append(
            Shard(paths[copy], tuple(index["ids"]), rows, np.array(index["groups"], np.int32), copy)
        )
    return shards, failures


def _read(one: Utterance, front_end: FrontEnd, copies: tuple[Augmentation, ...]) -> list[Statics] | Failure:
    try:
        samples = read_utterance(one, front_end.rate)
        return [augmented_features(samples, front_end, copy, one.speaker) for copy in copies]
    except InputError as error:
        return Failure(one.id, str(error))


def _write(
    groups: list[list[Utterance]], front_end: FrontEnd, copies: tuple[Augmentation, ...], paths: list[Path]
) -> tuple[dict[str, Any], list[Failure]]:
    ids, numbers, failures = [], [], []
    values: list[list[Floats]] = [[] for _ in copies]
    frames: list[list[int]] = [[] for _ in copies]
    for group in groups:
        read = []
        for utterance in group:
            if isinstance(result := _read(utterance, front_end, copies), Failure):
                failures.append(result)
            else:
                read.append(result)
                ids.append(utterance.id)
                numbers.append(len(values[0]))
        for copy, statics in enumerate(zip(*read, strict=True)):
            values[copy].append(normalise(statics, front_end))
            frames[copy] += [len(one.values) for one in statics]
    for path, pieces in zip(paths, values, strict=True):
        with atomic_path(path) as partial_path:
            np.save(partial_path, np.concatenate(pieces) if pieces else np.empty(0))
    return {"ids": ids, "groups": numbers, "frames": frames}, failures
