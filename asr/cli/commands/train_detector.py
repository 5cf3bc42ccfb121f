"""`stress-asr train-detector`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from asr.cli import console
from asr.cli.guard import output_option
from asr.cli.loading import load_model_and_dictionaries
from asr.cli.options import AddedLexiconOption, EncodingOption, JobsOption, ModelOption, OverwriteOption
from lexicon.errors import InputError


def run(
    corpora: Annotated[
        list[Path],
        typer.Argument(metavar="CORPUS...", help="Stress is the dictionary's, or as marked: record/NP."),
    ],
    output: Annotated[Path, output_option("The detector.")],
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="People's verdicts, as for evaluate: they calibrate error_probability."
        ),
    ] = None,
    shares: Annotated[
        list[float] | None,
        typer.Option(
            "--share",
            metavar="X",
            help="Each corpus's share of training, in turn; 0 for the thresholds only.  [default: equal]",
        ),
    ] = None,
    false_alarms: Annotated[
        float, typer.Option(metavar="RATE", help="The share of each corpus's right words that may fail.")
    ] = 0.02,
    paper: Annotated[bool, typer.Option("--paper", help="Train the 2012 paper's detector.")] = False,
    steps: Annotated[
        int, typer.Option(min=10, max=100_000, metavar="N", help="Updates of each network.")
    ] = 4000,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Of the networks' random start.")] = 0,
    model: ModelOption = None,
    lexicon: AddedLexiconOption = None,
    encoding: EncodingOption = "utf-8",
    overwrite: OverwriteOption = False,
    jobs: JobsOption = None,
) -> None:
    """Train a stress detector on your own speech, for `assess --detector`."""
    from asr.corpus import read_corpus
    from asr.export.tables import format_table, percent
    from asr.stress.detector.examples import collect_examples
    from asr.stress.detector.model import save_detector
    from asr.stress.detector.network import Schedule
    from asr.stress.detector.training import MIN_WRONG_WORDS, Source, train_detector
    from asr.stress.evaluation.labels import judgements_of, parse_labels, read_rows
    from asr.stress.variants import StressNeutralAligner

    shares = shares or [1.0] * len(corpora)
    if len(shares) != len(corpora) or not all(0 <= share < math.inf for share in shares) or not any(shares):
        raise InputError(
            f"give --share once for each of the {len(corpora)} corpora: none negative, and one above 0"
        )
    if not 0 < false_alarms < 1:
        raise InputError(f"--false-alarms must lie between 0 and 1, not {false_alarms}")
    speech = [read_corpus(path, encoding=encoding) for path in corpora]
    acoustic, (dictionary,) = load_model_and_dictionaries(model, encoding, lexicon)
    aligner = StressNeutralAligner(acoustic, dictionary)
    judgements = judgements_of(
        parse_labels(read_rows(labels, encoding)) if labels else [], speech, aligner.lexicon
    )

    sources, failures = [], []
    with console.progress_bars() as progress:
        for path, corpus, share in zip(corpora, speech, shares, strict=True):
            examples, failed = collect_examples(corpus, aligner, judgements, jobs=jobs, progress=progress)
            sources.append(Source(str(path), examples, share))
            failures += failed
        training = train_detector(
            sources,
            acoustic,
            paper=paper,
            false_alarms=false_alarms,
            schedule=Schedule(steps=steps, seed=seed),
            jobs=jobs,
            progress=progress,
        )
    save_detector(training.detector, output)
    if not training.calibrated:
        console.warn(
            f"--labels needs {MIN_WRONG_WORDS} right and {MIN_WRONG_WORDS} wrong words to calibrate "
            "error_probability; it will be the mismatch probability"
        )
    rows = [(each.name, each.words, percent(each.false_alarms)) for each in training.sources]
    table = format_table(("Corpus", "Right polysyllables", "Failed when held out"), rows)
    thresholds = ", ".join(f"{value:.3f} ({name})" for name, value in training.detector.thresholds.items())
    console.emit(f"{table}Thresholds: {thresholds}", None)
    console.finish(failures)
