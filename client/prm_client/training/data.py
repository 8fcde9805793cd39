"""A downloaded `trl_prm` export, and the note that a trained model keeps of it."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from prm_client.errors import SettingError

NOTE, MANIFEST = "prm.json", "manifest.json"


class Row(msgspec.Struct):
    prompt: str
    completions: list[str]
    labels: list[bool]


class Note(msgspec.Struct):
    """Lies in the model's folder, so that scoring sees traces as training did."""

    max_length: int
    manifest: str  # the SHA-256 of the export's, which tells the server what it was trained on


class _Manifest(msgspec.Struct):
    format: str
    files: list[dict[str, object]]


def manifest_of(folder: Path) -> _Manifest:
    advice = "Make one with: prm pull PROJECT -f trl_prm --split 0.3 -o FOLDER"
    try:
        manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=_Manifest)
    except (FileNotFoundError, msgspec.DecodeError):
        raise SettingError(f"{folder} is not a downloaded export. {advice}") from None
    if manifest.format != "trl_prm":
        raise SettingError(f"{folder} is a {manifest.format} export, not trl_prm. {advice}")
    return manifest


def rows_of(folder: Path, side: str) -> Iterator[Row]:
    """From the files that the manifest lists, since an earlier pull may have left others."""
    for name in (str(file["name"]) for file in manifest_of(folder).files):
        if name.startswith(side) and name.endswith(".jsonl"):
            with (folder / name).open("rb") as lines:
                yield from (msgspec.json.decode(line, type=Row) for line in lines)
        elif name.startswith(side) and name.endswith(".parquet"):
            from pyarrow.parquet import ParquetFile

            for batch in ParquetFile(folder / name).iter_batches(16):
                yield from msgspec.convert(batch.to_pylist(), list[Row])
