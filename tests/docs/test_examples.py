"""Runs the code in the manual, among small models that have the names that it uses.

The compiled languages need VIVACE_BUILD, the build folder, which `make` sets.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from api_models import FOLDER, ROOT
from manual import examples

import vivace

FIXTURES = ROOT / "tests" / "fixtures"
BUILD = Path(os.environ.get("VIVACE_BUILD", ROOT / "build" / "release"))


def each(language):
    found = examples(language)
    return pytest.mark.parametrize("code", found.values(), ids=found)


def built(name):
    if not (BUILD / name).exists():
        pytest.skip(f"{name} is not built")
    return BUILD / name


def run(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(autouse=True)
def among_models(tmp_path, monkeypatch):
    shutil.copytree(FIXTURES / "docs", tmp_path, dirs_exist_ok=True)
    shutil.copy(FIXTURES / "tflite" / "detector.tflite", tmp_path / "ssd.tflite")
    shutil.copy(FOLDER / "colour.h5", tmp_path / "detector.tflite")  # It takes 2 by 2 pixels.
    monkeypatch.chdir(tmp_path)


@each("python")
def test_python(code):
    if "vivace.spark" in code:
        pytest.skip("tests/spark runs it")
    names = {"vivace": vivace, "model": vivace.load("sentiment.h5"), "x": np.ones((2, 50))}
    names["inputs"] = [np.ones(s.shape, s.dtype) for s in vivace.load("ssd.tflite").inputs]
    if "from_keras" in code:
        network = pytest.importorskip("keras").models.load_model("dqn.h5")
        network.compile("sgd", "mse")
        names |= {"network": network, "states": np.ones((2, 8)), "targets": np.ones((2, 4))}
    exec(code, names)


def compile_and_run(compiler, file, source):
    Path(file).write_text(source)
    folder = built("libvivace.so").parent
    flags = [f"-I{ROOT / 'include'}", f"-L{folder}", "-lvivace", f"-Wl,-rpath,{folder}"]
    run(*compiler, file, "-o", "example", *flags)
    run("./example")


@each("c")
def test_c(code):
    start = '#include <stdio.h>\n#include "vivace/vivace.h"\nint main(void) {\n'
    compile_and_run(["cc"], "example.c", f"{start}{code}}}\n")


@each("cpp")
def test_cpp(code):
    compile_and_run(["c++", "-std=c++20"], "example.cc", code)


@each("java")
def test_java(code):
    if "Model model =" not in code:
        code = f'Model model = Model.load(Path.of("saved_model"));\n{code}'
    imports = "".join(
        f"import {name}.*;" for name in ("dev.vivace", "java.nio.file", "java.time", "java.util")
    )
    main = f"public static void main(String[] arguments) throws Exception {{\n{code}}}"
    Path("Example.java").write_text(f"{imports}\nclass Example {{ {main} }}")
    run("java", "-cp", built("java/vivace.jar"), "Example.java")


@each("csharp")
def test_dotnet(code):
    folder = built("dotnet/bin/Vivace/release/Vivace.dll").parent
    start = "using Vivace;\nint width = 4, height = 4, stride = 16;\nvar frame = new byte[64];\n"
    if "var model =" not in code:
        start += 'using var model = Model.Load("saved_model");\n'
    Path("Program.cs").write_text(start + re.sub(r"^using Vivace;", "", code))
    Path("Example.csproj").write_text(f"""<Project Sdk="Microsoft.NET.Sdk">
      <PropertyGroup>
        <OutputType>Exe</OutputType><TargetFramework>net8.0</TargetFramework>
        <RollForward>Major</RollForward><ImplicitUsings>enable</ImplicitUsings>
        <RestoreSources>.</RestoreSources><NuGetAudit>false</NuGetAudit>
      </PropertyGroup>
      <ItemGroup>
        <Reference Include="{folder}/Vivace.dll" />
        <None Include="{folder}/libvivace.so" Link="libvivace.so" CopyToOutputDirectory="Always" />
      </ItemGroup>
    </Project>""")
    run(ROOT / "scripts" / "dotnet", "run")
