"""Finds the called command, runs it, and turns its outcome into an exit status."""

import errno
import gc
import importlib
import inspect
import io
import pkgutil
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from asr.cli import commands, console
from asr.cli.first_run import compiling_ahead
from asr.cli.guard import guarded
from asr.memory import keep_freed_memory
from lexicon.errors import InputError

UNUSABLE_INPUT = 2
INTERRUPTED = 130

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. The status is 0 for success, 1 if any item failed, 2 for unusable input."""
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    # Windows gives a redirected stream its legacy code page, which has no IPA.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *where, **more: console.warn(str(message))
            _application(arguments[0] if arguments else "")(args=arguments, prog_name="stress-asr")
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            print("stress-asr: interrupted", file=sys.stderr)
        return int(stop.code or 0)
    except KeyboardInterrupt:  # typer only catches the ones that come after start-up
        return INTERRUPTED
    except InputError as error:
        return _refuse(_with_own_options(str(error), arguments[0] if arguments else ""))
    except OSError as error:
        return _refuse(_explained(error))
    return 0


def program() -> int:
    """`main` in a process of its own, whose memory and signals it may therefore manage."""
    # A server must let go of each upload at once, and handles signals itself.
    if sys.argv[1:2] != ["serve"]:
        _trade_memory_for_time()
        _clean_up_when_ended()
    try:
        with compiling_ahead(sys.argv[1:]):
            return main()
    finally:
        gc.freeze()  # Spares the collection at exit.


def _clean_up_when_ended() -> None:
    """A scheduler's SIGTERM or a closed terminal then removes temporary files, as Ctrl-C does."""
    for ending in signal.Signals:
        # Under nohup, SIGHUP is ignored and must stay so.
        if ending.name in ("SIGTERM", "SIGHUP") and signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, lambda number, frame: sys.exit(128 + number))


def _trade_memory_for_time() -> None:
    # Frequent collections would walk numba's objects and the dictionary's again and again.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    keep_freed_memory()


def _explained(error: OSError) -> str:
    cause = str(error.strerror or error)
    # NumPy reports a short write as "N requested and M written", with no error number.
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or " requested and " in cause:
        cause = f"out of space ({cause}); free some, and run the same command again"
    return f"{error.filename}: {cause}" if error.filename else cause


def _with_own_options(message: str, called: str) -> str:
    """The dictionary reader's remedy is `--language`, which a command that runs a model takes from that."""
    module = sys.modules.get(_module_name(called))
    options = inspect.signature(module.run).parameters if module else {}
    if "model" in options and "language" not in options:
        return message.replace(" --language", " --model")
    return message


def _module_name(command: str) -> str:
    return f"{commands.__name__}.{command.replace('-', '_')}"


def _refuse(message: str) -> int:
    print(f"stress-asr: error: {message}", file=sys.stderr)
    return UNUSABLE_INPUT


def _application(called: str) -> typer.Typer:
    """The command line, with only the called command in it if there is such a command."""
    application = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    application.callback()(_toolkit)
    names = [module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)]
    for name in [called] if called in names else names:
        module = importlib.import_module(_module_name(name))
        application.command(name)(guarded(module.run))
    return application


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"stress-asr {version('stress-asr')}")
        raise typer.Exit


def _toolkit(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Speech recognition, alignment and assessment that know about lexical stress."""
