"""Builds the package for pip (PEP 517 and 660), with only the standard library."""

from __future__ import annotations

import base64
import hashlib
import io
import tarfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
VERSION = "0.2.0"
STEM = f"bench_env-{VERSION}"
METADATA = f"""Metadata-Version: 2.1
Name: bench-env
Version: {VERSION}
Summary: OSWorld's DesktopEnv and a Gymnasium-style environment, over bench serve
License: Apache-2.0
Requires-Python: >=3.9
""".encode()
WHEEL = b"Wheel-Version: 1.0\nGenerator: bench\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def _sources() -> dict[str, bytes]:
    return {f"bench_env/{file.name}": file.read_bytes() for file in (HERE / "bench_env").iterdir() if file.is_file()}


def _write_wheel(folder: str, files: dict[str, bytes]) -> str:
    info, name, record = f"{STEM}.dist-info", f"{STEM}-py3-none-any.whl", ""
    with zipfile.ZipFile(Path(folder, name), "w") as wheel:
        for path, data in {**files, f"{info}/METADATA": METADATA, f"{info}/WHEEL": WHEEL}.items():
            wheel.writestr(path, data)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            record += f"{path},sha256={digest},{len(data)}\n"
        wheel.writestr(f"{info}/RECORD", f"{record}{info}/RECORD,,\n")
    return name


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    return _write_wheel(wheel_directory, _sources())


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    return _write_wheel(wheel_directory, {"bench_env.pth": f"{HERE}\n".encode()})


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    own = {name: (HERE / name).read_bytes() for name in ("pyproject.toml", "build_backend.py")}
    with tarfile.open(Path(sdist_directory, f"{STEM}.tar.gz"), "w:gz") as archive:
        for path, data in {**_sources(), **own, "PKG-INFO": METADATA}.items():
            entry = tarfile.TarInfo(f"{STEM}/{path}")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return f"{STEM}.tar.gz"
