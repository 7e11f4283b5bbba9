"""Fetch an archive once, into the user's cache."""

from pathlib import Path

from rqstats.core.console import Reporter
from rqstats.core.errors import blame


def fetch(url: str, name: str, sha256: str | None, reporter: Reporter) -> Path:
    """The path of the archive, which is checked against its digest if one is known."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    folder = pooch.os_cache("rqstats")
    reporter.say(f"Fetching {url} into {folder}, unless it is there.")
    with blame(f"Cannot download {url}. Download it yourself, and give its path as SOURCE"):
        return Path(pooch.retrieve(url, sha256, name, folder))
