"""What is to be built: the checked config, each data set's files, and each job's settings."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from runfit.errors import InputError
from runfit.files import FORMAT_VERSION, digest, load_record, save_record, slug
from runfit.ingest.settings import ParseSettings
from runfit.labels import ALL
from runfit.planning import digests, state
from runfit.planning.config import Settings, groupings, load_config
from runfit.planning.ownership import DATASET_PARTS, INDEX_PARTS
from runfit.planning.sources import batch, find_sources
from runfit.planning.versions import versions
from runfit.privacy import public_config

# Below this many bytes, a job's time goes on imports, and a second thread would sit idle.
_THREADED_BYTES = 16 * 2**20
_LARGE_BYTES, _HUGE_BYTES = 2**28, 2**31
_THREADS = 4


class Plan:
    def __init__(
        self,
        config: Mapping[str, Any],
        configfiles: Collection[str | Path] = (),
        *,
        on_node: bool = False,
    ) -> None:
        """A job `on_node` of a cluster keeps to the files that were found when the run began."""
        self.config = load_config(config)
        self.output: str = self.config["output"].rstrip("/")
        self.datasets = {dataset["name"]: dataset for dataset in self.config["datasets"]}
        if on_node:
            self.found = load_record(state.LAST_PLAN)["found"]
            return
        state.hold_activity_lock()
        state.clear_old_stashes()
        digests.recall()
        self.found = {
            name: _look_for_files(each, configfiles) for name, each in self.datasets.items()
        }
        digests.remember()
        self._keep_raw_files_apart()
        record = {
            "config": self.config,
            "found": self.found,
            "manifests": {name: self.manifest(name) for name in self.datasets},
        }
        save_record(state.LAST_PLAN, record)

    def pick(self, name: str, *keys: str) -> Settings:
        """Those of a data set's settings that are set; `seed` is the workflow's."""
        settings = {"seed": self.config["seed"], **self.datasets[name]}
        return {key: settings[key] for key in keys if key in settings}

    def groupings(self, name: str) -> dict[str, str]:
        """The whole data set and each grouping, by a name that is safe in a path."""
        return {slug(each): each for each in [ALL, *groupings(self.datasets[name])]}

    def batches(self, name: str) -> list[str]:
        return sorted(self.found[name]["batches"], key=int)

    def threads(self, name: str) -> int:
        return _THREADS if self._size(name) > _THREADED_BYTES else 1

    def parsing_threads(self, name: str) -> int:
        """Small files are mostly Python's work, so their batches go faster side by side."""
        small = all(source["bytes"] <= _THREADED_BYTES for source in self._sources(name))
        return 1 if small and len(self.batches(name)) > 1 else self.threads(name)

    def heavy_threads(self, name: str) -> int:
        """For the analyses that take most memory, so that on huge data each runs alone."""
        return _THREADS if self._size(name) > _HUGE_BYTES else 1

    @property
    def is_large(self) -> bool:
        """Whether the tallies take far more memory than idle workers do, and yet leave room."""
        return _LARGE_BYTES < max(map(self._size, self.datasets)) <= _HUGE_BYTES

    @property
    def starts_ahead(self) -> bool:
        """Whether there is memory for workers that wait for their jobs."""
        return self.is_large or max(map(self.threads, self.datasets)) == 1

    def drawing_threads(self) -> int:
        """Two only for a lone data set of scores, whose figures would leave a core idle."""
        dataset, *others = self.datasets.values()
        return 2 if not others and dataset["kind"] == "scores" and self.starts_ahead else 1

    def parsing(self, name: str) -> Settings:
        return ParseSettings.pick(self.datasets[name])

    def parse_job(self, name: str, number: str) -> Settings:
        bundles = self.found[name]["batches"][number]
        downloads = [entry for entry in self.datasets[name]["files"] if isinstance(entry, dict)]
        return {
            "sources": state.stash(
                [{each["path"]: each["sha256"] for each in some} for some in bundles]
            ),
            "downloads": state.stash(downloads),
            "problem": self.found[name]["problem"],
            "parsing": self.parsing(name),
            "parser": digest(versions()),
        }

    def collect_job(self, name: str) -> Settings:
        return {"parsing": self.parsing(name), **self.pick(name, "max_rejected")}

    def manifest(self, name: str) -> Settings:
        """All that decides a data set's results."""
        return {
            "format": FORMAT_VERSION,
            "seed": self.config["seed"],
            "versions": versions(),
            "config": public_config(self.datasets[name]),
            "inputs": {source["path"]: source["sha256"] for source in self._sources(name)},
        }

    def _keep_raw_files_apart(self) -> None:
        output = Path(self.output).resolve()
        places = {output / part for part in INDEX_PARTS}
        places |= {
            (output / name).resolve() / part for name in self.datasets for part in DATASET_PARTS
        }
        folders: dict[str, list[str]] = {}
        for name in self.datasets:
            for source in self._sources(name):
                folder, slash, file = source["path"].rpartition("/")
                folders.setdefault(folder + slash, []).append(file)
        for folder, files in folders.items():
            real = Path(folder).resolve()
            named = {place.name for place in places if place.parent == real}
            inside = not places.isdisjoint([real, *real.parents])
            if file := next((file for file in files if inside or file in named), None):
                raise InputError(
                    f"{folder}{file} is among `files`, but lies where runfit writes its results. "
                    "Move it, or set another `output` in the config."
                )

    def _size(self, name: str) -> int:
        return sum(source["bytes"] for source in self._sources(name))

    def _sources(self, name: str) -> list[Settings]:
        batches = self.found[name]["batches"].values()
        return sorted(
            (each for part in batches for bundle in part for each in bundle),
            key=lambda each: each["path"],
        )


def presentation(dataset: Settings) -> Settings:
    """The fields of `Results`."""
    keys = ("kind", "description", "simulated", "unit", "labels", "self_reported", "one_player")
    return {key: dataset[key] for key in keys} | {
        "title": dataset.get("title", dataset["name"]),
        "groupings": groupings(dataset),
        "cause": dataset["columns"].get("cause"),
        "has_players": "player" in dataset["columns"],
        "roles": list(dataset["columns"]),
        "lower_is_better": dataset["better"] == "lower",
    }


def _look_for_files(dataset: Settings, configfiles: Collection[str | Path]) -> Settings:
    try:
        return {"batches": batch(find_sources(dataset["files"], configfiles)), "problem": None}
    except InputError as error:
        # Left to the data set's first job, so that the other data sets are still built.
        return {"batches": {"0": []}, "problem": str(error)}
