"""Aligns a corpus speaker by speaker, on every core."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from asr.alignment.aligner import Aligner, Prepared
from asr.alignment.records import Alignment
from asr.alignment.script import Variants
from asr.alignment.turns import place_turns
from asr.corpus import Corpus, Failure, Utterance
from asr.corpus.audio.speech import Speech, open_utterance
from asr.corpus.channels import may_have_channels, with_own_channels
from asr.corpus.speakers import speaker_groups
from asr.parallel import Jobs, Progress, no_progress, run_all
from lexicon import InputError

GROUP_UTTERANCES = 40
"""At most this many of a speaker's utterances are adapted together, and held in memory at once."""


type Finish[Result] = Callable[[Utterance, Alignment, Speech], Result]


def adaptation_groups(utterances: Iterable[Utterance]) -> list[list[Utterance]]:
    """The utterances that are adapted together. Nothing outside a group changes its results."""
    return speaker_groups(utterances, GROUP_UTTERANCES)


def locate_turns(
    corpus: Corpus, aligner: Aligner | None, *, jobs: Jobs = None, progress: Progress = no_progress
) -> Corpus:
    """The corpus with an utterance for each of its `turns`, and with each speaker's own channel.

    Without an aligner, the transcripts' rough times are taken as they are.
    """
    located = _located(corpus.utterances, aligner, jobs, progress)
    return replace(
        corpus, utterances=tuple(new for one in corpus.utterances for new in located.get(one.id, [one]))
    )


def located_groups(
    groups: Sequence[Sequence[Utterance]],
    is_wanted: Callable[[Utterance], bool],
    aligner: Aligner,
    jobs: Jobs,
    progress: Progress,
) -> list[list[Utterance]]:
    """Those of `adaptation_groups` that hold a wanted utterance, after `locate_turns`."""
    chosen = [group for group in groups if any(map(is_wanted, group))]
    needed = {one.recording or one.id for group in chosen for one in group}
    utterances = [one for group in groups for one in group if (one.recording or one.id) in needed]
    located = _located(utterances, aligner, jobs, progress)
    return [
        part
        for group in chosen
        for part in adaptation_groups(new for one in group for new in located.get(one.id, [one]))
    ]


def _located(
    utterances: Iterable[Utterance], aligner: Aligner | None, jobs: Jobs, progress: Progress
) -> dict[str, list[Utterance]]:
    """By id, what takes the place of each utterance of a conversation."""
    recordings = defaultdict(list)
    for one in utterances:
        recordings[one.recording or one.id].append(one)
    conversations = [own for own in recordings.values() if own[0].turns or may_have_channels(own)]
    located: dict[str, list[Utterance]] = {}
    found = run_all(partial(_locate, aligner=aligner), conversations, jobs) if conversations else ()
    for done, replacements in enumerate(found, 1):
        located |= replacements
        progress("finding turns", done, len(conversations))
    return located


def _locate(own: list[Utterance], aligner: Aligner | None) -> dict[str, list[Utterance]]:
    with suppress(InputError):  # Reading the recording fails again later, and is reported then.
        if own[0].turns:
            return {own[0].id: with_own_channels(place_turns(own[0], aligner))}
        return {one.id: [one] for one in with_own_channels(own)}
    return {}


def align_corpus(
    corpus: Corpus, aligner: Aligner, *, jobs: Jobs = None, progress: Progress = no_progress
) -> tuple[dict[str, Alignment], list[Failure]]:
    """Each utterance's alignment by id, in the corpus's order, and all that failed."""
    corpus = locate_turns(corpus, aligner, jobs=jobs, progress=progress)
    found, failures = {}, list(corpus.failures)
    for utterance, result in map_alignments(
        corpus.utterances, aligner, _alignment, jobs=jobs, progress=progress
    ):
        if isinstance(result, Failure):
            failures.append(result)
        else:
            found[utterance.id] = result
    ordered = {one.id: found[one.id] for one in corpus.utterances if one.id in found}
    return ordered, sorted(failures, key=lambda failure: failure.id)


def map_alignments[Result](
    utterances: Sequence[Utterance],
    aligner: Aligner,
    finish: Finish[Result],
    *,
    variants: Variants | None = None,
    jobs: Jobs = None,
    progress: Progress = no_progress,
) -> Iterator[tuple[Utterance, Result | Failure]]:
    """Yield each utterance with `finish(utterance, alignment, speech)`, speaker by speaker.

    `locate_turns` comes first, or an utterance's `turns` are aligned as one text.
    `finish` runs on the workers. An InputError, there or before, becomes that utterance's Failure.
    """
    work = partial(align_group, aligner=aligner, finish=finish, variants=variants)
    done = 0
    progress("aligning", done, len(utterances))
    for results in run_all(work, adaptation_groups(utterances), jobs):
        yield from results
        done += len(results)
        progress("aligning", done, len(utterances))


def align_group[Result](
    group: Sequence[Utterance], aligner: Aligner, finish: Finish[Result], variants: Variants | None = None
) -> list[tuple[Utterance, Result | Failure]]:
    """`map_alignments` for one of `adaptation_groups`, on the calling thread."""
    results: dict[str, Result | Failure] = {}
    ready: dict[str, Prepared] = {}
    for one in group:
        try:
            speech = open_utterance(one, aligner.model.front_end.rate)
            ready[one.id] = aligner.prepare(speech, one.text or "", variants)
        except InputError as error:
            results[one.id] = Failure(one.id, str(error))
    short = {name: prepared for name, prepared in ready.items() if prepared.statics is not None}
    alignments = dict(zip(short, aligner.align_speaker(list(short.values())), strict=True))
    for one in group:
        if prepared := ready.get(one.id):
            try:
                alignment = alignments.get(one.id) or aligner.align_speaker([prepared])[0]
                results[one.id] = finish(one, alignment, prepared.speech)
            except InputError as error:
                results[one.id] = Failure(one.id, str(error))
    return [(one, results[one.id]) for one in group]


def _alignment(utterance: Utterance, alignment: Alignment, speech: Speech) -> Alignment:
    return alignment
