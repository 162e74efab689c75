"""Files as people save them give the clean file's values, or a message that names the cause."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.core.errors import InputError
from explorer.data import grid
from explorer.data.read_options import ReadOptions
from explorer.data.tables import File, read_file, write_tidy_file
from explorer.data.text_repair import MAX_LINE_LENGTH
from explorer.data.values import to_values
from explorer.i18n.translator import Translator
from explorer.stats.observations import DataKind
from tests.links import compute_numbers, get_refusal

SIZES = [1.5, 2.25, 4]
CLEAN = "name,size\nA,1.5\nB,2.25\nC,4\n"
MEAN = "updating?model=normal-mean&mu0=0&sd0=1000&sigma=1"


def read_values(content, name="size", kind=DataKind.REAL, success=""):
    table = read_file(File("table.csv", content.encode() if isinstance(content, str) else content))
    return table.read_observations(name, kind, success, "").values.tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", "，"),
        CLEAN.replace(",", "；"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("A,", "A\0,"),
        "name;size\nA;1,5\nB;2,25\nC;4",
        "name size\nA 1,5\nB 2,25\nC 4",
        'name,size\nA,"1,5"\nB,"2,25"\nC,4',
        "size\n1,5\n2,25\n4",
        "size\n$1.50\n$2.25\n$4",
        "size\n150%\n225%\n400%",
        "ＳＩＺＥ\n１．５\n２．２５\n４",
        'name, "size"\n"A, B", "1.5" \n"two\nlines", 2.25\nC, 4',
        'name\tsize\n"Al\t1.5\nB\t2.25\nC\t4',
        "size\tname\n1.5\t\n2.25\tB\n4\tC",
        "\tsize\n\t1.5\n\t2.25\n\t4",
        'size other\n"1" 1.5 0\n"2" 2.25 0\n"3" 4 0',
        ",size\n0,1.5\n1,2.25\n2,4",
        "sep=;\n" + CLEAN.replace(",", ";"),
        "```csv\n" + CLEAN + "```",
        "# made by a logger, version 2\n# do not edit\n" + CLEAN,
        "Results, spring term\n\n" + CLEAN,
        "Exported,2024-05-01\nRows,3\n\n" + CLEAN,
        "Lab 3 results\nsize\n1.5\n2.25\n4",
        "Results\n\nsize\n1.5\n2.25\n4\n\nMeasured by Ann",
        "Pupil,Measurements,\nname,size,age\nA,1.5,7\nB,2.25,8\nC,4,9",
        "name,size\n,cm\nA,1.5\nB,2.25\nC,4",
        "sep=,\nsize\n1.5\n2.25\n4",
        "size\n(cm)\n1.5\n2.25\n4",
        CLEAN + "Total,7.75",
        CLEAN + ",7.75",
        CLEAN + "Mean,2.58\nSD,1.28",
        CLEAN + "Average,2.58",
        "name,size\nA,1.5\nB,2.25\nSubtotal,3.75\nC,4\n合计,7.75",
        CLEAN + "Source: the school nurse",
        CLEAN + "\nMeasured in May, with a ruler, by Ann",
        "size\n1.5\n2.25\n4\n注：单位为厘米",
        "name,size\nA,1.5\n  \nx,NA\ny,\nz\nB,2.25\nC,4",
        "name,size\ngood,1.5\npoor,2.25\naverage,4",
        "name,size,remark\nA,1.5\nB,2.25,late; wet\nC,4",
    ],
)
def test_saved_another_way(text):
    assert read_values(text) == SIZES


@pytest.mark.parametrize(
    "text", ["1.5\n2.25\n4", "1,5\n2,25\n4", "1.5, 2.25, 4", "1,5;2,25;4", "My data\n\n1.5\n2.25\n4"]
)
def test_one_column_needs_no_name(text):
    assert read_values(text, "") == SIZES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_chinese_in_each_encoding(encoding):
    assert read_values("姓名,身高\n张三,1.5\n李四,2.25\n王五,4\n".encode(encoding), "身高") == SIZES


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["°C", "µm", "niño", "durée", "café"])
def test_a_lone_sign_or_accent(name, encoding):
    assert read_values(f"{name}\n1.5\n2.25\n4\n".encode(encoding), name) == SIZES
    assert (
        read_file(File("table.csv", f"size,unit\n1,a\n2,{name}".encode(encoding))).columns["unit"].cells.iloc[-1]
        == name
    )


def test_windows_1252():
    assert read_values("Name;Größe\nJörg;1,5\nRené;2,25\nZoë;4\n".encode("cp1252"), "Größe") == SIZES


@pytest.mark.parametrize(
    "text",
    [
        'a,size\nx,"1,250"\ny,980\nz,"12,000"',
        "a;size\n0,5;1.250\n1;980\n2;12.000",
        "a;size\nx;1 250\ny;980\nz;12\u00a0000",
        "size\n1'250\n980\n12'000",
        "size\n1 250\n980\n12 000",
        "size\n1,250.0\n980\n12,000",
    ],
)
def test_thousands_marks(text):
    assert read_values(text) == [1250, 980, 12000]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("size\n1,250\n980\n12,000", "decimal mark or a thousands mark"),
        ("a;size\nx;1.250\ny;980", "decimal mark or a thousands mark"),
        ("name,size\nA,1,5\nB,2,25", "Row 2 has 3 cells"),
        ("name,size\nA,15\nB,1,250.5\nC,4", "Row 3 has 3 cells"),
        ("name size age\nA 1.5 7\nB 8\nC 4 9", "Row 3 has 2 cells"),
        ('size,name\n1.5,"A\n2.25,B\n4,C', "line 2"),
        ("name,size\nA,absent\nB,2.25\nC,4", "Row 2 of the column “size” holds “absent”"),
        ("size\nabsent\n2.25\n4", "Row 2"),
        ("size\nabout 1.5\n2.25\n4", "Row 2"),
        ("size\n1.5\n2.25\nnot measured", "Row 4"),
        (CLEAN + "D,not measured", "Row 5"),
        ("size\n15 kg\n20 kg", "“15 kg”"),
        ("size\n1\n10³\n2", "“10³”"),
        ("size\n1\n3/4\n2", "“3/4”"),
        ("size\n1\ninf\n2", "“inf”"),
        ("size\n1\n2\n#DIV/0!", "“#DIV/0!”"),
        ("name,size\n", "empty"),
        ("name,size\nA,\nB,NA", "“size” is empty"),
        (" \n,,\n", "empty"),
        ("name,mass\nA,1", "name, mass"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\0", "neither a text table"),
    ],
)
def test_what_is_unclear_or_wrong_is_named(text, cause):
    assert cause in get_refusal(f"{MEAN}&column=size", text)


@pytest.mark.parametrize(
    ("text", "success", "expected"),
    [
        ("H\nT\nT", "", [1, 0, 0]),
        ("y\n1\n0\n0", "", [1, 0, 0]),
        ("success\nyes\nno\nNO", "", [1, 0, 0]),
        ("T\nF\nF", "", [1, 0, 0]),
        ("result\nPass\nfail \nFAIL", "pass", [1, 0, 0]),
        ("pass\nfail\npass", "pass", [1, 0, 1]),
        ("Exam results\n\nresult\npass\nfail", "pass", [1, 0]),
    ],
)
def test_two_valued_columns(text, success, expected):
    assert read_values(text, "", DataKind.BINARY, success) == expected


def test_a_success_taken_for_the_header_is_not_lost():
    assert "header=0" in get_refusal("updating?success=pass", "pass\nfail\nfail")
    assert compute_numbers("updating?success=pass&header=0", "pass\nfail\nfail")["n"] == 3


def test_years_can_head_columns():
    assert read_values("country,2023,2024\nA,1.5,7\nB,2.25,8\nC,4,9", "2023") == SIZES


def test_the_reader_says_why_it_left_a_row_out():
    table = read_file(File("table.csv", b"Lab 3\n\nname,size\n,cm\nA,1\nB,2\nC,4\nTotal,7\n\nBy Ann"))
    assert table.structure.left_out == {1: "title", 4: "units", 8: "total", 10: "note"}
    assert (table.options.header, list(table.rows)) == (3, [5, 6, 7])


@pytest.mark.parametrize(
    ("keys", "text", "n", "mean"),
    [
        ("rows=2,4-&column=size", CLEAN, 2, 2.75),
        ("rows=2-5&column=size", CLEAN + "Total,8.25", 4, 4),
        ("header=1", "7\n1\n3", 2, 2),
        ("separator=none&decimal=comma", "1,5\n2,5", 2, 2),
        ("decimal=point", "size\n1,000\n3,000", 2, 2000),
        ("decimal=comma", "size\n1,000\n3,000", 2, 2),
    ],
)
def test_each_guess_can_be_corrected(keys, text, n, mean):
    result = compute_numbers(f"{MEAN}&{keys}", text)
    assert (result["n"], result["posterior"]["mean"]) == (n, pytest.approx(mean, rel=1e-5))


@pytest.mark.parametrize(
    "keys", ["rows=5-2", "rows=x", "rows=90-", "header=9", "header=-1", "separator=x", "decimal=x"]
)
def test_a_bad_correction_is_named(keys):
    assert keys.partition("=")[0] in get_refusal(f"{MEAN}&column=size&{keys}", CLEAN)


@pytest.mark.parametrize(
    "build",
    [
        lambda: b"1\n" * (25 * 2**20 + 1),
        lambda: b"1\n" * (grid.MAX_ROWS + 1),
        lambda: (b"1," * grid.MAX_COLUMNS + b"1\n") * 2,
        lambda: b"a,b\n" + b"1,2\n" * 100_000 + b"1," * 1000,
        lambda: b"a" * (MAX_LINE_LENGTH + 1),
    ],
)
def test_a_file_past_a_limit_is_refused(build):
    assert "limit" in get_refusal(MEAN, build())


@given(
    st.lists(st.integers(-(10**8), 10**8).map(lambda cents: cents / 100), min_size=2, max_size=12),
    st.sampled_from([",", ";", "\t", "|"]),
    st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), (" ", ","), ("'", ".")]),
    st.sampled_from(["", "A title\n\n"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_spreadsheet_export_reads_back(amounts, separator, marks, title, line_end, encoding):
    text, spelling = io.StringIO(), str.maketrans(dict(zip(",.", marks, strict=True)))
    rows = [(f"pupil, no. {index}", f"{amount:,.2f}".translate(spelling)) for index, amount in enumerate(amounts)]
    csv.writer(text, delimiter=separator, lineterminator=line_end).writerows([("name", "size"), *rows])
    assert read_values((title + text.getvalue()).encode(encoding)) == amounts


PIECES = [
    *',,;\t| \n\n\n\n"\r.-%，\0',
    "1",
    "0",
    "2.5",
    "1,234",
    "e9",
    "NA",
    "H",
    "T",
    "a",
    "total",
    "#",
    "# ",
    "+",
    "是",
    "sep=",
]
CONTENTS = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=40).map("".join).map(str.encode)
OPTIONS = st.builds(
    ReadOptions,
    separator=st.sampled_from(["", "", ",", " ", "\t"]),
    decimal=st.sampled_from(["", ",", "."]),
    header=st.none() | st.integers(0, 3),
    rows=st.sampled_from(["", "", "1-", "2,4"]),
)


@given(
    CONTENTS | CONTENTS | st.binary(max_size=40),
    st.booleans(),
    st.just(ReadOptions()) | OPTIONS,
    st.sampled_from([DataKind.BINARY, DataKind.COUNT, DataKind.REAL]),
)
def test_any_bytes_give_allowed_values_or_a_message(content, is_tidy, options, kind):
    try:
        table = read_file(
            File("table.csv", content.decode(errors="replace").encode() if is_tidy else content, is_tidy), options
        )
        for column in table.columns.values():
            values = to_values(column, kind)
            assert (kind.allows(values) | column.is_missing).all()
            assert np.array_equal(np.isnan(values), column.is_missing)
    except InputError as error:
        assert Translator("en").describe_error(error) != Translator("zh").describe_error(error)


@given(
    st.lists(st.tuples(*[st.text(st.sampled_from('a1,;"是 .-'), max_size=5)] * 2), min_size=1, max_size=6),
    st.booleans(),
)
def test_a_tidy_file_keeps_every_cell(rows, is_narrow):
    columns = dict(zip("x" if is_narrow else "xy", zip(*rows, strict=True), strict=False))
    table = read_file(write_tidy_file("table", columns), ReadOptions())
    assert {name: list(column.cells) for name, column in table.columns.items()} == {
        name: [" ".join(cell.split()) for cell in cells] for name, cells in columns.items()
    }


@pytest.mark.parametrize("keys", ["model=dirichlet-categorical&column=kind", "model=regression&column=y&x=y"])
def test_the_limit_on_weights_holds_for_every_kind_of_data(keys):
    with pytest.raises(InputError, match="too_many_observations"):
        compute_numbers(f"updating?{keys}&weights=times", "kind,y,times\na,1,9e11\nb,2,9e11\n")
