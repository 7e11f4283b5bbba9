"""Where the package's own folders lie, installed or in a clone."""

from pathlib import Path

import rqstats

PACKAGE, BUNDLED = Path(rqstats.__path__[0]), Path(rqstats.__path__[-1])
