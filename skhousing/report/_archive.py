"""The zip archive that a market file is: its manifest, its checksums and its limits."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

#: Raise it with any change to the manifest or the tables, and go on reading the others.
FORMAT = 1
_KIND, _MANIFEST, _CONTENTS = "skhousing market", "manifest.json", "market"
# A model of 60,000 sales takes under 100 MB, and real files expand about fourfold.
_MAX_BYTES, _MAX_EXPANSION, _MAX_MANIFEST_BYTES = 4 * 2**30, 50, 2**24
_ZIP_HEADER_BYTES = 30  # before the name of a member
_FASTEST = 1  # of zip's levels of compression
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)

DAMAGED = "It is damaged, or was altered. Restore it from a copy, or fit again."
_FOREIGN = "It is not a market file. Make one with `skhousing fit`."


def pack(
    market: Mapping[str, Any], versions: Mapping[str, str], parts: Mapping[str, bytes]
) -> bytes:
    """Return an archive of some parts, and a manifest that describes the market."""
    manifest = {
        "kind": _KIND,
        "format": FORMAT,
        "versions": versions,
        _CONTENTS: market,
        "sha256": _checksums(market, parts),
    }
    text = json.dumps(manifest, indent=1, allow_nan=False).encode()
    members = {_MANIFEST: text, **parts}
    expanded = sum(map(len, members.values()))
    content = _zip(members, zipfile.ZIP_DEFLATED)
    # A table that is mostly zeros can shrink further than opening allows.
    if expanded > _limit(len(content)):
        content = _zip(members, zipfile.ZIP_STORED)
    _check_size(expanded, len(content))
    return content


def _zip(members: Mapping[str, bytes], method: int) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method, compresslevel=_FASTEST) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def unpack(path: Path) -> tuple[dict[str, Any], dict[str, str], dict[str, bytes]]:
    """Invert :func:`pack`, and refuse any file that it did not make."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise ValueError(_FOREIGN)
        try:
            with zipfile.ZipFile(file) as archive:
                expanded = sum(member.file_size for member in archive.infolist())
                _check_size(expanded, path.stat().st_size)
                manifest = _read_manifest(archive)
                names = [name for name in archive.namelist() if name != _MANIFEST]
                # A zip tool may add an entry for a folder.
                parts = {n: _read(archive, n) for n in names if not n.endswith("/")}
        except (*_DAMAGE, OSError) as error:
            raise ValueError(DAMAGED) from error
    market, versions = manifest.get(_CONTENTS), manifest.get("versions")
    is_whole = isinstance(market, dict) and isinstance(versions, dict)
    if not is_whole or manifest.get("sha256") != _checksums(market, parts):
        raise ValueError(DAMAGED)
    return manifest[_CONTENTS], manifest["versions"], parts


def begins_with_manifest(path: Path) -> bool:
    """Return whether a file is a zip whose first member is named as the manifest."""
    with path.open("rb") as file:
        header, name = file.read(_ZIP_HEADER_BYTES), file.read(len(_MANIFEST))
    return header.startswith(b"PK") and name == _MANIFEST.encode()


def _checksums(market: Any, parts: Mapping[str, bytes]) -> dict[str, str]:
    contents = {**parts, _CONTENTS: json.dumps(market, sort_keys=True).encode()}
    return {name: sha256(content).hexdigest() for name, content in contents.items()}


def _limit(size: int) -> int:
    """Return the most that a file of some size may expand to."""
    return min(_MAX_BYTES, _MAX_MANIFEST_BYTES + _MAX_EXPANSION * size)


def _check_size(expanded: int, size: int) -> None:
    if expanded > (limit := _limit(size)):
        raise ValueError(
            f"It would expand to {expanded >> 20:,} MB, and the limit for a market "
            f"file of its size is {limit >> 20:,} MB. Fit on fewer sales."
        )


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    """Read no more than a part's stated size, even if its stream is longer."""
    member = archive.getinfo(name)
    # Python bounds the expansion of no other method.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(DAMAGED)
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def _read_manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    if _MANIFEST not in archive.namelist():
        raise ValueError(_FOREIGN)
    if archive.getinfo(_MANIFEST).file_size > _MAX_MANIFEST_BYTES:
        raise ValueError(DAMAGED)
    try:
        manifest = json.loads(_read(archive, _MANIFEST))
    except ValueError as error:
        raise ValueError(DAMAGED) from error
    if not isinstance(manifest, dict) or manifest.get("kind") != _KIND:
        raise ValueError(_FOREIGN)
    number = manifest.get("format")
    if isinstance(number, int) and number > FORMAT:
        raise ValueError(
            f"It has format {number}, and this release reads up to format {FORMAT}. "
            "Upgrade skhousing."
        )
    if number != FORMAT:
        raise ValueError(DAMAGED)
    return manifest
