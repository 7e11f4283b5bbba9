"""Install R, and the packages that the tests need, from conda-forge into the given folder."""

import asyncio
import shutil
import subprocess
import sys
from pathlib import Path

PACKAGES = [
    "r-base=4.5",
    "r-arrow",
    "r-bit64",
    "r-data.table",
    "r-generics",
    "r-ggplot2",
    "r-jsonlite",
    "r-knitr",
    "r-lintr",
    "r-nanoparquet",
    "r-processx",
    "r-roxygen2",
    "r-testthat",
    "r-tibble",
]


async def with_rattler(prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], PACKAGES, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    prefix = Path(sys.argv[1]).resolve()
    if conda := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None):
        verb = "install" if (prefix / "conda-meta").is_dir() else "create"
        options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
        subprocess.run([conda, verb, *options, "--prefix", prefix, *PACKAGES], check=True)
    else:
        asyncio.run(with_rattler(prefix))
