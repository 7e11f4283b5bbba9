"""Run the sugar study from its spectra, and print our figures beside the paper's.

python benchmarks/reproduce.py DATA, where DATA holds data/sugar/paper.toml and paper/*.csv.
"""

import sys
from itertools import groupby
from pathlib import Path

import rqstats

from published import control_figures, main_figures


def reproduce(data: Path) -> bool:
    results = rqstats.run(data / "data/sugar/paper.toml", controls=True, cache=".rqstats-cache")
    figures = [*main_figures(results, data / "paper"), *control_figures(results, data / "paper")]
    print(f"{'':56}{'rqstats':>14}{'paper':>14}")
    for figure in figures:
        if not figure.agrees or not (
            figure.name.endswith(("_low", "_high")) or figure.table == "responses"
        ):
            mark = "" if figure.agrees else "  DIFFERS"
            print(f"{figure.name:56}{figure.ours:14.6g}{figure.theirs:14.6g}{mark}")
    print(
        "\n| Table | Figures | Within tolerance | Largest difference | Its share of the tolerance |"
    )
    print("|---|---|---|---|---|")
    for table, group in groupby(figures, lambda figure: figure.table):
        of_table = list(group)
        worst = max(
            of_table, key=lambda figure: abs(figure.ours - figure.theirs) / figure.tolerance
        )
        gap = abs(worst.ours - worst.theirs)
        agreeing = sum(figure.agrees for figure in of_table)
        print(
            f"| {table} | {len(of_table)} | {agreeing} | {gap:.1e} | {gap / worst.tolerance:.0%} |"
        )
    return all(figure.agrees for figure in figures)


if __name__ == "__main__":
    try:
        sys.exit(not reproduce(Path(sys.argv[1])))
    except rqstats.RqstatsError as error:
        sys.exit(f"{error}\ndocs/evidence.md says where the data come from.")
