"""`stress-asr study`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from asr.cli import console, options
from asr.cli.loading import workers


def _corpora(name: str, what: str) -> Any:
    return typer.Option(name, metavar="CORPUS", help=f"{what} Repeat it to join corpora.")


def run(
    recipe: Annotated[
        str,
        typer.Argument(
            metavar="RECIPE", help="A TOML file, or paper, placebo, context, librispeech, dutch, ..."
        ),
    ],
    output: options.FolderOption,
    train: Annotated[list[Path] | None, _corpora("--train", "Training speech.")] = None,
    test: Annotated[list[Path] | None, _corpora("--test", "Speech to score.")] = None,
    development: Annotated[
        list[Path] | None, _corpora("--development", "Speech on which to choose the decoder's weights.")
    ] = None,
    lexicon: options.LexiconOption = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE|FILE", help="en, nl, or a language's TOML file.")
    ] = None,
    lm: Annotated[Path | None, typer.Option(metavar="ARPA", help="A bigram to use as it is.")] = None,
    text: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="More text for the bigram, a sentence a line.")
    ] = None,
    protocol: Annotated[
        str | None,
        typer.Option(
            metavar="open|closed", help="closed gives the bigram the test sentences.  [default: open]"
        ),
    ] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="paper|best|neural", help="The kind of recognizer.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="Change any key of the recipe, as in mixtures=[4,8]."
        ),
    ] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Encoding of text files.")] = None,
    cache: options.CacheOption = None,
    overwrite: options.OverwriteOption = False,
    jobs: options.JobsOption = None,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Train and score a recipe's conditions, and write a report.

    Options override the recipe. Run the same command again to resume an interrupted study.
    """
    from asr.study import load_recipe, run_study
    from asr.study.recipe import parse_setting
    from asr.study.tables import format_table

    given = {
        "train": train,
        "test": test,
        "development": development,
        "lexicon": lexicon,
        "language": language,
        "lm": lm,
        "text": text,
        "protocol": protocol,
        "preset": preset,
        "encoding": encoding,
    }
    overrides = {key: value for key, value in given.items() if value}
    for setting in settings or ():
        parse_setting(setting, overrides)
    loaded = load_recipe(recipe, overrides)
    with workers(jobs, scheduler, cache or output) as pool, console.progress_bars() as progress:
        result = run_study(
            loaded, output, cache=cache, overwrite=overwrite, jobs=pool, progress=progress, warn=console.warn
        )
    console.emit(f"{format_table(result.results)}\nReport: {result.report}", None)
    console.finish(result.failures)
