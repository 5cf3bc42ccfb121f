"""`stress-asr assess`."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from asr.cli import console, options
from asr.cli.guard import output_option
from asr.cli.loading import load_assessor, read_input, workers
from lexicon.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Iterable

    from asr.corpus import Corpus
    from asr.stress.results import Assessment
    from asr.stress.summary import Summary

_FORMAT_OF_SUFFIX = {".json": "json", ".jsonl": "json", ".html": "html", ".htm": "html", ".csv": "csv"}


def run(
    speech: options.SpeechArgument,
    text: Annotated[
        str | None,
        typer.Option(
            "--text",
            metavar="TEXT",
            help="What one file says; record/NP demands a pattern.  [default: the transcript beside it]",
        ),
    ] = None,
    criterion: options.CriterionOption = "a-p-n",
    json: options.JsonOption = False,
    view: Annotated[
        Literal["text", "json", "csv", "html"] | None,
        typer.Option(
            "--format", case_sensitive=False, help="[default: by the extension of -o, or else text]"
        ),
    ] = None,
    output: Annotated[Path | None, output_option("Write here, not to standard output.")] = None,
    summary: Annotated[
        Path | None, output_option("Each speaker's counts and the missed words, as JSON.", "--summary")
    ] = None,
    learner_pages: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write a page for each learner, without the others' voices."),
    ] = None,
    speaker_folder: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Which level of folders names the learners.  [default: all but those such as week1]",
        ),
    ] = None,
    detector: options.DetectorOption = "default",
    model: options.ModelOption = None,
    lexicon: options.AddedLexiconOption = None,
    second_lexicon: options.SecondLexiconOption = None,
    encoding: options.EncodingOption = "utf-8",
    overwrite: options.OverwriteOption = False,
    jobs: options.JobsOption = None,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Say which words were stressed on the wrong syllable."""
    from asr.alignment import locate_turns
    from asr.corpus.learners import absent_learners, left_out
    from asr.export.assessment_tables import format_summary_json
    from asr.stress.criteria import check_criterion
    from asr.stress.false_alarms import measured_false_alarms
    from asr.stress.summary import summarise

    criterion = check_criterion(criterion)
    if json and view not in (None, "json"):
        raise InputError(f"--json and --format {view} disagree; leave one out")
    kind = "json" if json else view or _FORMAT_OF_SUFFIX.get(output.suffix.lower() if output else "")
    with TemporaryDirectory() as scratch:
        corpus = _read_class(speech, text, encoding, speaker_folder, Path(scratch))
        assessor = load_assessor(detector, model, lexicon, second_lexicon, encoding)
        if text is not None and not assessor.expected(text):
            raise InputError("--text has no words; write what is said")
        with workers(jobs, scheduler, Path(scratch)) as pool, console.progress_bars() as progress:
            corpus = locate_turns(corpus, assessor.aligner, jobs=pool, progress=progress)
            assessments, failures = assessor.assess_corpus(
                corpus, criterion=criterion, jobs=pool, progress=progress
            )
        _warn(assessments)
        unassessed = left_out(speech, corpus, failures, encoding, speaker_folder)
        counts = summarise(assessments, unassessed, absent_learners(speech, corpus))
        if kind == "html" or learner_pages:
            from asr.export import assessment_page as pages

            takes = pages.encode_takes(assessments, corpus.utterances, jobs)

    false_alarms = None if model else measured_false_alarms(detector, criterion)
    # A page or a summary also says why nothing could be assessed.
    has_results = bool(assessments) or not speech.is_file()
    if kind == "html" and has_results:
        console.emit(pages.format_page(takes, counts, false_alarms), output)
    elif assessments:
        colour = output is None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        console.emit(_formatted(assessments, counts, kind or "text", colour), output)
    if summary and has_results:
        console.emit(format_summary_json(counts), summary)
    if learner_pages and has_results:
        _write_pages(pages.learner_pages(takes, counts, false_alarms), learner_pages, overwrite)
    console.finish(failures)


def _read_class(speech: Path, text: str | None, encoding: str, level: int | None, scratch: Path) -> Corpus:
    """INPUT with the practice page's ZIP files in it, and with learners for its speakers."""
    from dataclasses import replace

    from asr.corpus import Corpus, Failure
    from asr.corpus.learners import by_learner
    from asr.corpus.names import is_audio, walk
    from asr.corpus.saved_practice import find_archives, with_saved_practice

    archives = find_archives(speech) if text is None else {}
    try:
        corpus = Corpus(()) if archives and speech.is_file() else read_input(speech, text, encoding)
    except InputError as error:
        if not archives:
            raise
        has_audio = any(is_audio(name) for _, names in walk(speech) for name in names)
        corpus = Corpus((), (Failure(speech.name, str(error)),) if has_audio else ())
    corpus = replace(corpus, utterances=by_learner(corpus.utterances, level))
    if archives:
        before, corpus = corpus, with_saved_practice(corpus, archives, scratch)
        if not corpus.utterances:
            raise InputError(corpus.failures[0].reason)
        if skipped := sorted(set(corpus.unpaired) - set(before.unpaired)):
            console.warn(f"not saved by the practice page, so not read: {console.some_of(skipped)}")
    return corpus


def _write_pages(pages: Iterable[tuple[str, str]], root: Path, overwrite: bool) -> None:
    from asr.storage.folder import open_output_folder

    with open_output_folder(root, overwrite=overwrite) as folder:
        for learner, page in pages:
            folder.write_text(folder.path(learner, ".html"), page)


def _warn(assessments: list[Assessment]) -> None:
    from asr.stress.results import GUESSED

    guessed = dict.fromkeys(
        word.word for each in assessments for word in each.words if word.reason == GUESSED
    )
    if guessed:
        console.warn(f"not in the dictionary, so not scored (see --lexicon): {console.some_of(guessed)}")
    if mismatched := [each.id for each in assessments if each.mismatch]:
        console.warn(f"mismatch, the audio does not say the transcript: {console.some_of(mismatched)}")


def _formatted(assessments: list[Assessment], counts: Summary, kind: str, colour: bool) -> str:
    from asr.export import assessment_tables as tables

    if kind == "json":
        return tables.format_json_lines(assessments)
    if kind == "csv":
        return tables.format_word_csv(assessments)
    parts = [tables.format_assessment(each, colour=colour) for each in assessments]
    if len(assessments) > 1 or len(counts.speakers) > 1:
        parts.append(tables.format_summary(counts))
    return "\n".join(parts)
