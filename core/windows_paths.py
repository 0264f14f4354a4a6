"""Folders that were recorded on Windows and are read elsewhere. They stand under the root, as /C:\\Users\\dev."""

import os

_DRIVES_IN_WSL = "/mnt"


def is_foreign(path: str) -> bool:
    if os.name == "nt":
        return False
    path = path.removeprefix("/")
    return path.startswith("\\\\") or (path[:1].isalpha() and path[1:3] in (":\\", ":/"))


def as_seen_here(path: str) -> str:
    """Under WSL, where that folder lies. Elsewhere, one spelling for it. Any other path stays as it is."""
    if not is_foreign(path):
        return path
    import ntpath

    plain = ntpath.normpath(path.removeprefix("/").replace("\\\\?\\UNC\\", "\\\\").removeprefix("\\\\?\\"))
    drive, rest = ntpath.splitdrive(plain)
    if drive.endswith(":"):
        mounted = os.path.join(_DRIVES_IN_WSL, drive[0].lower())
        return mounted + rest.replace("\\", "/") if os.path.isdir(mounted) else f"/{drive.upper()}{rest}"
    own = os.environ.get("WSL_DISTRO_NAME", "").lower()
    is_own_share = drive.lower() in (f"\\\\wsl$\\{own}", f"\\\\wsl.localhost\\{own}")
    return rest.replace("\\", "/") or "/" if is_own_share else f"/{plain}"
