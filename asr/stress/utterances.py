"""From a recording and its text to each word's syllables and cues, with no stress assumed."""

from dataclasses import dataclass, fields

from asr.alignment import Alignment, Speech, SpokenWord, Word, locate_turns, map_alignments
from asr.alignment.corpus import Finish
from asr.corpus import Corpus, Failure
from asr.features.prosody import Prosody
from asr.parallel import Jobs, Progress
from asr.stress.criteria import is_polysyllable, readings
from asr.stress.detector.cues import Cues, TimedWord, measure_cues
from asr.stress.expectation import as_taught, expected_patterns, spelling_of
from asr.stress.results import GUESSED, MONOSYLLABLE, NO_STRESS, NOT_A_WORD, NOT_HEARD
from asr.stress.tracks import track_speech
from asr.stress.variants import StressNeutralAligner, agrees_with_stem
from lexicon import Lexicon, split_stress


@dataclass(frozen=True)
class MeasuredWord(SpokenWord):
    """One spoken word: most written words are one, but "1984" and "iron-grey" are several."""

    index: int
    """Of its written word in the transcript."""
    spelling: str
    expected: tuple[str, ...]
    reason: str | None
    """Why it cannot be scored."""
    row: int | None
    """Its place among the words of the cues, if it has a vowel and was found."""

    @property
    def is_comparable(self) -> bool:
        """Whether there is a sound and a pattern to compare, even if the word is too unclear to score."""
        count = len(self.syllables)
        return (
            self.row is not None
            and count > 1
            and is_polysyllable(self.expected)
            and self.reason != GUESSED
            and bool(readings(self.expected, count))
        )


@dataclass(frozen=True, eq=False)
class MeasuredUtterance:
    """One utterance, measured. The tracks count from `alignment.start`; all other times from the file's."""

    alignment: Alignment
    words: tuple[MeasuredWord, ...]
    prosody: Prosody
    timed: tuple[TimedWord, ...]
    """The words of the cues."""
    cues: Cues | None


def measure_utterance(alignment: Alignment, speech: Speech, lexicon: Lexicon) -> MeasuredUtterance:
    """Measure the words of a `StressNeutralAligner`'s alignment."""
    prosody = track_speech(speech)
    words = []
    timed: list[TimedWord] = []
    for index, word in enumerate(alignment.words):
        for part in (as_taught(each, word.token, lexicon.language) for each in word.parts):
            row = None
            if part.syllables and part.syllables[0].vowel and not alignment.mismatch:
                row = len(timed)
                timed.append(_timed(part, alignment.start))
            words.append(_measured_word(index, word, part, row, lexicon))
    cues = measure_cues(prosody, timed, lexicon.language, alignment.embeddings) if timed else None
    return MeasuredUtterance(alignment, tuple(words), prosody, tuple(timed), cues)


def map_corpus[Result](
    corpus: Corpus, aligner: StressNeutralAligner, finish: Finish[Result], jobs: Jobs, progress: Progress
) -> tuple[list[Result], list[Failure]]:
    """The results of `map_alignments`, and all that failed. `finish` must survive pickling."""
    corpus = locate_turns(corpus, aligner, jobs=jobs, progress=progress)
    aligned = map_alignments(corpus.utterances, aligner, finish, jobs=jobs, progress=progress)
    results = [*corpus.failures, *(result for _, result in aligned)]
    failures = [result for result in results if isinstance(result, Failure)]
    return [result for result in results if not isinstance(result, Failure)], failures


def _timed(part: SpokenWord, origin: float) -> TimedWord:
    phones = part.phones
    bounds = (*(phone.start - origin for phone in phones), part.end - origin)
    return TimedWord(tuple(split_stress(phone.phone)[0] for phone in phones), bounds)


def _measured_word(
    index: int, word: Word, part: SpokenWord, row: int | None, lexicon: Lexicon
) -> MeasuredWord:
    expected = expected_patterns(word.token, part.word, part.pronunciations, lexicon.language)
    is_unmarked_guess = part.guessed and not word.token.pattern
    reason = None
    if not part.heard:
        reason = NOT_HEARD
    elif not expected:
        reason = NO_STRESS if part.pronunciations else NOT_A_WORD
    elif len(part.syllables) < 2 or not is_polysyllable(expected):
        reason = MONOSYLLABLE
    elif is_unmarked_guess and not agrees_with_stem(part.word, part.pronunciations[0], lexicon):
        reason = GUESSED
    elif not readings(expected, len(part.syllables)):
        reason = NO_STRESS
    spelling = spelling_of(word.token, part.word, lexicon.language)
    aligned = {field.name: getattr(part, field.name) for field in fields(part)}
    return MeasuredWord(**aligned, index=index, spelling=spelling, expected=expected, reason=reason, row=row)
