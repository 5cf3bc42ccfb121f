"""The nodes inside the beam, and the steps that take them from one frame to the next.

An active node keeps its six substates in the lanes of one vector, so a frame costs it no branch. Whether a
path survives is as good as random to a branch predictor, so the loops here first list the indices that pass
a test, by writing every index and counting only those, and then work through that list.
"""

from typing import Any, NamedTuple

import numpy as np

from asr.acoustic.scores import FrameScores, require, score
from asr.acoustic.topology import MOVES, SUBSTATES
from asr.kernels.arrays import Floats, Ints
from asr.kernels.jit import inlined
from asr.kernels.lanes import (
    NARROW,
    WIDE,
    any_above,
    counting,
    lane,
    largest,
    leading_true,
    load_first,
    load_narrow,
    maximum,
    minimum,
    pairs,
    prefetch,
    store,
    where,
    wide,
)
from asr.search.graph import NONE, SearchGraph

IMPOSSIBLE = np.float32(-np.inf)

NODE, PHONE, DENSITIES = 0, 1, 2
"""The columns of `Active.details`."""

_OUT = SUBSTATES
_BATCH = 512
_HISTOGRAM_BINS = 128
_HISTOGRAM_SAMPLE = 256


class Active(NamedTuple):
    """The nodes inside the beam, in slots from 1 on. Slot 0 holds no path, and stands for any other node."""

    scores: Floats
    """(slots, 8), relative to the previous frame's best, so that long recordings lose no precision."""
    links: Ints
    """(slots, 8): each substate's last backpointer."""
    details: Ints
    """(slots, 8): the node, its phone and its three densities, in a row that moves as one vector."""
    slots: Ints
    """(nodes,): each node's slot. For a node without a model: one more than its place in `Exits`, or 0."""
    chosen: Ints
    """Scratch space for a list of indices."""


class Exits(NamedTuple):
    """The paths that leave a node between two frames."""

    nodes: Ints
    scores: Floats
    links: Ints
    first_arcs: Ints
    end_arcs: Ints


class Moves(NamedTuple):
    """A batch of paths that have each taken one arc."""

    arcs: Ints
    scores: Floats
    links: Ints
    nodes: Ints
    densities: Ints
    rivals: Floats
    """The score that the node's first substate has already."""


def empty_beam(nodes: int) -> tuple[Active, Exits, Moves]:
    """Room for a search of a graph with so many nodes."""
    active = Active(
        np.empty((nodes, NARROW), np.float32), np.empty((nodes, NARROW), np.int32),
        np.empty((nodes, NARROW), np.int32), np.zeros(nodes, np.int32),
        np.empty(nodes + _BATCH + WIDE, np.int32),
    )  # fmt: skip
    active.scores[0] = IMPOSSIBLE
    exits = Exits(*(np.empty(nodes, kind) for kind in ("i4", "f4", "i4", "i4", "i4")))
    moves = Moves(*(np.empty(_BATCH + WIDE, kind) for kind in ("i4", "f4", "i4", "i4", "i4", "f4")))
    return active, exits, moves


@inlined
def step(scores: Floats, row: int, arrivals: Floats, phone: int) -> tuple[Any, Any, Any]:
    """Narrow vectors: the score of arriving in each substate by a loop, a step and a skip.

    It also reads the end of the row before, which must hold no NaN.
    """
    here, moves = row * NARROW, phone * MOVES * NARROW
    return (
        load_narrow(scores, here) + load_narrow(arrivals, moves),
        load_narrow(scores, here - 1) + load_narrow(arrivals, moves + NARROW),
        load_narrow(scores, here - 2) + load_narrow(arrivals, moves + 2 * NARROW),
    )


@inlined
def emissions(acoustics: FrameScores, first: int, second: int, third: int, time: int) -> Any:
    """A narrow vector with each substate's score for this frame, from the densities of the three states."""
    return pairs(
        score(acoustics, first, time),
        score(acoustics, second, time),
        score(acoustics, third, time),
        IMPOSSIBLE,
    )


@inlined
def drop(active: Active, count: int, threshold: np.float32) -> int:
    """Give the slots of the nodes outside the beam to the last nodes. Returns the number of slots left."""
    dropped = 0
    for slot in range(1, count):
        active.chosen[np.uint64(dropped)] = slot
        dropped += not any_above(load_narrow(active.scores, slot * NARROW), threshold)
    while dropped:
        count, dropped = count - 1, dropped - 1
        free = np.uint32(active.chosen[np.uint64(dropped)])
        active.slots[np.uint32(active.details[np.uint64(count), NODE])] = free
        active.slots[np.uint32(active.details[free, NODE])] = 0
        store(active.scores, free * NARROW, load_narrow(active.scores, count * NARROW))
        store(active.links, free * NARROW, load_narrow(active.links, count * NARROW))
        store(active.details, free * NARROW, load_narrow(active.details, count * NARROW))
    return count


@inlined
def advance(
    active: Active,
    count: int,
    arrivals: Floats,
    acoustics: FrameScores,
    time: int,
    threshold: np.float32,
    previous_best: np.float32,
    exits: Exits,
) -> tuple[int, np.float32]:
    """Move the nodes on by one frame. Returns the number of paths that leave them, and the best score."""
    leaving, best = 0, pairs(IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE)
    rebase = pairs(previous_best, previous_best, previous_best, 0.0)
    # Backwards, because a load that overlaps a recent store has to wait for it.
    for slot in range(count - 1, 0, -1):
        details, here, place = active.details[np.uint64(slot)], slot * NARROW, np.uint64(leaving)
        loop, forward, skip = step(active.scores, slot, arrivals, details[PHONE])
        links = where(forward > loop, load_narrow(active.links, here - 1), load_narrow(active.links, here))
        scores = maximum(forward, loop)
        links = where(skip > scores, load_narrow(active.links, here - 2), links)
        scores = maximum(skip, scores)
        exits.nodes[place], exits.links[place] = details[NODE], lane(links, _OUT)
        exits.scores[place] = lane(scores, _OUT) - previous_best
        leaving += lane(scores, _OUT) > threshold
        heard = emissions(acoustics, details[DENSITIES], details[DENSITIES + 1], details[DENSITIES + 2], time)
        scores = scores + (heard - rebase)
        store(active.scores, here, scores)
        store(active.links, here, links)
        best = maximum(scores, best)
    return leaving, largest(best)


@inlined
def enter(
    graph: SearchGraph,
    acoustics: FrameScores,
    time: int,
    beam: np.float32,
    threshold: np.float32,
    best: np.float32,
    active: Active,
    count: int,
    exits: Exits,
    leaving: int,
    moves: Moves,
) -> tuple[int, np.float32]:
    """Take the leaving paths into the first substate of the nodes after them. New slots get only a node."""
    index, real_exits = 0, leaving
    while index < leaving:
        # The hub's copies queue behind all real exits, so each is passed on once, at its best.
        end = real_exits if index < real_exits else leaving
        index, found = _take_arcs(graph, exits, index, end, threshold, moves)
        # In loops this short, many cache misses overlap.
        for move in range(found):
            arc = np.uint32(moves.arcs[move])
            moves.nodes[move], moves.densities[move] = graph.targets[arc], graph.entries[arc]
        for move in range(found):
            moves.rivals[move] = active.scores[np.uint32(active.slots[np.uint32(moves.nodes[move])]), 0]
        chosen = 0
        for move in range(found):
            density, arriving = moves.densities[move], moves.scores[move]
            if density == NONE:
                hub = np.uint32(moves.nodes[move])
                if not active.slots[hub]:
                    last = np.uint64(leaving)
                    exits.nodes[last], exits.scores[last] = hub, IMPOSSIBLE
                    exits.first_arcs[last], exits.end_arcs[last] = graph.offsets[hub], graph.offsets[hub + 1]
                    leaving += 1
                    active.slots[hub] = leaving
                place = np.uint64(active.slots[hub] - 1)
                if arriving > exits.scores[place]:
                    exits.scores[place], exits.links[place] = arriving, moves.links[move]
                continue
            require(acoustics, density)
            arriving += score(acoustics, density, time)
            moves.scores[move], active.chosen[np.uint64(chosen)] = arriving, move
            chosen += arriving > maximum(moves.rivals[move], best - beam)
            best = maximum(arriving, best)
        count = _arrive(active, count, moves, chosen)
    for index in range(real_exits, leaving):
        active.slots[exits.nodes[index]] = 0
    return count, best


@inlined
def _take_arcs(
    graph: SearchGraph, exits: Exits, index: int, end: int, threshold: np.float32, moves: Moves
) -> tuple[int, int]:
    """Fill a batch with moves inside the beam. Returns the next exit that has arcs left, and their number."""
    found = 0
    while index < end and found < _BATCH:
        here = np.uint64(index)
        first, left = exits.first_arcs[here], exits.end_arcs[here] - exits.first_arcs[here]
        prefetch(graph.entries, first)
        prefetch(graph.targets, first)
        scores = wide(exits.scores[here]) + load_first(graph.weights, first, left)
        store(moves.arcs, found, counting(first, 1))
        store(moves.scores, found, scores)
        store(moves.links, found, counting(exits.links[here], 0))
        inside = minimum(leading_true(scores > wide(threshold)), left)  # A node's arcs come best first.
        found += inside
        if inside == WIDE:
            exits.first_arcs[here] += WIDE
        else:
            index += 1
    return index, found


@inlined
def _arrive(active: Active, count: int, moves: Moves, chosen: int) -> int:
    for number in range(chosen):
        move = np.uint32(active.chosen[number])
        node = np.uint32(moves.nodes[move])
        slot = np.uint32(active.slots[node])
        if not slot:
            slot = np.uint32(count)
            store(active.scores, count * NARROW, load_narrow(active.scores, 0))
            active.slots[node], active.details[slot, NODE] = count, node
            count += 1
        if moves.scores[move] > active.scores[slot, 0]:
            active.scores[slot, 0], active.links[slot, 0] = moves.scores[move], moves.links[move]
    return count


@inlined
def narrowed(active: Active, count: int, best: np.float32, beam: np.float32, max_active: int) -> np.float32:
    """The beam that holds about `max_active` nodes, judged from a sample of them."""
    histogram, width = active.chosen, beam / np.float32(_HISTOGRAM_BINS)
    for index in range(_HISTOGRAM_BINS):
        histogram[index] = 0
    stride = 1 + count // _HISTOGRAM_SAMPLE
    for slot in range(1, count, stride):
        behind = best - largest(load_narrow(active.scores, slot * NARROW))
        histogram[np.uint32(minimum(behind / width, _HISTOGRAM_BINS - 1))] += stride
    ahead = 0
    for index in range(_HISTOGRAM_BINS):
        ahead += histogram[index]
        if ahead >= max_active:
            return width * np.float32(index + 1)
    return beam
