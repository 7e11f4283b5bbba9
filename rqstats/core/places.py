"""Where the package's own folders lie, installed or in a clone."""

from pathlib import Path

import rqstats

PACKAGE = Path(rqstats.__path__[0])
BUNDLED = Path(rqstats.__path__[-1])
