"""The `rqstats` command. Commands import the library late, so that `--help` is instant."""

import atexit
import gc
import io
import signal
import sys
import threading
import warnings
from typing import Any

import click

from rqstats import __version__
from rqstats.cli import analyses, checks, data
from rqstats.core.console import printable
from rqstats.core.errors import MissingDependencyError, RqstatsError, RqstatsWarning

_BAD_INPUT = 2
_MISSING = 3
_INTERRUPTED = 130

# In the order of use.
SECTIONS = {
    "From files to a prediction": ("example", "import", "fit", "predict", "check", "transfer"),
    "Which measure or preprocessing serves the task": ("run", "infer", "compare"),
    "Reports and checks": ("report", "validate", "batch", "crosscheck"),
    "Tables for other programs": ("preprocess", "perturb", "dataset", "schema"),
}


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    """Print a warning as one plain line, without Python's file and line number."""
    print(f"Warning: {printable(str(message))}", file=sys.stderr, flush=True)


class _Commands(click.Group):
    """Lists the commands in sections, and turns errors into messages and exit statuses."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(name, self.commands[name].get_short_help_str(66)) for name in names]
                )

    def invoke(self, ctx: click.Context) -> Any:
        gc.set_threshold(1_000_000)  # at the default, collections slow the large imports
        atexit.register(gc.freeze)  # and the last ones would walk all that was imported
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it tidies up
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("always", RqstatsWarning)
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly on this one
        except KeyboardInterrupt:
            message = "Interrupted. Earlier results are unchanged."
            status = _INTERRUPTED
        except MemoryError:
            message = "Error: Out of memory. Use fewer --jobs or --draws."
            status = _BAD_INPUT
        except (RqstatsError, OSError) as error:
            message = f"Error: {error}"
            status = _MISSING if isinstance(error, MissingDependencyError) else _BAD_INPUT
        print(printable(message), file=sys.stderr)
        raise SystemExit(status)


@click.group(
    cls=_Commands,
    commands=[*analyses.COMMANDS, *data.COMMANDS, *checks.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, prog_name="rqstats")
def main() -> None:
    """Judge Raman spectra by their task, and keep models that say when to trust them.

    Exit status: 0 fine, 1 a check failed, 2 bad input, 3 something must be installed.
    """
