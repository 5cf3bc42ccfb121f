"""`stress-asr train`."""

import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asr.cli import console, options
from asr.cli.guard import output_option
from asr.cli.loading import load_dictionary, read_input, with_guesses, workers
from asr.storage.folder import open_output_folder
from lexicon import InputError, make_condition, read_word_list, spoken_words
from lexicon.conditions import PLACEBO_SEED

if TYPE_CHECKING:
    from asr.training import Training

_PRESET_ADVICE = (
    "--preset paper is the 1996 recognizer, for telephone-band speech. To align or assess, and for "
    "the fewest errors, use --preset neural; --preset best needs no pretrained encoder."
)


def run(
    corpus: Annotated[Path, typer.Argument(metavar="CORPUS", help="Transcribed speech.")],
    output: Annotated[Path, output_option("The model.", metavar="MODEL")],
    preset: Annotated[
        str,
        typer.Option(
            metavar="paper|best|neural", help="paper for the 1996 study, neural for everything else."
        ),
    ] = "paper",
    condition: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="stress0, stress1, stress2 or placebo.  [default: the preset's]"),
    ] = None,
    mixtures: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Components a state.  [default: the preset's]")
    ] = None,
    encoder: Annotated[
        str,
        typer.Option(metavar="NAME|DIR", help="For neural: a Whisper model in place of the shipped encoder."),
    ] = "",
    lexicon: options.LexiconOption = None,
    language: options.LanguageOption = "en",
    vowels: options.VowelsOption = None,
    guess: options.GuessOption = False,
    function_words: options.FunctionWordsOption = None,
    seed: options.SeedOption = PLACEBO_SEED,
    encoding: options.EncodingOption = "utf-8",
    cache: options.CacheOption = None,
    overwrite: options.OverwriteOption = False,
    jobs: options.JobsOption = None,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Train an acoustic model from a flat start.

    For a new language, give any code as --language and its dictionary as --lexicon.
    Run the same command again to resume an interrupted training.
    """
    from asr.acoustic import save_model
    from asr.training import train
    from asr.training.presets import preset_named
    from asr.training.trainer import default_condition

    chosen = replace(preset_named(preset), encoder=encoder)
    dictionary = load_dictionary(lexicon, language, encoding, vowels)
    speech = read_input(corpus, None, encoding)
    word_counts: Counter[str] = Counter()
    for utterance in speech.utterances:
        with suppress(InputError):  # training lists such an utterance among its failures
            word_counts.update(spoken_words(utterance.text or "", dictionary))
    if guess:
        dictionary = with_guesses(dictionary, (word for word, _ in word_counts.most_common()))
    condition = condition or default_condition(chosen, dictionary.subset(word_counts))
    if preset == "paper":
        console.note(_PRESET_ADVICE)
    marks = make_condition(
        condition,
        dictionary,
        word_counts,
        seed=seed,
        function_words=read_word_list(function_words, encoding) if function_words else None,
    )

    # Stages wait beside the model, where the same command finds them again, until the model is written.
    unfinished = output.with_name(f".{output.name}.unfinished")
    with (
        open_output_folder(unfinished),
        workers(jobs, scheduler, cache or unfinished) as pool,
        console.progress_bars() as progress,
    ):
        training = train(
            speech,
            dictionary,
            preset=chosen,
            condition=marks,
            mixtures=[mixtures] if mixtures else None,
            cache=cache or unfinished,
            jobs=pool,
            progress=progress,
        )
        save_model(training.model, output)
    shutil.rmtree(unfinished, ignore_errors=True)
    _report(training, output)
    console.finish(training.failures)


def _report(training: Training, output: Path) -> None:
    findings = {
        "not in the dictionary, so trained as a garbage phone (see --guess)": tuple(training.missing_words),
        "left out because they do not fit their transcripts": training.unaligned,
        "rare or unseen phones, whose models are broad": training.rare_phones,
        "vowels with a rare variant, so with one model for both": training.shared_vowels,
    }
    for finding, names in findings.items():
        if names:
            console.warn(f"{finding}: {console.some_of(names)}")
    console.note(
        f"{output}: {training.model.condition.name}, {max(training.models)} components a state, "
        f"from {training.seconds / 60:,.1f} minutes of speech"
    )
