"""Deal evaluations into pieces, so that those which can share work stay together."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from rqstats.engine.predicting import Evaluation
from rqstats.engine.shared_fits import starting_point
from rqstats.engine.shared_inputs import Route
from rqstats.models.training import Training
from rqstats.tasks.task import Task

_ROUTES_A_PIECE = 10
_INPUTS_A_PIECE = 2**26  # 256 MB


def packed(
    task: Task, evaluations: Sequence[Evaluation], shared: Sequence[Training], jobs: int
) -> list[list[Evaluation]]:
    """Deal them into pieces as large as memory allows, with one at least for each job."""

    def fits_again(evaluation: Evaluation) -> bool:
        """Whether the evaluation's piece must fit its models itself."""
        return starting_point(evaluation.training, shared) is None

    def anchor(evaluation: Evaluation) -> Route:
        """What the evaluations that must stay together have in common."""
        # Evaluations of one training belong together, unless its models are at hand everywhere.
        training = evaluation.training
        condition = training.treatment.poor if training.treatment else training.condition
        return Route(
            condition if fits_again(evaluation) else evaluation.condition, evaluation.route.steps
        ).fixed_part

    units = _grouped(evaluations, anchor)
    needs_every_row = any(
        fits_again(evaluation) or evaluation.is_checked for evaluation in evaluations
    )
    rows = len(task.spectra if needs_every_row else task.tested)
    routes_a_unit = max(
        len({evaluation.condition for evaluation in unit}) for unit in units.values()
    )
    room = _INPUTS_A_PIECE // (rows * len(task.grid) * routes_a_unit)
    size = max(1, min(_ROUTES_A_PIECE, room, len(units) // jobs))
    packs = (pack for routes in _grouped(units, _draws).values() for pack in _packs(routes, size))
    # The slowest start first, so that no worker is left alone with one at the end.
    slowest_first = sorted(packs, key=_slow_steps, reverse=True)
    pieces = (
        [evaluation for route in pack for evaluation in units[route]] for pack in slowest_first
    )
    return [part for piece in pieces for part in _parted(piece, jobs)]


def _parted(piece: list[Evaluation], jobs: int) -> list[list[Evaluation]]:
    """Remedies share their inputs, but many fit again, which takes far longer than those do."""
    remedies = sum(bool(evaluation.training.remedy) for evaluation in piece)
    if not remedies or jobs == 1:
        return [piece]
    # The remedy `harden` has five times the rows, so it starts first, and alone.
    hardened = [each for each in piece if each.training.copies and not each.training.remedy]
    others = [each for each in piece if each not in hardened]
    parts = min(2 * jobs - 1, remedies)
    return list(filter(None, [hardened, *(others[start::parts] for start in range(parts))]))


def _slow_steps(routes: list[Route]) -> int:
    """How many of the routes' steps take long."""
    return sum(step.kind.is_slow for route in routes for step in route.steps)


def _draws(route: Route) -> object:
    """What the routes that are best packed together have in common."""
    # Alphas share random draws. Damage without any goes apart, so that workers finish together.
    damage = route.condition.damage
    if damage is None:
        return None
    draws_nothing = damage.perturbation.by_axis and not damage.perturbation.parts
    return damage if draws_nothing else damage.perturbation


def _grouped(items: Iterable[Any], key: Callable[[Any], Any]) -> dict[Any, list[Any]]:
    """The items by their keys, in order."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _packs(routes: list[Route], size: int, depth: int = 0) -> Iterator[list[Route]]:
    """Packs of up to `size`, which part the routes where their beginnings do.

    A branch with a slow step goes alone, so that such branches can be worked on at once.
    """

    def turn(route: Route) -> object:
        return (route.condition, *route.steps)[depth : depth + 1]

    pack: list[Route] = []
    for branch in _grouped(routes, turn).values():
        if len(branch) > size:
            yield from _packs(branch, size, depth + 1)
        elif _slow_steps(branch):
            yield branch
        elif len(pack) + len(branch) > size:
            yield pack
            pack = branch
        else:
            pack += branch
    if pack:
        yield pack
