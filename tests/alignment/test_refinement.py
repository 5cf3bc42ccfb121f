from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import softmax

from asr.acoustic import load_model, save_model
from asr.acoustic.model import Refinement
from asr.acoustic.scores import matrix_scores
from asr.acoustic.topology import GARBAGE, SILENCE
from asr.alignment import Aligner
from asr.alignment.refinement import (
    LEAST_CHANGE,
    LEAST_POSTERIOR,
    PAUSE_REACH_FRAMES,
    REACH_FRAMES,
    Refiner,
    shifted_bounds,
)
from lexicon import InputError


def scores_of(posteriors):
    return matrix_scores(np.zeros((len(posteriors), 1)))._replace(posteriors=posteriors.astype(np.float32))


def ints(values):
    return np.array(values, np.int32)


def test_a_boundary_moves_to_its_expected_place(aligner):
    model, random = (
        replace(aligner.model, refinement=Refinement(0.3, change_power=2)),
        np.random.default_rng(0),
    )
    bounds = ints([0, *np.cumsum(random.integers(3, 26, 40))])
    phones = ints(random.integers(GARBAGE + 1, len(model.phones), 40))
    phones[::5] = SILENCE
    change = random.uniform(0, 5, bounds[-1]).astype(np.float32)
    posteriors = random.dirichlet(np.full(len(model.phones), 0.2), bounds[-1])
    logs, expected = np.log(posteriors + LEAST_POSTERIOR), []
    for start, bound, end, left, right in zip(
        bounds, bounds[1:], bounds[2:], phones, phones[1:], strict=False
    ):
        reach = PAUSE_REACH_FRAMES if SILENCE in (left, right) else REACH_FRAMES
        near = np.arange(bound - reach, bound + reach + 1)
        places = near[(near >= (start + bound) / 2) & (near <= (bound + end) / 2)]
        fits = [logs[start:place, left].sum() + logs[place:end, right].sum() for place in places]
        expected.append(
            softmax(0.3 * np.array(fits) + 2 * np.log(change[places] + LEAST_CHANGE)) @ places - bound
        )
    found = Refiner(model).end_shifts(scores_of(posteriors)._replace(change=change), phones, bounds)
    assert found == pytest.approx([*expected, 0], abs=1e-4)


def test_mixtures_and_head_have_their_own_shifts_and_garbage_has_none(aligner):
    refinement = Refinement(mixtures={"S": (0.01, 0.02), "SIL": (0.003, -0.004)}, head={"S": (-0.01, 0)})
    model = replace(aligner.model, refinement=refinement)
    phones = ints([model.phones.index(name) for name in ("SIL", "S", "SIL", "SPN", "S")])
    scores, bounds = scores_of(np.full((50, len(model.phones)), 0.02)), ints(range(0, 51, 10))
    assert Refiner(model).end_shifts(scores, phones, bounds) == pytest.approx([0.6, 2.3, 0, 0, 0])
    encoded = scores._replace(embeddings=np.zeros((25, 4), np.float32))
    assert Refiner(model).end_shifts(encoded, phones, bounds) == pytest.approx([-1, 0, 0, 0, 0])


def test_no_shift_squeezes_an_entry_out():
    random = np.random.default_rng(0)
    for count in range(1, 60):
        lengths = random.integers(1, 8, count)
        bounds = ints([0, *np.cumsum(lengths)])
        found = shifted_bounds(bounds, random.normal(0, 6, count))
        assert (found[0], found[-1]) == (0, bounds[-1])
        assert (np.diff(found) >= np.minimum(lengths, 2) - 1e-9).all()
        assert shifted_bounds(bounds, np.zeros(count)).tolist() == bounds.tolist()
    assert shifted_bounds(ints([0, 10, 20, 30]), np.array([1.23, -0.5, 9])).tolist() == [0, 11.2, 19.5, 30]


@pytest.mark.parametrize("is_long", [False, True])
def test_refined_phones_lie_between_frames_and_stay_joined(aligner, synthetic, is_long):
    chosen = synthetic[:1]
    while is_long and sum(len(one.samples) for one in chosen) < 50 * 16000:
        chosen.append(synthetic[len(chosen) % len(synthetic)])
    samples, text = np.concatenate([one.samples for one in chosen]), " ".join(one.text for one in chosen)
    plain, refined = (
        Aligner(replace(aligner.model, refinement=refinement)).align(samples, text, rate=16000)
        for refinement in (None, Refinement())
    )
    before, after = (
        np.array([(phone.start, phone.end) for word in alignment.words for phone in word.phones])
        for alignment in (plain, refined)
    )
    assert before == pytest.approx(before.round(2))
    assert np.mean(np.abs(after - after.round(2)) > 1e-6) > 0.5
    assert np.abs(after - before).max() <= (PAUSE_REACH_FRAMES + 1) / 100
    assert all(start < end for start, end in after)
    assert [a[1] == b[0] for a, b in pairwise(after)] == [a[1] == b[0] for a, b in pairwise(before)]


def test_the_model_file_keeps_a_refinement_and_refuses_a_senseless_one(aligner, tmp_path):
    model, path = replace(aligner.model, head=None), tmp_path / "m"
    refinement = Refinement(0.2, {"S": [0.01, -0.02]}, {"SIL": [0, 0.005]})
    save_model(replace(model, refinement=refinement), path)
    assert load_model(path).refinement == refinement
    for wrong in (
        Refinement(50),
        Refinement(change_power=-1),
        Refinement(head={"S": [0.01]}),
        Refinement(mixtures={"S": [0, 3]}),
    ):
        with pytest.raises(InputError, match="boundar"):
            save_model(replace(model, refinement=wrong), path)
