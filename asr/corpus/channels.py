"""Finds the speakers who have a channel of their own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asr.corpus.audio.reading import MAX_AUDIO_SECONDS, audio_info, channel_powers
from asr.corpus.records import Utterance

LEAD_DB = 3.0
"""A channel is a speaker's if it is this much louder in their turns than in any other speaker's."""

_STEP_SECONDS = 0.1
_FEWEST_STEPS = 5
_MOST_SPEAKERS = 64


def may_have_channels(utterances: Sequence[Utterance]) -> bool:
    """Whether one recording's utterances have several named speakers, and no channels yet."""
    return 1 < len(_speakers(utterances)) <= _MOST_SPEAKERS and all(one.channel is None for one in utterances)


def with_own_channels(utterances: Sequence[Utterance]) -> list[Utterance]:
    """One recording's utterances, each with its speaker's channel if at least two speakers have one.

    A channel is compared only with itself, so neither the order of the channels nor their gains matter.
    """
    if not may_have_channels(utterances) or audio_info(utterances[0].audio).channels == 1:
        return list(utterances)
    channels = _own_channels(_levels(utterances))
    if len(channels) < 2:
        return list(utterances)
    return [replace(one, channel=channels.get(one.speaker)) for one in utterances]


def _levels(utterances: Sequence[Utterance]) -> dict[str, np.ndarray]:
    """(channels,) dB while each speaker talks alone, for those who do so for long enough."""
    powers = channel_powers(utterances[0].audio, _STEP_SECONDS)
    talking = {speaker: np.zeros(len(powers), bool) for speaker in _speakers(utterances)}
    for one in utterances:
        if one.speaker in talking:
            span = np.array([one.start, np.inf if one.end is None else one.end]).clip(0, MAX_AUDIO_SECONDS)
            talking[one.speaker][slice(*np.round(span / _STEP_SECONDS).astype(int))] = True
    alone = np.sum(list(talking.values()), axis=0) == 1
    return {
        speaker: 10 * np.log10(powers[steps & alone].mean(axis=0) + 1e-12)
        for speaker, steps in talking.items()
        if np.count_nonzero(steps & alone) >= _FEWEST_STEPS
    }


def _own_channels(levels: dict[str, np.ndarray]) -> dict[str, int]:
    channels = {}
    for speaker, own in levels.items():
        if others := [level for other, level in levels.items() if other != speaker]:
            leads = own - np.max(others, axis=0)
            if leads.max() >= LEAD_DB:
                channels[speaker] = int(leads.argmax())
    return channels


def _speakers(utterances: Sequence[Utterance]) -> list[str]:
    return sorted({one.speaker for one in utterances if one.speaker != one.id})
