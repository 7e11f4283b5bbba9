"""The README's figure: python benchmarks/coverage_figure.py docs/coverage.png."""

import sys
from pathlib import Path
from typing import Any

import polars as pl
from matplotlib.ticker import PercentFormatter

from rqstats.perturbations import PERTURBATIONS
from rqstats.perturbations.damage import Damage
from rqstats.plot import style

from trust import Judged, after

KINDS = ("baseline", "correlated_noise", "broadening")  # the last two are the example's worst
ALPHAS = (0.002, 0.005, 0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.8)
LINES: dict[str, tuple[str, dict[str, Any]]] = {
    "covers": ("rqstats's interval holds", {"color": "#332288", "lw": 2}),
    "plain": ("a plain interval holds", {"color": "#D55E00", "lw": 2}),
    "ok": ("the status is ok", {"color": "#117733", "ls": "--"}),
}


def main(path: str) -> None:
    """On a quarter of the example's wells, which the model never saw."""
    spectra = pl.read_parquet(Path(__file__).parents[1] / "data_example/sugar/spectra.parquet")
    spectra = spectra.filter(exposure="0.5 s").rename({"well": "sample"})
    is_held_out = pl.col("sample").rank("dense") % 4 == 0
    judged = Judged("sugar", spectra.filter(~is_held_out), [])
    figure, all_axes = style.panels(len(KINDS), 3, 2.3, sharey=True)
    for axes, kind in zip(all_axes, map(PERTURBATIONS.get, KINDS), strict=True):
        damages = [Damage(kind, alpha, 1) for alpha in ALPHAS]
        found = pl.DataFrame(
            judged.on(after(each, spectra.filter(is_held_out))) for each in damages
        )
        print(f"Under {kind.name}, at worst {found['covers'].to_numpy().min():.0%} are covered.")
        for name, (_, look) in LINES.items():
            axes.plot([each.strength for each in damages], found[name], **look)
        axes.set(xscale="log", xlabel=f"{kind.name.replace('_', ' ')} ({kind.unit})")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
    all_axes[0].set_ylabel("Held-out spectra")
    style.legend(figure, LINES.values())
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    main(sys.argv[1])
