"""The Hugging Face cache and hub. Looking in the cache loads no client and asks no server."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TypeVar

import huggingface_hub  # each of its functions loads on first use, which takes a quarter second
from huggingface_hub import constants

from vecmem_models.errors import ModelError

T = TypeVar("T")
_PAUSES = (0.5, 1, 2, 4)  # seconds between tries
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_BROKEN_CONNECTIONS = ("ReadError", "RemoteProtocolError")
_PROXIES = ("https_proxy", "http_proxy", "all_proxy")


def assets() -> Path:
    """Where the cache keeps what libraries derive from its downloads."""
    return Path(constants.HF_ASSETS_CACHE, "vecmem", "models")


def snapshot(repo: str, revision: str) -> Path:
    """Where the cache keeps a revision's files, whether or not they are there."""
    folder = constants.REPO_ID_SEPARATOR.join(["models", *repo.split("/")])
    return Path(constants.HF_HUB_CACHE, folder, "snapshots", revision)


def _ask(request: Callable[..., T]) -> T:
    """With no telemetry, and with the user's token only if the hub refuses to answer without."""
    from huggingface_hub.errors import HfHubHTTPError

    # Not by its environment variable, which a program that imported the hub first has read already.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        return request(token=False)
    except HfHubHTTPError as error:
        if error.response.status_code not in (401, 403):
            raise
        return request(token=None)


def _may_pass(error: Exception) -> bool:
    """A server's bad moment, or a connection that broke. With no network, waiting gains nothing."""
    if (status := getattr(getattr(error, "response", None), "status_code", None)) is not None:
        return status in _PASSING_STATUSES
    return type(error).__name__ in _BROKEN_CONNECTIONS  # the hub's releases differ in their client


def _insist(request: Callable[..., T]) -> T:
    for pause in _PAUSES:
        try:
            return _ask(request)
        except Exception as error:
            if not (
                _may_pass(error)
                or (isinstance(error.__cause__, Exception) and _may_pass(error.__cause__))
            ):
                raise
        time.sleep(pause)
    return _ask(request)


def listing(repo: str, revision: str | None) -> tuple[str, list[str]]:
    """A repository's commit and files."""
    try:
        info = _insist(partial(huggingface_hub.model_info, repo, revision=revision))
    except Exception as error:
        hint = "check the name (see `vecmem model list`) and the network"
        found = unreachable(repo, error)
        raise ModelError(found.message, found.hint if _proxy_hint(error) else hint) from error
    return revision or str(info.sha), [file.rfilename for file in info.siblings or ()]


def download(repo: str, revision: str, files: Iterable[str]) -> Path:
    """Fetch files into the cache, with a progress bar on stderr, and return their folder."""
    import logging

    def fetch(name: str, token: bool | None) -> None:
        # The download itself retries for half a minute when there is no network.
        url = huggingface_hub.hf_hub_url(repo, name, revision=revision)
        huggingface_hub.get_hf_file_metadata(url, token=token)
        huggingface_hub.hf_hub_download(repo, name, revision=revision, token=token)

    # Its advice about access tokens does not apply to public models.
    logging.getLogger("huggingface_hub.utils._http").setLevel(logging.ERROR)
    try:
        for name in files:
            _insist(partial(fetch, name))
    except Exception as error:  # the hub's errors share no base class with its HTTP client's
        raise unreachable(repo, error) from error
    return snapshot(repo, revision)


def _proxy_hint(error: Exception) -> str:
    """The variable is named and not shown, since its value may hold a password."""
    named = [name for name, value in os.environ.items() if value and name.lower() in _PROXIES]
    socks = " and ".join(name for name in named if os.environ[name].lower().startswith("socks"))
    if socks and isinstance(error, ImportError):
        return f"{socks} names a SOCKS proxy: install socksio beside vecmem, or unset it"
    if socks and isinstance(error, ValueError) and "proxy" in str(error):
        return f"{socks} must begin socks5:// or socks5h://, the only SOCKS that the hub's client knows"
    if named and type(error).__name__ in ("ProxyError", "ConnectError", "ConnectTimeout"):
        return f"check the proxy in {' and '.join(named)}, or set VECMEM_MODEL to a model folder"
    return ""


def unreachable(repo: str, error: Exception) -> ModelError:
    cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
    cause = re.sub(r"://[^/@\s]*@", "://", cause)
    return ModelError(
        f"could not download {repo}: {cause[:160]}",
        _proxy_hint(error)
        or "run `vecmem init` when you are online, or set VECMEM_MODEL to a model folder",
    )
