"""The manifest of a folder: JSON, whose first entry is the digest of its other lines."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

MANIFEST = "manifest.json"
_DIGEST_LINE = re.compile(rb'  "digest": "([0-9a-f]{64})",')


def write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    """Write it with a fresh digest."""
    fields = {key: value for key, value in manifest.items() if key != "digest"}
    lines = json.dumps(fields, indent=2).encode().splitlines()
    lines.insert(1, f'  "digest": "{_digest(lines)}",'.encode())
    (folder / MANIFEST).write_bytes(b"\n".join(lines) + b"\n")


def matches_its_digest(folder: Path) -> bool:
    """Whether the manifest is as it was written, whatever git has done to its line ends."""
    lines = (folder / MANIFEST).read_bytes().splitlines()
    stated = _DIGEST_LINE.fullmatch(lines.pop(1)) if len(lines) > 1 else None
    return stated is not None and stated[1].decode() == _digest(lines)


def _digest(lines: list[bytes]) -> str:
    """The SHA-256 of these lines, with Unix line ends."""
    return hashlib.sha256(b"\n".join(lines)).hexdigest()
