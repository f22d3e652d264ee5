"""The Hugging Face cache and hub. Looking in the cache imports nothing and asks no server."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from vecmem_models.errors import ModelError


def _setting(variable: str, default: Path) -> Path:
    return Path(os.path.expandvars(os.environ.get(variable) or default)).expanduser()


def _hf_home() -> Path:
    return _setting("HF_HOME", _setting("XDG_CACHE_HOME", Path("~/.cache")) / "huggingface")


def _hub_cache() -> Path:
    return _setting("HF_HUB_CACHE", _setting("HUGGINGFACE_HUB_CACHE", _hf_home() / "hub"))


def assets() -> Path:
    """Where the cache keeps what libraries derive from its downloads."""
    return _setting("HF_ASSETS_CACHE", _hf_home() / "assets") / "vecmem" / "models"


def listing(repo: str, revision: str | None) -> tuple[str, list[str]]:
    """A repository's commit and files."""
    import huggingface_hub

    try:
        info = huggingface_hub.model_info(repo, revision=revision)
    except Exception as error:
        hint = "check the name (see `vecmem model list`) and the network"
        raise ModelError(unreachable(repo, error).message, hint) from error
    return revision or str(info.sha), [file.rfilename for file in info.siblings or ()]


def snapshot(repo: str, revision: str) -> Path:
    """Where the cache keeps a revision's files, whether or not they are there."""
    return _hub_cache() / f"models--{repo.replace('/', '--')}" / "snapshots" / revision


def download(repo: str, revision: str, files: Iterable[str]) -> Path:
    """Fetch files into the cache, with a progress bar on stderr, and return their folder."""
    import logging

    import huggingface_hub

    # Its advice about access tokens does not apply to public models.
    logging.getLogger("huggingface_hub.utils._http").setLevel(logging.ERROR)
    try:
        for name in files:
            # The download itself retries for half a minute when there is no network.
            huggingface_hub.get_hf_file_metadata(
                huggingface_hub.hf_hub_url(repo, name, revision=revision)
            )
            huggingface_hub.hf_hub_download(repo, name, revision=revision, cache_dir=_hub_cache())
    except Exception as error:  # the hub's errors share no base class with its HTTP client's
        raise unreachable(repo, error) from error
    return snapshot(repo, revision)


def unreachable(repo: str, error: Exception) -> ModelError:
    cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
    return ModelError(
        f"could not download {repo}: {cause[:160]}",
        "run `vecmem init` when you are online, or set VECMEM_MODEL to a model folder",
    )
