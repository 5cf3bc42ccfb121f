"""The one Viterbi beam search under both decoding and alignment."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from asr.acoustic.scores import BLOCK, FrameScores, density_count, load_block, require
from asr.acoustic.topology import STATES, SUBSTATES, Tying
from asr.kernels.arrays import Doubles, Floats, Ints
from asr.kernels.jit import bare_kernel, brief_kernel, inlined
from asr.kernels.lanes import NARROW, any_above, load_narrow, minimum, prefetch
from asr.search.beam import (
    DENSITIES,
    IMPOSSIBLE,
    NODE,
    PHONE,
    Active,
    Exits,
    Moves,
    advance,
    drop,
    empty_beam,
    enter,
    narrowed,
)
from asr.search.graph import NONE, SearchGraph

_NO_ROOM = -2


class Backpointers(NamedTuple):
    """Each time that a path left a labelled node, in order of time."""

    nodes: Ints
    ends: Ints
    """The frame after the node's last."""
    scores: Doubles
    """The path's score up to there."""
    previous: Ints
    """The backpointer before it on that path, or NONE."""


@dataclass(frozen=True, eq=False)
class Trellis:
    """What a search leaves behind."""

    backpointers: Backpointers
    last: int
    """The last backpointer of the best path, or NONE."""
    score: float
    """That path's score with the weight of ending, or minus infinity if no path reached an end."""

    def best_path(self) -> Ints:
        """The best path's backpointers, in order."""
        path = np.empty(self.backpointers.ends[self.last] if self.last != NONE else 0, np.int32)
        return path[_trace(self.backpointers.previous, self.last, path) :]


def check_scores(tying: Tying, acoustics: FrameScores) -> None:
    """The kernels check no bounds, so every density of the tying must have a score."""
    if density_count(acoustics) < tying.density_count:
        raise ValueError(
            f"the model has {tying.density_count} densities, and only {density_count(acoustics)} are scored"
        )


def search(
    graph: SearchGraph, tying: Tying, acoustics: FrameScores, beam: float, max_active: int = 2**30
) -> Trellis:
    """The best path through `graph` for the scored frames.

    A path is dropped when it is `beam` nats behind the best, or about `max_active` nodes are ahead of it.
    If none reaches an end, the result holds the best unfinished path.
    """
    if not beam > 0:
        raise ValueError("the beam must be positive")
    check_scores(tying, acoustics)
    nodes = len(graph.models)
    room = 1024 + len(acoustics.points) * min(nodes, 256)
    while True:
        backpointers = Backpointers(
            np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room), np.empty(room, np.int32)
        )
        count, last, total = _search(
            graph, tying.densities, tying.phones, tying.arrivals, acoustics,
            np.float32(min(beam, 1e30)), max_active, *empty_beam(nodes), backpointers,
        )  # fmt: skip
        if count != _NO_ROOM:
            return Trellis(Backpointers._make(column[:count] for column in backpointers), last, total)
        room *= 4


@bare_kernel
def _search(
    graph: SearchGraph,
    densities: Ints,
    phones: Ints,
    arrivals: Floats,
    acoustics: FrameScores,
    beam: np.float32,
    max_active: int,
    active: Active,
    exits: Exits,
    moves: Moves,
    backpointers: Backpointers,
) -> tuple[int, int, float]:
    frames = len(acoustics.points)
    # The slots before `scored` have their densities' scores for the current block.
    count, scored, recorded = 1, 1, 0
    offset, best, threshold, width = 0.0, np.float32(0), -beam, beam
    for time in range(frames + 1):
        offset += np.float64(best)
        # Any path that can end counts, however far behind it is.
        cut = threshold if time < frames else IMPOSSIBLE
        threshold = cut - best
        if time % BLOCK == 0 and time < frames:
            load_block(acoustics, time)
            scored = 1
        for slot in range(scored, count):
            if any_above(load_narrow(active.scores, slot * NARROW), cut):
                for state in range(STATES):
                    require(acoustics, active.details[slot, DENSITIES + state])
        scored = drop(active, count, cut)
        leaving, best = advance(active, scored, arrivals, acoustics, time, cut, best, exits)
        if time == 0:
            exits.nodes[0], exits.scores[0], exits.links[0], leaving = 0, 0, NONE, 1
        if recorded + leaving > len(backpointers.nodes):
            return _NO_ROOM, NONE, 0.0
        recorded = _leave(graph, exits, leaving, active.chosen, time, offset, backpointers, recorded)
        if time == frames:
            last, total = _finish(graph, active, scored, exits, leaving)
            return recorded, last, offset + total
        count, best = enter(
            graph, acoustics, time, width, threshold, best, active, scored, exits, leaving, moves
        )
        if best == IMPOSSIBLE:
            break
        for slot in range(scored, count):
            details = active.details[np.uint64(slot)]
            model = np.uint32(graph.models[np.uint32(details[NODE])])
            details[PHONE] = phones[model]
            for state in range(STATES):
                details[DENSITIES + state] = densities[model, state]
        # A narrowed beam widens slowly, so that few nodes are entered only to be dropped a frame later.
        width = minimum(beam, width + beam / np.float32(32))
        if count - 1 > max_active:
            width = narrowed(active, count, best, beam, max_active)
        threshold = best - width
    return recorded, NONE, -np.inf


@inlined
def _leave(
    graph: SearchGraph,
    exits: Exits,
    leaving: int,
    chosen: Ints,
    time: int,
    offset: float,
    backpointers: Backpointers,
    recorded: int,
) -> int:
    """Look up each exit's arcs, and record those that leave a labelled node. Returns the new `recorded`."""
    labelled = 0
    for index in range(leaving):
        node = np.uint32(exits.nodes[index])
        exits.first_arcs[index], exits.end_arcs[index] = graph.offsets[node], graph.offsets[node + 1]
        # A large graph lies outside the cache, and waiting for its arcs would take a third of the time.
        prefetch(graph.weights, exits.first_arcs[index])
        chosen[np.uint64(labelled)] = index
        labelled += graph.labels[node] != NONE
    for number in range(labelled):
        place, new = np.uint32(chosen[number]), np.uint64(recorded + number)
        node = np.uint32(exits.nodes[place])
        backpointers.nodes[new], backpointers.ends[new] = node, time
        backpointers.scores[new] = offset + exits.scores[place] - graph.advances[node]
        backpointers.previous[new], exits.links[place] = exits.links[place], new
    return recorded + labelled


@inlined
def _finish(graph: SearchGraph, active: Active, count: int, exits: Exits, leaving: int) -> tuple[int, float]:
    """The last backpointer and score of the best path that ends; failing that, of the best that does not."""
    last, total = NONE, -np.inf
    for index in range(leaving):
        node = exits.nodes[index]
        ending = exits.scores[index] - graph.advances[node] + graph.finals[node]
        if ending > total:
            last, total = exits.links[index], ending
    if total == -np.inf:
        best = IMPOSSIBLE
        for slot in range(1, count):
            for substate in range(SUBSTATES):
                if active.scores[slot, substate] > best:
                    last, best = active.links[slot, substate], active.scores[slot, substate]
    return last, total


@brief_kernel
def _trace(previous: Ints, backpointer: int, path: Ints) -> int:
    first = len(path)
    while backpointer != NONE:
        first -= 1
        path[first], backpointer = backpointer, previous[backpointer]
    return first
