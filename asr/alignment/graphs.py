"""A transcript's graphs, with ways round words that were not said and speech that was not written."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from asr.acoustic.topology import GARBAGE, INSIDE, ONLY, POSITIONS
from asr.alignment.script import Script
from asr.kernels.arrays import Doubles, Ints
from asr.search.alignment import SILENCE_UNIT, transcript_graph
from asr.search.graph import LABEL, NONE, SOURCE, TARGET, UNIT, PhoneGraph

GARBAGE_UNIT = GARBAGE * POSITIONS + ONLY
JUMP_UNIT = GARBAGE * POSITIONS + INSIDE
"""The same model under another name, which tells a path's jumps from its insertions."""

# Costs are in units of the model's mean log-likelihood ratio for one frame.
SKIP_WORD = 3.0
SKIP_PHONE = 0.6
INSERTION = 8.0
JUMP = 18.0

_BREAK = 3.0
_RESTART = 12.0
_RESUMPTION = 1.0
_LONGEST_SKIP = 2
# A skip takes no time, where a jump takes three frames a stride, but it adds many arcs.
_LONGEST_THOROUGH_SKIP = 8
_SHORT_TEXT_WORDS = 120
_STRIDES = (1, 4, 16, 64)


class Freedom(Enum):
    """How far a path may depart from the transcript."""

    NONE = auto()
    INSERTIONS = auto()
    """It holds every word, and may put other sound between them."""
    WORDS = auto()
    """It may skip a word or two at a time, put other sound between words, and stop early."""
    PASSAGES = auto()
    """It may also jump over any number of words, at one cost."""


@dataclass(frozen=True, eq=False)
class WordGraph:
    """A phone graph for some of a script's words, and what each arc belongs to."""

    phones: PhoneGraph
    positions: Ints
    """(arcs,): the word's place in the script, or NONE between words."""
    variants: Ints


def skip_costs(lengths: Ints) -> Doubles:
    """The cost of skipping each word, from its number of phones."""
    return SKIP_WORD + SKIP_PHONE * lengths


def word_graph(script: Script, span: range, freedom: Freedom, mean_ratio: float, open_end: bool) -> WordGraph:
    """The graph of the words in `span`. With `open_end`, the audio may stop before they do, at no cost."""
    count = len(span)
    graph, variants = transcript_graph(
        script.numbers[span.start : span.stop], script.vocabulary.pronunciations
    )
    # Arcs come word by word, and state `i + 1` lies before word `i`.
    sources = graph.arcs[:, SOURCE]
    positions = np.maximum.accumulate(np.where(sources <= count, sources, 0)) - 1 + span.start
    positions[variants == NONE] = NONE
    if script.alternatives.size:
        graph, originals = _with_alternatives(graph, variants, script)
        positions, variants = positions[originals], variants[originals]
    if freedom is not Freedom.NONE:
        costs = skip_costs(script.lengths[span.start : span.stop])
        graph = _with_detours(graph, costs, freedom, mean_ratio, open_end)
    between = np.full(len(graph.arcs) - len(variants), NONE, np.int32)
    return WordGraph(graph, np.append(positions, between), np.append(variants, between))


def restart_graph(
    script: Script, span: range, vowels: np.ndarray, mean_ratio: float, open_end: bool
) -> WordGraph:
    """As `word_graph`, but a path may break off and, after any sound, end or start again at any word.

    It may break off between words, or in a word before its last vowel. With all its vowels a word is whole.
    `vowels` says whether each of the model's phones is one.
    """
    words = word_graph(script, span, Freedom.NONE, mean_ratio, open_end)
    graph, entries = words.phones, range(1, len(span) + 1)
    breaks = dict.fromkeys([*entries, entries.stop], _BREAK)
    # A break in a word is free, or the path would rather squeeze in the phones that were not said.
    breaks |= dict.fromkeys(_before_last_vowels(words, vowels).tolist(), 0.0)
    # All restarts pass through one state, by arcs that take time, so the graph's size stays linear.
    waiting = len(graph.finals)
    silence, garbage = len(graph.arcs), len(graph.arcs) + 1
    added = [
        ((waiting, SILENCE_UNIT, silence, waiting), 0.0),
        ((waiting, GARBAGE_UNIT, garbage, waiting), _RESUMPTION),
        *(((state, SILENCE_UNIT, silence, waiting), cost) for state, cost in breaks.items()),
        *(((state, GARBAGE_UNIT, garbage, waiting), cost) for state, cost in breaks.items()),
        *(((waiting, NONE, NONE, state), _RESTART) for state in entries),
    ]
    arcs, costs = zip(*added, strict=True)
    finals = np.append(graph.finals, np.float32(0))
    if open_end:
        finals[1:] = 0
    phones = PhoneGraph(
        np.concatenate([graph.arcs, np.array(arcs, np.int32)]),
        np.concatenate([graph.weights, -mean_ratio * np.array(costs)], dtype=np.float32),
        finals,
    )
    between = np.full(len(added), NONE, np.int32)
    return WordGraph(phones, np.append(words.positions, between), np.append(words.variants, between))


def _before_last_vowels(words: WordGraph, vowels: np.ndarray) -> Ints:
    """The states inside words that still have a vowel ahead of them."""
    sources, units, _, targets = words.phones.arcs[words.positions != NONE].T
    ahead = np.zeros(len(words.phones.finals), np.bool_)
    ahead[sources[vowels[units // POSITIONS]]] = True
    # The states of a pronunciation are numbered in order.
    for target, source in sorted(zip(targets.tolist(), sources.tolist(), strict=True), reverse=True):
        ahead[source] |= ahead[target]
    return np.unique(targets[ahead[targets]])


def _with_alternatives(graph: PhoneGraph, variants: Ints, script: Script) -> tuple[PhoneGraph, np.ndarray]:
    """The graph with a parallel arc for each alternative phone, and the original of each of its arcs."""
    numbers = np.arange(len(variants))
    last_pause = np.maximum.accumulate(np.where(variants == NONE, numbers, 0))
    phones = np.flatnonzero(variants != NONE)
    slots = script.vocabulary.pronunciations.starts[variants[phones]] + (phones - last_pause[phones] - 1)
    rows, choices = np.nonzero(script.alternatives[slots] != NONE)
    originals = np.append(numbers, phones[rows])
    arcs = graph.arcs[originals]
    arcs[len(numbers) :, UNIT] = script.alternatives[slots[rows], choices]
    arcs[len(numbers) :, LABEL] = np.arange(len(numbers), len(arcs))
    return PhoneGraph(arcs, graph.weights[originals], graph.finals), originals


def _with_detours(
    graph: PhoneGraph, costs: Doubles, freedom: Freedom, mean_ratio: float, open_end: bool
) -> PhoneGraph:
    """Each word now leads to a junction, from which the next word is one choice among several."""
    places = len(costs) + 1
    entries = np.arange(places) + 1
    junctions, after_insertion, in_jump = len(graph.finals) + np.arange(3 * places).reshape(3, places)
    arcs = graph.arcs.copy()
    arriving = arcs[:, TARGET] <= places
    arcs[arriving, TARGET] = junctions[arcs[arriving, TARGET] - 1]
    rows, weights = [arcs], [graph.weights]

    def add(sources: np.ndarray, unit: int, targets: np.ndarray, cost: float | Doubles) -> None:
        new = np.empty((len(sources), 4), np.int32)
        # All added arcs of a unit share the label of the first, so that they also share search nodes.
        label = NONE if unit == NONE else labels.setdefault(unit, sum(map(len, rows)))
        new[:, 0], new[:, 1], new[:, 2], new[:, 3] = sources, unit, label, targets
        rows.append(new)
        weights.append(np.full(len(sources), -mean_ratio * cost, np.float32))

    labels: dict[int, int] = {}
    passed = np.append(0, np.cumsum(costs))
    is_thorough = freedom is Freedom.PASSAGES and places <= _SHORT_TEXT_WORDS
    longest = 0 if freedom is Freedom.INSERTIONS else _LONGEST_THOROUGH_SKIP if is_thorough else _LONGEST_SKIP
    for skipped in range(min(longest + 1, places)):
        kept = places - skipped
        add(junctions[:kept], NONE, entries[skipped:], np.minimum(passed[skipped:] - passed[:kept], JUMP))
    add(junctions, GARBAGE_UNIT, after_insertion, INSERTION)
    # An insertion goes on across pauses at little cost, or wrong words would be the cheaper way to wait.
    add(after_insertion, SILENCE_UNIT, after_insertion, 0.0)
    add(after_insertion, GARBAGE_UNIT, after_insertion, _RESUMPTION)
    add(after_insertion, NONE, junctions, 0.0)
    if freedom is Freedom.PASSAGES:
        add(junctions[:-1], JUMP_UNIT, in_jump[1:], JUMP)
        for stride in _STRIDES:
            add(in_jump[:-stride], JUMP_UNIT, in_jump[stride:], 0.1)
        add(in_jump, NONE, after_insertion, 0.0)

    finals = np.append(graph.finals, np.full(3 * places, -np.inf, np.float32))
    remaining = passed[-1] - passed
    if freedom is Freedom.PASSAGES:
        remaining = np.minimum(remaining, JUMP)
    elif freedom is Freedom.INSERTIONS:
        remaining[:-1] = np.inf
    finals[junctions] = 0 if open_end else -mean_ratio * remaining
    if open_end:
        finals[1 : len(graph.finals)] = 0
    return PhoneGraph(np.concatenate(rows), np.concatenate(weights), finals)
