"""The figures in docs/assessment-results.md, but for those on repeats.

    python -m benchmarks.stress.measure_detectors CORPORA SCORES.tsv [PART...]

`corpora.py` describes the arguments. Rates are percentages of the polysyllables whose stress is known.
"""

import argparse
import random
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.stats import spearmanr

from asr import Assessor
from asr.analysis.intervals import bootstrap, bootstrap_ratio
from asr.corpus import Utterance, read_audio, read_corpus
from asr.export.evaluation_report import format_estimate
from asr.stress.criteria import CRITERIA, DEFAULT_CRITERION, is_polysyllable
from asr.stress.detector.examples import Example
from asr.stress.detector.model import SHIPPED, detect, mismatches
from asr.stress.detector.network import Blend
from asr.stress.detector.training import FOLDS, assign_folds, calibrate
from asr.stress.evaluation.agreement import area_under_curve, correlation
from asr.stress.results import GUESSED, AssessedWord
from benchmarks.stress import build_detectors
from benchmarks.stress.corpora import WAKE_WORDS, dictionary_words, read_table, stress_pairs, wake_words
from lexicon import split_stress

Judged = tuple[str, AssessedWord]
"""A word, after the speaker or recording by which intervals resample it."""

RIGHT, UNSCORED = ("right", "acceptable"), ("unheard", "unscored")


@dataclass(frozen=True)
class Bench:
    corpora: Path
    scores: Path
    assessors: dict[str, Assessor]

    @property
    def default(self) -> Assessor:
        return self.assessors["default"]

    def read(self, name: str) -> Sequence[Utterance]:
        return read_corpus(self.corpora / name).utterances

    def examples(self, utterances: Sequence[Utterance]) -> dict[str, Example]:
        return {each.id: each for each in build_detectors.examples(self.default.aligner, utterances)}


def words_of(
    assessor: Assessor, example: Example, criterion: str = DEFAULT_CRITERION
) -> tuple[AssessedWord, ...]:
    return assessor.judge(example.measured, example.id, example.speaker, criterion).words


def rate(hits: Sequence[bool], units: Sequence[str]) -> str:
    return format_estimate(bootstrap_ratio(hits, np.ones(len(hits)), units)) if len(hits) else "none"


def report(title: str, judged: Iterable[Judged]) -> None:
    """A row: the words, and the shares that are right, fail, are unclear and are unscored."""
    kept = [pair for pair in judged if is_polysyllable(pair[1].expected) and pair[1].reason != GUESSED]
    shares = (
        rate([word.outcome in outcomes for _, word in kept], [unit for unit, _ in kept])
        for outcomes in (RIGHT, ("wrong",), ("unclear",), UNSCORED)
    )
    print(f"| {title} | {len(kept):,} |", " | ".join(shares), "|", flush=True)


def right_words(
    bench: Bench, title: str, utterances: Sequence[Utterance], criteria: Sequence[str] = ()
) -> None:
    """Only LibriSpeech's ids name a speaker, by their start."""
    examples = bench.examples(utterances).values()
    units = [each.id.partition("-")[0] if each.id[0].isdigit() else each.id for each in examples]
    runs = [(name, DEFAULT_CRITERION) for name in bench.assessors] + [("default", each) for each in criteria]
    for name, criterion in runs:
        found = (words_of(bench.assessors[name], each, criterion) for each in examples)
        judged = [(unit, word) for unit, words in zip(units, found, strict=True) for word in words]
        report(f"{title}, {name}, {criterion}", judged)


def rooms(bench: Bench) -> None:
    for name in ("clean", "room", "babble", "far"):
        right_words(bench, name, bench.read(f"degraded/{name}"), CRITERIA[:-1] if name == "clean" else ())


def alone(bench: Bench) -> None:
    right_words(bench, "words-us", dictionary_words(bench.corpora, "test"), CRITERIA[:-1])
    unheard = wake_words(bench.corpora, "test")
    for word in WAKE_WORDS["test"]:
        right_words(bench, word, [one for one in unheard if one.text == word])


def moved(bench: Bench) -> None:
    for folder in sorted(bench.corpora.glob("moved-stress/test*")):
        rows, examples = read_table(folder / "labels.tsv"), bench.examples(read_corpus(folder).utterances)
        for name, assessor in bench.assessors.items():
            words = [words_of(assessor, examples[row["utterance"]])[int(row["index"])] for row in rows]
            for group in (
                "fail",
                "pass",
                *("fail alone", "pass alone", "fail sentence", "pass sentence", "fail full", "fail reduced")
                * (name == "default"),
            ):
                members = [
                    (row["word"], word)
                    for row, word in zip(rows, words, strict=True)
                    if set(group.split()) <= {row["label"], row["context"], row["old_vowel"]}
                ]
                report(f"{folder.name}, {name}, should {group}", members)


def pairs(bench: Bench) -> None:
    """Real nouns and verbs, against the pattern that their sentences call for."""
    rows = read_table(Path(__file__).with_name("stress_pairs.tsv"))
    examples = bench.examples(stress_pairs(bench.corpora, held_out=True))
    speakers = [row["utterance"].partition("-")[0] for row in rows]
    counts = Counter((row["word"], row["pattern"]) for row in rows)
    usual = np.array(
        [counts[row["word"], row["pattern"]] >= counts[row["word"], row["pattern"][::-1]] for row in rows]
    )
    print(f"{len(rows)} nouns and verbs; the commoner pattern is right in {rate(usual, speakers)}")
    for name, assessor in bench.assessors.items():
        heard = [words_of(assessor, examples[row["utterance"]])[int(row["index"])].detected for row in rows]
        right = np.array([(one or "").replace("S", "N") for one in heard]) == [row["pattern"] for row in rows]
        print(f"  {name}: {rate(right, speakers)}; rarer pattern {right[~usual].sum()} of {(~usual).sum()}")


def unsaid(bench: Bench) -> None:
    """One polysyllable of each text is replaced by a word that was never said: any, or a near neighbour."""
    draws, assessor, entries = random.Random(0), bench.default, bench.default.aligner.lexicon.entries
    sounds = {word: [split_stress(phone)[0] for phone in own[0]] for word, own in entries.items()}
    listed = sorted({(one.text or "").strip().lower() for one in bench.read("words-us")} & sounds.keys())
    others = [word for word in listed if is_polysyllable(assessor.expected(word)[0].patterns)]

    def nearest(word: str, least: int) -> str:
        distances = [Levenshtein.distance(sounds[word], sounds[other]) for other in others]
        return min((far, other) for far, other in zip(distances, others, strict=True) if far >= least)[1]

    choosers = {
        "any word": lambda word: draws.choice([other for other in draws.sample(others, 2) if other != word])
    }
    choosers |= {
        f"the nearest word {least} or more phones away": partial(nearest, least=least) for least in (1, 3)
    }
    sentences, lone = (
        [*bench.read("degraded/clean"), *bench.read("degraded/room")],
        dictionary_words(bench.corpora, "test")[::2],
    )
    for context, utterances in (("in a sentence", sentences), ("alone", lone)):
        for kind, choose in choosers.items():
            changed, places = [], []
            for one in utterances if kind == "any word" else utterances[: len(utterances) // 2]:
                words = assessor.expected(one.text or "")
                text = [word.word.lower() for word in words]
                if long := [
                    at
                    for at, word in enumerate(words)
                    if is_polysyllable(word.patterns) and text[at] in sounds
                ]:
                    places.append(place := draws.choice(long))
                    text[place] = choose(text[place])
                    changed.append(replace(one, id=str(len(changed)), text=" ".join(text)))
            found = bench.examples(changed)
            report(
                f"unsaid {context}: {kind}",
                [
                    (one.id, words_of(assessor, found[one.id])[place])
                    for one, place in zip(changed, places, strict=True)
                ],
            )


def learners(bench: Bench) -> None:
    """The speakers whom nothing has heard; and all, the others each by the networks that left them out."""
    read = partial(build_detectors.learner_source, bench.default.aligner, bench.corpora, bench.scores)
    unheard, trained = read(held_out=True).examples, read(held_out=False)
    folds = assign_folds([trained])
    for name in SHIPPED:
        assessor = bench.assessors[name]
        found = {each: words_of(assessor, each) for each in unheard}
        report_learners(f"{name}, unheard learners", found)
        whole, sound = assessor.detector, assessor.detector.model
        models = [sound.only(fold) if isinstance(sound, Blend) else sound for fold in range(FOLDS)]
        heard = [
            (each, mismatches(each.measured.words, detect(models[fold], each.measured.cues)))
            for each, fold in folds.items()
        ]
        for fold, model in enumerate(models):
            errors = calibrate([pair for pair in heard if folds[pair[0]] != fold])
            assessor.detector = replace(whole, model=model, errors=errors)
            found |= {each: words_of(assessor, each) for each in folds if folds[each] == fold}
        assessor.detector = whole
        report_learners(f"{name}, all learners", found)


def report_learners(title: str, found: dict[Example, Sequence[AssessedWord]]) -> None:
    rows = [
        (each.speaker, word, each.judgements[at].votes)
        for each in found
        for at, word in enumerate(found[each])
    ]
    speakers, votes = np.array([row[0] for row in rows]), np.array([row[2] for row in rows])
    wrong, long = votes > 0.5, np.array([is_polysyllable(word.expected) for _, word, _ in rows])
    failed = np.array([word.verdict == "fail" for _, word, _ in rows])
    for group, members in (("", votes >= 0), (", passed by all", votes == 0), (", wrong for most", wrong)):
        report(title + group, [row[:2] for row, member in zip(rows, members, strict=True) if member])
    print("  precision of fail", rate(wrong[failed], speakers[failed]), end="; ")
    print("of failing everything", rate(wrong[long], speakers[long]))
    errors = np.array([word.error_probability for _, word, _ in rows])
    print("  correlation", ranking(correlation, errors, wrong, speakers), end="; ")
    print("of being a polysyllable", ranking(correlation, 1.0 * long, wrong, speakers), end="; ")
    print("AUC", ranking(area_under_curve, errors[long], wrong[long], speakers[long]))
    names = np.unique(speakers)
    scored = long & np.array([word.outcome not in (*UNSCORED, "unclear") for _, word, _ in rows])
    ours, theirs = (
        np.array([values[among & (speakers == name)].mean() for name in names])
        for values, among in ((failed, scored), (votes, long))
    )
    print(
        f"  rank correlation of {len(names)} learners",
        ranking(lambda *both: spearmanr(*both)[0], ours, theirs, names),
    )
    for low, high in ((0, 0.01), (0.01, 0.05), (0.05, 0.2), (0.2, 1.01)):
        if (members := (low <= errors) & (errors < high)).any():
            predicted, observed = errors[members].mean(), rate(wrong[members], speakers[members])
            print(f"  {members.sum()} from {low}: {predicted:.1%} predicted, {observed} wrong")


def ranking(measure, scores: np.ndarray, truth: np.ndarray, speakers: np.ndarray) -> str:
    return format_estimate(
        bootstrap(lambda drawn: measure(scores[drawn], truth[drawn]), speakers), percent=False
    )


def speed(bench: Bench) -> None:
    one = min(bench.read("degraded/clean"), key=lambda one: abs(len(read_audio(one.audio, 16000)) - 80_000))
    samples, times = read_audio(one.audio, 16000), []
    for _ in range(21):
        started = time.process_time()
        bench.default.assess(samples, one.text or "", rate=16000)
        times.append(time.process_time() - started)
    print(f"{len(samples) / 16000:.1f} s of speech: a median of {1000 * np.median(times):.0f} ms of CPU time")


def without_encoder(assessor: Assessor) -> Assessor:
    """The default detector's plain half, as it runs beside a model that lacks its encoder."""
    whole = assessor.detector
    plain = replace(whole, model=whole.model.plain, thresholds=whole.encoder.thresholds_without, encoder=None)
    return Assessor(assessor.aligner.model, detector=plain)


def main() -> None:
    parts = {part.__name__: part for part in (rooms, alone, moved, pairs, unsaid, learners, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("scores", type=Path)
    parser.add_argument("parts", nargs="*", choices=parts, metavar="PART", help=", ".join(parts))
    options = parser.parse_args()
    assessors = {name: Assessor(detector=name) for name in SHIPPED}
    bench = Bench(
        options.corpora, options.scores, assessors | {"no encoder": without_encoder(assessors["default"])}
    )
    print("| Speech | Words | Right | Fail | Unclear | Unscored |")
    for name in options.parts or parts:
        parts[name](bench)


if __name__ == "__main__":
    main()
