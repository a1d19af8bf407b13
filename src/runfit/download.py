"""Fetch a raw file that the config names by address and hash."""

from pathlib import Path

import pooch

from runfit.errors import InputError

_TIMEOUT_SECONDS = 30


def download(path: str, url: str, sha256: str) -> None:
    """The file appears at `path` only once it is whole and its hash is right."""
    target = Path(path).expanduser()
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(
            url,
            f"sha256:{sha256}",
            fname=target.name,
            path=target.parent,
            downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=2**20),
        )
    except ValueError as error:
        raise InputError(
            f"{path}: the download does not have the SHA-256 in the config, and was discarded. "
            "Check `url` and `sha256`."
        ) from error
    except OSError as error:
        # The error's own text repeats the address, which may hold a token.
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else error.strerror or type(error).__name__
        raise InputError(
            f"{path}: the download failed ({cause}). Check `url` and the network and run again, "
            "or put the file there yourself."
        ) from error
