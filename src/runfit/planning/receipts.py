"""What each job was given and what it wrote. A job runs again unless its receipt still holds."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from runfit.files import checksum, digest, load_record, save_record
from runfit.planning.digests import Fingerprint, files_in, fingerprint, trust

RECEIPTS = ".receipts"
_SEAL = ".seal"


class Receipts:
    """Those in one folder, of a data set or of the index. Each is named after its job's log."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.by_job = {path.stem: load_record(path) for path in folder.glob(f"{RECEIPTS}/*.json")}
        self.files: dict[str, Fingerprint] = {}
        for receipt in filter(None, self.by_job.values()):
            self.files.update(receipt["files"])
        trust(self.files)
        self._contents: dict[Path, dict[str, str]] = {}

    def describe(self, task: Sequence[str], inputs: Iterable[Path]) -> str:
        """A digest of a job's step, settings and code, and of what its inputs hold now."""
        return digest([task, [[path.name, self._content(path)] for path in inputs]])

    def issue(
        self, job: str, given: str, written: Mapping[Path, Path], cached: Iterable[Path]
    ) -> None:
        """`written` says where each output is now, and `cached` what they rely on in a cache."""
        files = {
            self.name(output / file.relative_to(place)): fingerprint(file, checksum)
            for output, place in written.items()
            for file in files_in(place)
        }
        receipt = {"given": given, "files": files, "cached": list(map(self.name, cached))}
        save_record(self.folder / RECEIPTS / f"{job}.json", receipt)

    def holds(self, job: str, given: str, outputs: Iterable[Path]) -> bool:
        receipt = self.by_job.get(job)
        if not receipt or receipt["given"] != given:
            return False
        found = {
            self.name(output / name): content
            for output in outputs
            for name, content in self._content(output).items()
        }
        return found == _contents(receipt["files"]) and all(
            is_sealed(self.folder / name) for name in receipt["cached"]
        )

    def name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def _content(self, path: Path) -> dict[str, str]:
        if path not in self._contents:
            self._contents[path] = _contents(_fingerprints(path))
        return self._contents[path]


def seal(entry: Path) -> None:
    """Vouch for all that a folder in a cache now holds."""
    save_record(entry / _SEAL, files := _fingerprints(entry))
    trust(files)


def is_sealed(entry: Path) -> bool:
    trust(files := load_record(entry / _SEAL))
    return bool(files) and _contents(files) == _contents(_fingerprints(entry))


def _fingerprints(path: Path) -> dict[str, Fingerprint]:
    files = (file for file in files_in(path) if file.name != _SEAL)
    return {file.relative_to(path).as_posix(): fingerprint(file, checksum) for file in files}


def _contents(files: Mapping[str, Any]) -> dict[str, str]:
    return {name: content for name, (content, _) in files.items()}
