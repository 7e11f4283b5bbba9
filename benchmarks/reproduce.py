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
    for one in figures:
        if not one.agrees or not (one.name.endswith(("_low", "_high")) or one.table == "responses"):
            mark = "" if one.agrees else "  DIFFERS"
            print(f"{one.name:56}{one.ours:14.6g}{one.theirs:14.6g}{mark}")
    print(
        "\n| Table | Figures | Within tolerance | Largest difference | Its share of the tolerance |"
    )
    print("|---|---|---|---|---|")
    for table, group in groupby(figures, lambda one: one.table):
        own = list(group)
        worst = max(own, key=lambda one: abs(one.ours - one.theirs) / one.tolerance)
        gap, agreeing = abs(worst.ours - worst.theirs), sum(one.agrees for one in own)
        print(f"| {table} | {len(own)} | {agreeing} | {gap:.1e} | {gap / worst.tolerance:.0%} |")
    return all(one.agrees for one in figures)


if __name__ == "__main__":
    try:
        sys.exit(not reproduce(Path(sys.argv[1])))
    except rqstats.RqstatsError as error:
        sys.exit(f"{error}\ndocs/paper.md says where the data come from.")
