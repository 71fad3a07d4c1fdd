"""Put the server of a portable build in dist/, as a wheel that has its libraries too.

auditwheel would start the program through Python, and leave out the C++ library.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from write_notices import conda_licences, section

VERSION = Path("VERSION").read_text().strip()
METADATA = f"""\
Metadata-Version: 2.4
Name: vivace-server
Version: {VERSION}
Summary: The model server that `vivace serve` starts
License-Expression: Apache-2.0
License-File: NOTICES.txt
Requires-Dist: vivace=={VERSION}
"""


def place(source: Path, target: Path, search_path: str) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    subprocess.run(["strip", "--strip-unneeded", target], check=True)
    subprocess.run(["patchelf", "--force-rpath", "--set-rpath", search_path, target], check=True)


def notices(build: Path, libraries: Path, names: set[str]) -> str:
    """Return the engine's notices, and those of the packages that own these libraries."""
    parts = [(build / "NOTICES.txt").read_text()]
    parts.append(section("Boost", Path("/usr/share/doc/libboost1.81-dev/copyright").read_text()))
    for path in sorted(libraries.glob("conda-meta/*.json")):
        record = json.loads(path.read_text())
        if names & {Path(file).name for file in record["files"]}:
            parts += [section(*licence) for licence in conda_licences(record)]
    return "\n".join(parts)


def main(build: Path, libraries: Path, platform: str) -> None:
    program = build / "bin/vivace-server"
    loaded = subprocess.check_output(
        ["ldd", program], text=True, env={"LD_LIBRARY_PATH": f"{libraries}/lib"}
    )
    names = set(re.findall(rf"(\S+) => {re.escape(str(libraries))}/", loaded))
    with tempfile.TemporaryDirectory() as root:
        data, info = (Path(root, f"vivace_server-{VERSION}.{x}") for x in ("data", "dist-info"))
        place(program, data / "scripts/vivace-server", "$ORIGIN/../lib/vivace-server")
        for name in names:
            place(libraries / "lib" / name, data / "data/lib/vivace-server" / name, "$ORIGIN")
        (info / "licenses").mkdir(parents=True)
        (info / "licenses/NOTICES.txt").write_text(notices(build, libraries, names))
        (info / "METADATA").write_text(METADATA)
        (info / "WHEEL").write_text(
            f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-{platform}\n"
        )
        subprocess.run([sys.executable, "-m", "wheel", "pack", "-d", "dist", root], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
