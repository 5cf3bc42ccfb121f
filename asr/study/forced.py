"""Scores known sentences with every system of a study, as its decoder would."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from asr.acoustic import Usage, load_model
from asr.acoustic.neural.encoder import encode
from asr.acoustic.scorer import Scorer
from asr.acoustic.scores import FrameScores
from asr.acoustic.vocabulary import Vocabulary, make_vocabulary
from asr.corpus import Utterance
from asr.corpus.audio.speech import open_utterance
from asr.corpus.speakers import speaker_groups
from asr.kernels.arrays import Ints
from asr.parallel import run_all
from asr.search.alignment import Segments, align, speech_densities, transcript_graph
from asr.study.grid import Study
from lexicon import InputError, split_stress

# The most utterances whose audio a task holds, and over which it adapts to their speaker.
_GROUP = 60


@dataclass(frozen=True, eq=False)
class ForcedModel:
    """A system's largest model, for which all pronunciations of a word are equally likely."""

    scorer: Scorer
    vocabulary: Vocabulary

    def align(self, words: Sequence[str], scores: FrameScores) -> tuple[Segments, Ints] | None:
        """The best path, and the place of each phone's pronunciation in `vocabulary.labels`."""
        transcript = transcript_graph(self.vocabulary.encode(words), self.vocabulary.pronunciations)
        found = align(transcript.graph, self.scorer.model.tying, scores)
        return (found, transcript.variants[found.arcs]) if found else None


type Scored = Mapping[str, tuple[ForcedModel, FrameScores]]
"""One utterance under each system, by the system's name."""


def measure_forced[Result](
    study: Study,
    sentences: Mapping[Utterance, Sequence[str]],
    measure: Callable[[Sequence[str], Scored], Result],
) -> dict[str, Result]:
    """`measure` of each utterance's words and scores, by id. Unreadable and long audio is left out."""
    lexicon = study.data.lexicon.subset(sorted({word for words in sentences.values() for word in words}))
    models = {}
    for name, system in study.systems.items():
        model = load_model(system.models[study.sizes[-1]])
        model = replace(model, usage=Usage(model.usage.pause))
        models[name] = ForcedModel(Scorer(model, for_alignment=False), make_vocabulary(model, lexicon))
    groups = [{one: sentences[one] for one in group} for group in speaker_groups(sentences, _GROUP)]
    results: dict[str, Result] = {}
    study.progress("measuring", 0, len(groups))
    for done, more in enumerate(run_all(partial(_measure_group, models, measure), groups, study.jobs), 1):
        results |= more
        study.progress("measuring", done, len(groups))
    return results


def _measure_group[Result](
    models: Mapping[str, ForcedModel],
    measure: Callable[[Sequence[str], Scored], Result],
    sentences: Mapping[Utterance, Sequence[str]],
) -> dict[str, Result]:
    # The systems differ only in their marks, so they share their front end and their encoder.
    first = next(iter(models.values())).scorer
    statics, embeddings = {}, []
    for one, words in sentences.items():
        with suppress(InputError):
            speech = open_utterance(one, first.model.front_end.rate)
            if words and not speech.is_long:
                samples = speech.samples()
                statics[one] = first.analyse(samples)
                if first.model.head:
                    embeddings.append((encode(first.model.head.encoder, samples), len(samples)))
    if not statics:
        return {}

    def scores_of(forced: ForcedModel) -> Iterator[FrameScores]:
        def first_pass(utterances: Iterator[FrameScores]) -> list[Ints | None]:
            return [
                (found := forced.align(sentences[one], own)) and speech_densities(found[0], model.tying, own)
                for one, own in zip(statics, utterances, strict=True)
            ]

        model = forced.scorer.model
        if head := model.head:
            return (forced.scorer.embedding_scores(head, *own) for own in embeddings)
        return forced.scorer.score_speaker(list(statics.values()), first_pass)

    streams = {name: scores_of(forced) for name, forced in models.items()}
    return {
        one.id: measure(sentences[one], {name: (models[name], next(streams[name])) for name in models})
        for one in statics
    }


def bare(phones: Sequence[str]) -> tuple[str, ...]:
    """Without stress marks."""
    return tuple(split_stress(phone)[0] for phone in phones)
