"""The folder that an editor means, however it spells it."""

import re
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

_WSL = ("wsl.localhost", "wsl$")


def of(address: object) -> Path | None:
    """None for what is neither a path nor the URI of a file."""
    try:
        path = path_of(address, sys.platform) if isinstance(address, str) else ""
    except ValueError:
        return None
    return Path(path) if path and "\0" not in path else None


def path_of(address: str, platform: str) -> str:
    if re.match(r"(?i)file:", address):
        url = urlsplit(address)
        address, host = unquote(url.path), unquote(url.netloc)
        if host.lower() in _WSL and platform != "win32":  # the first folder is the distribution
            return "/" + address.lstrip("/").partition("/")[2]
        if host.lower() not in ("", "localhost"):
            address = f"{host}{address}" if host.endswith(":") else f"//{host}{address}"
    elif re.match(r"[\w+.-]{2,}://", address):
        return ""
    return re.sub(r"^/(?=[A-Za-z]:)", "", address)  # as in /c:/Users
