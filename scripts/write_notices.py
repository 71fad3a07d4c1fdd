"""Print the licences of the libraries in a portable build, from their installed packages."""

import json
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

DEBIAN = {
    "CLI11": "libcli11-dev",
    "FarmHash": "libfarmhash-dev",
    "FlatBuffers": "libflatbuffers-dev",
    "fmt": "libfmt-dev",
    "Highway": "libhwy-dev",
    "libdeflate": "libdeflate-dev",
    "libwebp": "libwebp-dev",
    "protozero": "libprotozero-dev",
    "RapidJSON": "rapidjson-dev",
    "stb": "libstb-dev",
    "utf8proc": "libutf8proc-dev",
}
CONDA = ["libjpeg-turbo", "libpng", "re2", "zlib"]

PREFACE = """\
vivace is under the Apache License 2.0. Its binaries hold code from the libraries below, and from
GCC's libstdc++, under the GCC Runtime Library Exception. This software is based in part on the work
of the Independent JPEG Group."""


def licences(toolchain: Path) -> Iterator[tuple[str, str]]:
    """Yield each library's name and the text of its licence."""
    for name, package in DEBIAN.items():
        yield name, Path(f"/usr/share/doc/{package}/copyright").read_text()
    for name in CONDA:
        (record,) = toolchain.glob(f"conda-meta/{name}-[0-9]*.json")
        yield from conda_licences(json.loads(record.read_text()))
    for file in sorted((toolchain.parent / "sentencepiece").glob("**/LICENSE")):
        yield f"SentencePiece: {file.parent.name}", file.read_text()
    nanobind = metadata.distribution("nanobind")
    yield "nanobind", Path(str(nanobind.locate_file(licence_of(nanobind)))).read_text()
    header = Path(str(nanobind.locate_file("nanobind/ext/robin_map/include/tsl/robin_map.h")))
    yield "robin-map", header.read_text().partition("*/")[0] + "*/"
    # Debian's files refer to this one, rather than repeat it.
    yield "Apache License 2.0", Path("/usr/share/common-licenses/Apache-2.0").read_text()


def conda_licences(record: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the same for an installed conda package."""
    for file in sorted(Path(record["extracted_package_dir"], "info/licenses").rglob("*")):
        if file.is_file():
            yield record["name"], file.read_text()


def section(title: str, text: str) -> str:
    return f"\n{'=' * 80}\n{title}\n{'=' * 80}\n\n{text.strip()}"


def licence_of(package: metadata.Distribution) -> str:
    """Return the path of a Python package's licence."""
    return next(str(file) for file in package.files or [] if file.name == "LICENSE")


if __name__ == "__main__":
    print(PREFACE)
    for title, text in licences(Path(sys.argv[1])):
        print(section(title, text))
