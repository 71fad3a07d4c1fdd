import json
import subprocess
import sys

import numpy as np
import pytest
from program import API, ARRAYS, PROGRAM, ROOT, answer, assert_close, call, failure, png, write

SUM = API / "sum.keras"  # y = x0 + 2 x1 + 3 x2 + 10
ROWS = np.array([[1, 0, 2], [0.5, -1, 4]])
SUMS = [[17], [20.5]]


@pytest.mark.parametrize(
    "array", [ROWS, ROWS.astype(">f4"), ROWS.astype("f2"), np.asfortranarray(ROWS), ROWS[..., None]]
)
def test_reads_arrays_of_any_layout(tmp_path, array):
    np.save(tmp_path / "x.npy", array)
    np.savez_compressed(tmp_path / "x.npz", array)
    assert answer("run", SUM, tmp_path / "x.npy") == {"y": SUMS}
    assert answer("run", SUM, f"x={tmp_path}/x.npz") == {"y": SUMS}


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        ("x.json", "[[1, 0, 2], [0.5, -1, 4]]", []),
        ("x.json", '{"x": [[1, 0, 2], [0.5, -1, 4]]}', []),
        ("x.json", '{"instances": [{"x": [1, 0, 2]}, {"x": [0.5, -1, 4], "id": 7}]}', []),
        ("x.jsonl", '[1, 0, 2]\r\n\r\n{"x": [5e-1, -1, 4]}', []),
        ("x.txt", "1 0 2\n0.5\t-1  4\n", []),
        ("x.csv", "1,0,2\n0.5,-1,4\n", []),
        ("x.CSV", '\ufeffa,b,c\r\n"1", 0, 2\r\n\r\n0.5,-1,4\r\n,,\r\n', []),
        ("x.csv", ",a,b,c\r0,1,0,2\r1,0.5,-1,4", []),
        ("x.csv", "x_2,id,x_0,x_1\n2,a,1,0\n4,b,0.5,-1\n", []),
        ("x.csv", 'x\n"[1, 0, 2]"\n"[0.5, -1, 4]"\n', []),
        ("x.csv", "sep=;\na;b;c\n1;0;2\n0,5;-1;4\n", ["--decimal-comma"]),
        ("x.csv", "Title\na,b,c\n1,0,2\n0.5,-1,4\n", ["--skip-lines", 1]),
        ("x.csv", "Title, 2024\n\na,b,c\n1,0,2\n0.5,-1,4\n", []),
        ("x.csv", "Title;;\n;;\na;b;c\n1;0;2\n0,5;-1;4\n", []),
        ("x.csv", '"Q3" report; final\nx_0,x_1,x_2\n1,0,2\n0.5,-1,4\n', []),
        ("x.csv", "# By: a, b\n# On: 2024\na,b,c\n1,0,2\n# note\n0.5,-1,4\n", []),
        ("x.csv", "# made by a script\n1,0,2\n0.5,-1,4\n", []),
        ("x.csv", "# x_2,x_0,x_1\n2,1,0\n4,0.5,-1\n", []),
        ("x.csv", "Who,Values,,\nid,X 0,X 1,X 2\np,1,0,2\nq,0.5,\u22121,4\n", []),
        ("x.csv", "size,size,mass\na,b,c\ncm,-,kg\n1,0,2\n0.5,-1,4\n", []),
        ("x.csv", "1,000;0;2\n0,5;-1;4\n", []),
        ("x.csv", "0,1,2\n1,0,2\n0.5,-1,4\n", ["--header"]),
        ("x.tsv", "c\tn\ta\tb\n2\tp\t1\t0\n4\tq\t0.5\t-1\n", ["--columns", "a,b,c"]),
    ],
)
def test_reads_rows_as_people_write_them(tmp_path, name, text, flags):
    assert answer("run", SUM, write(tmp_path / name, text), *flags) == {"y": SUMS}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.csv", "a,b,c\n1,2,3\n1,two,3\n", 'x.csv: line 3, column 2 ("b"): "two" is not a'),
        ("x.csv", "1,oops,3\n", "line 1, column 2"),
        ("x.csv", "a,b,c\n1,,3\n", "the value is missing"),
        ("x.csv", "a,b,c\n1,2\n", "line 2 has 2 columns"),
        ("x.csv", "a;b;c\n1,234;2;3\n", "could be 1234 or 1.234"),
        ("x.csv", 'a,b,c\n"1,234",2.5,3\n', "--decimal-comma"),
        ("x.csv", "a;b;c\n1.234;2,5;3\n", "could be 1.234 or 1234"),
        ("x.csv", "a;b;c\n" + "1.234;2;3\n" * 300 + "1;2,5;3\n", "may mean thousands"),
        ("x.csv", 'a,b,c\n"1,23,4",2,3\n', "is not a number"),
        ("x.csv", "a,b,c\nn/a,n/a,n/a\n1,2,3\n", '"n/a" is not a number'),
        ("x.csv", "a,b,c\n#N/A,1,2\n1,2,3\n", '"#N/A" is not a number'),
        ("x.csv", "1,2,3\nx_0,x_1,x_2\n1,2,3\n", "line 2, column 1"),
        ("x.csv", "0,1,2\n3,4,5\n", "--header or --no-header"),
        ("x.csv", "f2,f0,f1\n1,2,3\n", "numbered out of order"),
        ("x.csv", "a,b,c,label\n1,2,3,0\n", "--columns"),
        ("x.csv", 'a,b,c\n1,"2,3\n', "line 2, column 2: a quote is never closed"),
        ("x.csv", "a,b,c\n1,2,3\n".encode("utf-16"), "Save it as UTF-8"),
        ("x.csv", "a,b,c\n", "no rows"),
        ("x.jsonl", "[1, 2, 3]\n[1, 2 3]\n", "line 2, column 7"),
        ("x.jsonl", "[1, 2, 3]\n[1, 2]\n", "line 2: the row has shape (2,)"),
        ("x.json", "[[1, 2, 3], [1, null, 3]]", 'row 2: input "x": null is not a number'),
        ("x.json", "[[1, 2, 1e300]]", "does not fit in float32"),
        ("x.txt", "hello there\n", "--tokenizer"),
        ("x.npy", "hello", "not a .npy file"),
    ],
)
def test_says_where_a_file_is_wrong(tmp_path, name, text, message):
    assert message in failure("run", SUM, write(tmp_path / name, text))


@pytest.mark.parametrize(
    ("row", "number"),
    [
        ("-0,0339;0;0", -0.0339),
        ('"2,240.89",0,0', 2240.89),
        ("1.234,5;0;0", 1234.5),
        ("1\u202f234,5;0;0", 1234.5),
        ("1'234'567;0;0", 1234567),
        ('"12,34,567",0,0', 1234567),
        ("\u22122.5e\u22121,0,0", -0.25),
    ],
)
def test_reads_numbers_that_have_one_meaning(tmp_path, row, number):
    header = "a;b;c" if ";" in row else "a,b,c"
    found = answer("run", SUM, write(tmp_path / "x.csv", f"{header}\n{row}\n"))
    assert_close(found["y"], [[10 + number]])


@pytest.mark.parametrize(("name", "top"), [("x.txt", ""), ("x.csv", "Title\n\n{}\n")])
def test_a_blank_line_among_texts_is_a_row(tmp_path, name, top):
    model = API / "words.keras"
    top = top.format(answer("inspect", model)["signatures"][0]["inputs"][0]["name"])
    found = answer("run", model, write(tmp_path / name, top + "blue\n\n\nblue\n\n"))
    blank = answer("run", model, write(tmp_path / "blank.json", '[""]'))["y"]
    assert found == {"y": ["blue", *blank, *blank, "blue"]}


@pytest.mark.parametrize("name", ["x.txt", "x.jsonl", "x.csv"])
def test_says_which_line_a_row_of_numbers_is_from_after_a_gap(tmp_path, name):
    row = {"x.txt": "1 0 2", "x.jsonl": "[1, 0, 2]", "x.csv": "1,0,2"}[name]
    done = call("run", SUM, write(tmp_path / name, f"{row}\n\n{row}\n"))
    assert "line 2 holds no row, so row 2 is from line 3" in done.stderr


def test_later_files_follow_the_first_ones_order_of_columns(tmp_path):
    files = write(tmp_path / "1.csv", "a,b,c\n1,0,2"), write(tmp_path / "2.csv", "c,a,b\n4,.5,-1")
    done = call("run", SUM, *files, "--json")
    assert json.loads(done.stdout) == {"y": SUMS}
    assert '"a, b, c" in this order' in done.stderr


def test_refuses_a_truncated_or_pickled_array(tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, ROWS)
    assert "too short" in failure("run", SUM, write(path, path.read_bytes()[:-1]))
    np.save(path, ROWS.astype(object))
    assert "pickled" in failure("run", SUM, path)


def test_matches_columns_and_files_to_named_inputs(tmp_path):
    model, age, city = API / "tabular.keras", ARRAYS["tabular.x0"], ARRAYS["tabular.x1"]
    lines = ["City,note,age", *(f'{c},"a, b\nc",{a[0]}' for a, c in zip(age, city))]
    np.save(tmp_path / "age.npy", age)
    write(tmp_path / "city.json", json.dumps(city.tolist()))
    write(tmp_path / "both.csv", "\n".join(lines))
    for files in (["both.csv"], ["age.npy", "city.json"], ["city=city.json", "age.npy"]):
        assert_close(answer("run", model, *files, cwd=tmp_path)["score"], ARRAYS["tabular.y"])

    assert len(answer("run", model, "both.csv", "both.csv", cwd=tmp_path)["score"]) == 12

    short = write(tmp_path / "short.json", "[1]")
    assert "has no row to go with" in failure("run", model, tmp_path / "age.npy", short)
    assert 'no input "town"' in failure("run", model, "town=x.npy", status=2)


@pytest.mark.parametrize(("city", "message"), [("10", "line 3"), ("1.5", "does not fit in int32")])
def test_names_the_row_that_the_model_cannot_take(tmp_path, city, message):
    rows = write(tmp_path / "x.csv", f"age,city\n1,2\n1,{city}\n1,3\n")
    assert message in failure("run", API / "tabular.keras", rows)


def test_reads_ragged_rows_strings_and_standard_input(tmp_path):
    means = answer("run", API / "ragged.h5", "-", "--input-format=jsonl", input="[1, 3]\n[7]\n")
    assert means == {"y": [[2], [7]]}
    np.save(tmp_path / "x.npy", ["blue", "grün"])
    for path in (tmp_path / "x.npy", write(tmp_path / "x.txt", "blue\ngrün\n")):
        assert answer("run", API / "words.keras", path) == {"y": ["blue", "[UNK]"]}


def test_a_model_of_one_row_carries_its_state_through_the_file(tmp_path):
    rows = write(tmp_path / "x.txt", "1\n2\n4\n")
    assert answer("run", API / "total.h5", rows) == {"y": [[1], [3], [7]]}


@pytest.mark.parametrize(
    ("flags", "ids"), [(["--padding=pre"], [0, 0, 2, 1]), (["--padding=post"], [2, 1, 0, 0])]
)
def test_pads_tokenized_text_to_the_models_length(tmp_path, flags, ids):
    model, text = API / "text.keras", write(tmp_path / "x.txt", "Blue and RED!\n")
    expected = answer("run", model, write(tmp_path / "x.json", json.dumps([ids])))
    assert answer("run", model, text, "--tokenizer", API / "tokenizer.json", *flags) == expected


def test_asks_for_the_side_only_if_the_answer_depends_on_it(tmp_path):
    def run(text, *flags, status=0):
        lines = write(tmp_path / "x.txt", text)
        tokenizer = f"--tokenizer={API}/tokenizer.json"
        return call("run", API / "text.keras", lines, tokenizer, *flags, status=status).stderr

    assert "--padding pre or --padding post" in run("blue red\n", status=2)
    assert "--truncating pre or" in run("blue red red red red\n", "--padding=pre", status=2)
    assert run("blue red blue red\nred red red red red\n") == ""
    masked = ["language.h5", "sentences.txt", "--tokenizer=bytes", "--maxlen=200"]
    assert answer("run", *masked, cwd=ROOT / "examples/language")


def test_the_demo_tells_languages_apart():
    flags = ["--tokenizer=bytes", "--lowercase", "--labels=labels.txt"]
    found = answer("run", "language.h5", "sentences.txt", *flags, cwd=ROOT / "examples/language")
    labels = [row["label"] for row in found["classes"]]
    assert labels == ["English", "German", "French", "Spanish", "Polish", "Finnish"]


def test_resizes_and_scales_pictures(tmp_path):
    model = API / "colour.h5"  # The mean of each channel.
    pictures = [write(tmp_path / f"{n}.png", png([255, 0, 51 * n], 3 + n)) for n in (1, 2)]
    assert_close(
        answer("run", model, *pictures, "--pixels=-1:1")["y"], [[1, -1, -0.6], [1, -1, -0.2]]
    )
    assert "--pixels" in failure("run", model, *pictures, status=2)


def test_streams_a_file_much_larger_than_its_memory(tmp_path):
    rows = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", "f8", (2_000_000, 3))
    rows[-1] = 1
    rows.flush()
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [PROGRAM, "run", SUM, tmp_path / "x.npy", "-o", tmp_path / "y.npy"]
    kilobytes = int(subprocess.check_output([sys.executable, "-c", measure, *command]))
    assert kilobytes * 1024 < rows.nbytes * 0.7
    assert np.load(tmp_path / "y.npy").sum(dtype="f8") == 10 * len(rows) + 6


def test_an_unknown_kind_of_file_is_a_wrong_call():
    assert "--input-format" in call("run", SUM, "x.parquet", status=2).stderr


def test_inputs_that_were_a_dict_need_their_names(tmp_path):
    values = {"age": 1, "tenure": 2, "spend": 3}
    files = {name: write(tmp_path / f"{x}.json", f"[[{x}]]") for name, x in values.items()}
    model = API / "named" / "dict.keras"
    assert "Give NAME=FILE" in failure("run", model, *files.values(), status=2)
    named = [f"{name}={path}" for name, path in files.items()]
    assert list(answer("run", model, *named).values()) == [[[321]]]
