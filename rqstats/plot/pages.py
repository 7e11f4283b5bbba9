"""The figures of each report, not yet drawn. A function has the name of its page."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from matplotlib.figure import Figure

from rqstats import plot
from rqstats.io.output import safe_names
from rqstats.plot import checks, kept, maps, transfers
from rqstats.plot.style import analyses_of, protocols_of
from rqstats.schemas.result_tables import Tables
from rqstats.words.transfer import moves

Draws = list[Callable[..., Figure]]
Drawings = Iterator[tuple[str, str, str, Callable[[], Figure]]]  # kind, file stem, caption, call


def measures(results: Tables) -> Drawings:
    yield "verdicts", "verdicts", "Verdicts", partial(plot.verdicts, results)
    of_a_task: Draws = [plot.contrasts, plot.responses, plot.protocol_effects, plot.controls]
    of_a_task += [plot.interactions, plot.ag_shares, plot.oc_pairs, plot.spectra]
    of_a_task += [plot.predictions, plot.tuned_weights]
    yield from _by_task(results, of_a_task, [plot.alignment, plot.performance])


def methods(results: Tables) -> Drawings:
    return _by_task(results, [plot.processed], [plot.rankings, plot.stress, plot.measures])


def fit(results: Tables) -> Drawings:
    draws: Draws = [plot.predictions, kept.residuals, kept.coefficients, kept.learning_curve]
    draws += [kept.fitted_spectra, kept.scores, kept.residuals_in_order, kept.reliability]
    return _once(results, draws if results.performance is not None else [kept.fitted_spectra])


def predict(results: Tables) -> Drawings:
    scans = maps.scans(results)
    for (number, scan), draw in product(
        enumerate(scans[: maps.MOST_SCANS], 1), (maps.answers_map, maps.status_map)
    ):
        caption = f"{scan.name or 'The scan'} ({number} of {len(scans)})"
        yield draw.__name__, f"{draw.__name__}-{number}", caption, partial(draw, scan)
    yield from _once(results, [kept.hits, kept.flagged, plot.predictions])


def check(results: Tables) -> Drawings:
    for draw in checks.control_charts, checks.undoing, checks.standard_bands, checks.standard_days:
        yield draw.__name__, draw.__name__, "check", partial(draw, results)


def transfer(results: Tables) -> Drawings:
    by_title = {move.title: move for move in moves(results)}
    draws: Draws = [transfers.remedies, transfers.moved_predictions, transfers.standards]
    for (title, safe), draw in product(safe_names(list(by_title)).items(), draws):
        name = draw.__name__
        yield name, f"{name}-{safe}", title, partial(draw, results, by_title[title])


def _once(results: Tables, draws: Draws) -> Drawings:
    """The figures of a result with one task."""
    [task] = results.manifest["study"]["tasks"]
    for draw in draws:
        yield draw.__name__, draw.__name__, task["name"], partial(draw, results)


def _by_task(results: Tables, of_a_task: Draws, of_a_protocol: Draws) -> Drawings:
    """The figures of each task, and of each of its protocols."""
    tasks = analyses_of(results)["task"].unique(maintain_order=True).to_list()
    for task, safe in safe_names(tasks).items():
        for draw in of_a_task:
            yield draw.__name__, f"{draw.__name__}-{safe}", task, partial(draw, results, task=task)
        for protocol, draw in product(protocols_of(results, task), of_a_protocol):
            name = draw.__name__
            call = partial(draw, results, task=task, protocol=protocol)
            yield name, f"{name}-{safe}-{protocol}", f"{task}, {protocol}", call
