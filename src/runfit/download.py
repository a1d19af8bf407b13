"""Fetch a raw file that the config names by address and hash."""

import gzip
import shutil
import zlib
from pathlib import Path

import requests
import urllib3
from requests.adapters import HTTPAdapter

from runfit import files
from runfit.errors import InputError

_TIMEOUT_SECONDS = 30
_RETRY = urllib3.Retry(
    3,
    backoff_factor=0.5,
    status_forcelist=(429, 500, 502, 503, 504),
    raise_on_status=False,
    respect_retry_after_header=False,  # which may ask for hours
)


def download(path: str, url: str, sha256: str) -> None:
    """The file appears at `path` only once it is whole and its hash is right."""
    target = Path(path).expanduser()
    sent, unpacked = (target.with_name(f".{target.name}.{form}.download") for form in "12")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        encoding = _fetch(url, sent)
        # Servers say this both of a stored .gz file and of one that they pack for the journey.
        if encoding in ("gzip", "x-gzip") and files.sha256(sent) != sha256.lower():
            with gzip.open(sent) as packed, unpacked.open("wb") as file:
                shutil.copyfileobj(packed, file)
            unpacked.replace(sent)
        if files.sha256(sent) != sha256.lower():
            raise InputError(
                f"{path}: the download does not have the SHA-256 in the config, and was discarded. "
                "Check `url` and `sha256`."
            )
        sent.replace(target)
    except (OSError, EOFError, zlib.error, urllib3.exceptions.HTTPError) as error:
        # The error's own text repeats the address, which may hold a token.
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else getattr(error, "strerror", None)
        raise InputError(
            f"{path}: the download failed ({cause or type(error).__name__}). Check `url` and the "
            "network and run again, or put the file there yourself."
        ) from error
    finally:
        sent.unlink(missing_ok=True)
        unpacked.unlink(missing_ok=True)


def _fetch(url: str, target: Path) -> str:
    """Store the bytes as they are sent. Returns their content encoding."""
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
        headers = {"Accept-Encoding": "gzip"}
        with session.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            with target.open("wb") as file:
                shutil.copyfileobj(response.raw, file)
            return response.headers.get("Content-Encoding", "").lower()
