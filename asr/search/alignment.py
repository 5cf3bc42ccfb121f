"""Forced alignment: the best path through a transcript's graph, down to each frame's substate."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from asr.acoustic.scores import BLOCK, FrameScores, load_block, require
from asr.acoustic.topology import (
    GARBAGE,
    MOVES,
    ONLY,
    POSITIONS,
    SILENCE,
    STATES,
    SUBSTATES,
    Pronunciations,
    Tying,
)
from asr.kernels.arrays import Floats, Ints
from asr.kernels.jit import bare_kernel, brief_kernel, inlined
from asr.kernels.lanes import NARROW, maximum, store
from asr.search.beam import emissions, step
from asr.search.graph import NONE, UNIT, PhoneGraph, expand
from asr.search.viterbi import check_scores, search

SILENCE_UNIT = SILENCE * POSITIONS + ONLY
BEAMS = (150.0, 500.0)
"""A failed alignment is tried again with the next beam."""


class Transcript(NamedTuple):
    """A phone graph in which every arc with a unit is labelled with its own index."""

    graph: PhoneGraph
    variants: Ints
    """(arcs,): the pronunciation that each arc belongs to, or NONE for silence."""


@dataclass(frozen=True, eq=False)
class Segments:
    """A path, as parallel arrays with one entry for each phone."""

    arcs: Ints
    units: Ints
    bounds: Ints
    """(phones + 1,): phone `i` has the frames `bounds[i]:bounds[i + 1]`."""
    scores: np.ndarray
    """(phones + 1,): the path's score at each bound."""


def transcript_graph(words: Ints, pronunciations: Pronunciations) -> Transcript:
    """Each word in any of its pronunciations, with optional silence around it."""
    if len(words) and not 0 <= words.min() <= words.max() < len(pronunciations.variants) - 1:
        raise ValueError("a word is outside the vocabulary")
    first, last = pronunciations.variants[words], pronunciations.variants[words + 1]
    phones = (pronunciations.starts[last] - pronunciations.starts[first]).sum()
    size = 2 + int(phones + 2 * (last - first).sum())
    finals = np.full(size + len(words), -np.inf, np.float32)
    graph = PhoneGraph(np.empty((size, 4), np.int32), np.empty(size, np.float32), finals)
    transcript = Transcript(graph, np.empty(size, np.int32))
    _fill_transcript(words, pronunciations, transcript)
    return transcript


@brief_kernel
def _fill_transcript(words: Ints, pronunciations: Pronunciations, transcript: Transcript) -> None:
    # State `i + 1` lies before word `i`.
    arc, states = _add_pause(transcript, 0, 0, 1, 0.5), len(words) + 2
    for position in range(len(words)):
        for variant in range(
            pronunciations.variants[words[position]], pronunciations.variants[words[position] + 1]
        ):
            state, weight = position + 1, pronunciations.weights[variant]
            for unit in pronunciations.units[
                pronunciations.starts[variant] : pronunciations.starts[variant + 1]
            ]:
                _add_arc(transcript, arc, state, unit, states, weight, variant)
                state, weight, arc, states = states, np.float32(0), arc + 1, states + 1
            arc = _add_pause(transcript, arc, state, position + 2, pronunciations.pauses[variant])
    transcript.graph.finals[len(words) + 1] = 0


@inlined
def _add_pause(transcript: Transcript, arc: int, source: int, target: int, probability: float) -> int:
    _add_arc(transcript, arc, source, SILENCE_UNIT, target, np.log(probability), NONE)
    _add_arc(transcript, arc + 1, source, NONE, target, np.log(1 - probability), NONE)
    return arc + 2


@inlined
def _add_arc(
    transcript: Transcript, arc: int, source: int, unit: int, target: int, weight: float, variant: int
) -> None:
    row = transcript.graph.arcs[arc]
    row[0], row[1], row[2], row[3] = source, unit, NONE if unit == NONE else arc, target
    transcript.graph.weights[arc], transcript.variants[arc] = weight, variant


def align(
    phones: PhoneGraph, tying: Tying, acoustics: FrameScores, beams: tuple[float, ...] = BEAMS
) -> Segments | None:
    """The best path, or None if none fits. Every arc with a unit must have an arc's index as its label."""
    graph = expand(phones, tying)
    for beam in beams:
        trellis = search(graph, tying, acoustics, beam)
        if trellis.score > -np.inf:
            path, backpointers = trellis.best_path(), trellis.backpointers
            arcs = graph.labels[backpointers.nodes[path]]
            bounds = np.zeros(len(path) + 1, np.int32)
            bounds[1:] = backpointers.ends[path]
            return Segments(arcs, phones.arcs[arcs, UNIT], bounds, np.append(0.0, backpointers.scores[path]))
    return None


def models_of(units: Ints, tying: Tying) -> Ints:
    """The model of each unit of a sequence that begins and ends in silence's context."""
    contexts = np.zeros(len(units) + 2, np.int32)
    contexts[1:-1] = tying.contexts[units // POSITIONS]
    return tying.table[units, contexts[:-2], contexts[2:]]


def speech_densities(segments: Segments, tying: Tying, acoustics: FrameScores) -> Ints:
    """Each frame's density on a path, or -1 in silence and garbage."""
    models, lengths = models_of(segments.units, tying), np.diff(segments.bounds)
    substates = substates_of(models, segments.bounds, tying, acoustics)
    densities = tying.densities[np.repeat(models, lengths), substates >> 1]
    densities[np.repeat(segments.units // POSITIONS <= GARBAGE, lengths)] = -1
    return densities


def substates_of(models: Ints, bounds: Ints, tying: Tying, acoustics: FrameScores) -> np.ndarray:
    """Each frame's substate, when model `i` has the frames `bounds[i]:bounds[i + 1]`."""
    if bounds[0] != 0 or bounds[-1] != len(acoustics.points) or np.diff(bounds).min() < STATES:
        raise ValueError("the bounds must cover the frames, with at least three for each phone")
    check_scores(tying, acoustics)
    substates = np.empty(bounds[-1], np.int8)
    history = np.full((1 + np.diff(bounds).max(), NARROW), -np.inf, np.float32)
    history[1, 0] = 0  # A phone's frames have the rows from 1 on, and its first frame is in substate 0.
    _substates(
        tying.densities[models], tying.phones[models], tying.arrivals, bounds, acoustics, history, substates
    )
    return substates


@bare_kernel
def _substates(
    densities: Ints,
    phones: Ints,
    arrivals: Floats,
    bounds: Ints,
    acoustics: FrameScores,
    history: Floats,
    substates: np.ndarray,
) -> None:
    for index in range(len(phones)):
        start, end, phone = bounds[index], bounds[index + 1], phones[index]
        for time in range(start, end):
            if time % BLOCK == 0:
                load_block(acoustics, time)
            for state in range(STATES):
                require(acoustics, densities[index, state])
            if time == start:
                continue
            loop, forward, skip = step(history, time - start, arrivals, phone)
            heard = emissions(acoustics, densities[index, 0], densities[index, 1], densities[index, 2], time)
            store(history, (1 + time - start) * NARROW, maximum(skip, maximum(forward, loop)) + heard)
        substate = SUBSTATES
        for time in range(end - 1, start - 1, -1):
            best, best_move = -np.inf, 0
            for move in range(min(MOVES, substate + 1)):
                arriving = history[1 + time - start, substate - move] + arrivals[phone, move, substate]
                if arriving > best:
                    best, best_move = arriving, move
            substate -= best_move
            substates[time] = min(substate, SUBSTATES - 1)
