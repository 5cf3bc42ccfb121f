"""Tiny calls that make the largest kernels compile. Run as a module, it makes those of the named kernels."""

import gc
import sys


def searching() -> None:
    import numpy as np

    from asr.acoustic.scores import matrix_scores
    from asr.acoustic.topology import MOVES, POSITIONS, STATES, SUBSTATES, Tying
    from asr.search.graph import SearchGraph
    from asr.search.viterbi import search

    # A start without arcs, and one phone.
    graph = SearchGraph(
        *(np.zeros(2, kind) for kind in ("i4", "i4", "i8", "f4", "f4", "i4", "i4", "f4", "i4"))
    )
    tying = Tying(
        contexts=np.zeros(1, np.int32),
        table=np.zeros((POSITIONS, 1, 1), np.int32),
        densities=np.zeros((1, STATES), np.int32),
        phones=np.zeros(1, np.int32),
        transitions=np.ones((1, SUBSTATES, MOVES), np.float32),
    )
    search(graph, tying, matrix_scores(np.zeros((1, 1))), 1.0)


def scoring() -> None:
    import numpy as np

    from asr.acoustic.scores import matrix_scores, score_matrix

    score_matrix(matrix_scores(np.zeros((1, 1))))


def tracking_pitch() -> None:
    import numpy as np

    from asr.features.pitch import HOP, track_pitch

    track_pitch(np.zeros(HOP, np.float32))


EXAMPLES = {
    "viterbi._search": searching,
    "scores._fill_matrix": scoring,
    "pitch._decimate": tracking_pitch,
    "pitch._find_candidates": tracking_pitch,
    "pitch._best_path": tracking_pitch,
}
"""For each kernel, the least work that calls it with the types that the commands give it."""


if __name__ == "__main__":
    gc.disable()
    for kernel in sys.argv[1:]:
        EXAMPLES[kernel]()
