"""Each package, as a new user meets it: in a folder and an environment outside the checkout."""

import http.client
import json
import os
import platform
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import threading
import zipfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
VERSION = (ROOT / "VERSION").read_text().strip()
PREFIX = Path(os.environ["VIVACE_PREFIX"])
(WHEEL,) = ROOT.glob(f"dist/vivace-{VERSION}-*-manylinux_2_28_*.whl")
JAR = ROOT / f"dist/vivace-{VERSION}.jar"
NUGET = ROOT / f"dist/Vivace.{VERSION}.nupkg"

ANSWER = "20.5"  # sum.keras gives x0 + 2 x1 + 3 x2 + 10.
PREDICT = "import vivace; print(vivace.load('sum.keras').predict([[0.5, -1, 4]]).item())"
# Text goes through RE2, and an error through the C++ runtime.
MORE = """
import vivace
assert vivace.load('serving').run([['xababcy']], 'squeeze')['text'][0] == b'x-y'
try: vivace.load(b'junk')
except vivace.FormatError: print(vivace.__version__)
"""


def run(*command, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"} | variables
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.fixture(autouse=True)
def new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "tests/fixtures/api/sum.keras", ".")
    shutil.copytree(ROOT / "tests/fixtures/serving", "serving")
    Path("x.json").write_text("[[0.5, -1, 4]]")


def pip_install(what):
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", "install", what)


def check_python(*python):
    assert run(*python, "-c", PREDICT) == ANSWER
    assert run(*python, "-c", MORE) == VERSION


def check_program(*program):
    assert json.loads(run(*program, "run", "sum.keras", "x.json", "--json")) == {"y": [[20.5]]}
    assert VERSION in run(*program, "--version")


@pytest.mark.parametrize("package", [WHEEL, JAR, NUGET], ids=["wheel", "jar", "nuget"])
def test_a_package_is_small_has_notices_and_needs_only_an_old_system(package):
    assert package.stat().st_size < 12e6
    zipfile.ZipFile(package).extractall("all")
    files = {path.name: path for path in Path("all").rglob("*") if path.is_file()}
    assert all(name in files["NOTICES.txt"].read_text() for name in ("libpng", "libwebp"))
    binaries = [path for path in files.values() if path.read_bytes().startswith(b"\x7fELF")]
    headers = run("objdump", "-p", *binaries)
    system = r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so|ld-linux"
    for name in re.findall(r"NEEDED +(\S+)", headers):
        assert name in files or re.match(system, name)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))) <= 28
    assert max(map(int, re.findall(r"GLIBCXX_3\.4\.(\d+)", headers))) <= 24


def test_the_wheel():
    pip_install(WHEEL)
    check_python("env/bin/python")
    check_program("env/bin/vivace")


def test_the_wheel_on_the_oldest_glibc():
    """conda-forge's Python, started by the loader of the glibc that the build is against."""
    (glibc,) = ROOT.glob("build/toolchain/*/sysroot/lib64")
    (loader,) = glibc.glob("ld-linux*")
    conda = shutil.which("micromamba") or "conda"
    wanted = ["python={}.{}".format(*sys.version_info), "pip", "libstdcxx"]
    run(conda, "create", "-y", "-p", Path("env").absolute(), "-c", "conda-forge", *wanted)
    start = [loader, "--library-path", f"{glibc}:env/lib"]
    libc = "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
    assert run(*start, "env/bin/python", "-c", libc) == "glibc 2.28"
    run(
        "env/bin/pip",
        "install",
        f"--platform=manylinux_2_28_{platform.machine()}",
        "--only-binary=:all:",
        "--target=.",
        WHEEL,
    )
    check_python(*start, "env/bin/python")
    check_program(*start, "bin/vivace")


@pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap and chroot need root")
def test_the_wheel_in_a_bare_debian():
    packages = "--include=python3-minimal,python3-numpy"
    run("debootstrap", "--variant=minbase", packages, "bookworm", ".")
    zipfile.ZipFile(WHEEL).extractall(".")
    check_python("chroot", ".", "/usr/bin/python3")
    program = Path(f"vivace-{VERSION}.data/scripts/vivace")
    program.chmod(0o755)
    check_program("chroot", ".", program)


def test_the_sdist_holds_what_the_build_reads():
    with tarfile.open(ROOT / f"dist/vivace-{VERSION}.tar.gz") as archive:
        names = archive.getnames()
    folders = [
        "src",
        "include",
        "cmake",
        "apps/cli",
        "bindings/python",
        "CMakeLists.txt",
        "VERSION",
    ]
    needed = run("git", "-C", ROOT, "ls-files", *folders).split()
    assert {f"vivace-{VERSION}/{name}" for name in needed} <= set(names)


def test_pip_builds_from_git():
    pip_install(f"git+file://{ROOT}")
    check_python("env/bin/python")
    check_program("env/bin/vivace")


def test_a_maven_project():
    shutil.copytree(HERE / "maven", ".", dirs_exist_ok=True)
    shutil.copy(JAR, "vivace.jar")
    run("mvn", "-B", "-q", "compile")
    assert run("java", "-cp", "target/classes:vivace.jar", "User") == ANSWER


def test_a_dotnet_project():
    shutil.copytree(HERE / "dotnet", ".", dirs_exist_ok=True)
    shutil.copy(NUGET, ".")
    assert run(ROOT / "scripts/dotnet", "run") == ANSWER


def test_a_cmake_project():
    shutil.copytree(HERE / "cmake", "source")
    run("cmake", "-S", "source", "-B", ".", f"-DCMAKE_PREFIX_PATH={PREFIX}")
    run("cmake", "--build", ".")
    assert run("./user") == ANSWER


def test_pkg_config():
    where = {"PKG_CONFIG_PATH": str(PREFIX / "lib/pkgconfig")}
    assert run("pkg-config", "--modversion", "vivace", **where) == VERSION
    flags = run("pkg-config", "--cflags", "--libs", "vivace", **where).split()
    run("c++", "-std=c++20", HERE / "cmake/user.cc", *flags)
    assert run("./a.out", LD_LIBRARY_PATH=str(PREFIX / "lib")) == ANSWER


def test_the_installed_programs():
    check_program(PREFIX / "bin/vivace")
    assert VERSION in run(PREFIX / "bin/vivace", "serve", "--version")
    assert (PREFIX / "lib/libtensorflowlite_c.so").is_file()
    assert (PREFIX / "share/java/vivace.jar").is_file()


def test_the_server_extra():
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", "install", "--find-links", ROOT / "dist", f"{WHEEL}[server]")
    loaded = run("ldd", "env/bin/vivace-server")
    outside = re.findall(r"(\S+) => (?!\S*/lib/vivace-server/)", loaded)
    assert all(re.match(r"lib(c|m|dl|rt|pthread|resolv)\.so", name) for name in outside), outside
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        "env/bin/vivace",
        "serve",
        "serving",
        f"--rest_api_port={port}",
        "--port=0",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        watchdog = threading.Timer(30, server.kill)
        try:
            watchdog.start()
            assert any("REST is on" in line for line in server.stderr)
            connection = http.client.HTTPConnection("127.0.0.1", port)
            body = {"signature_name": "squeeze", "instances": ["xababcy"]}
            connection.request("POST", "/v1/models/serving:predict", json.dumps(body))
            assert json.load(connection.getresponse()) == {"predictions": ["x-y"]}
        finally:
            watchdog.cancel()
            server.kill()
