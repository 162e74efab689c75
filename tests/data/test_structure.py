"""Which rows are data: summaries, comments, repeated and survey headers, and the rows that only resemble them."""

import numpy as np
import pytest

from explorer.data.tables import File, read_file
from tests.links import compute_numbers, get_refusal

DAYS = "day,calls\nMon,4\nTue,7\nWed,3\nThu,6\nFri,9\n"
NAMES = "name,mark\nAnna,61\nBernd,74\nCarla,58\nDieter,90\nEva,66\n"
MEAN = "updating?model=normal-mean&mu0=0&sd0=1000&sigma=1"


def read_text(text):
    return read_file(File("table.csv", text.encode()))


def read_last_column(text):
    return [*read_text(text).columns.values()][-1].numbers.tolist()


@pytest.mark.parametrize(
    "footer",
    [
        "All,29", "Week,29", "Insgesamt,29", "Итого,29", "Sat,29", ",29", "Total calls,29", "Moyenne,5.8", "Σ,29",
        "Durchschnitt,5.80", "Daily average,6", "\nMean,5.8\nSD,2.39\nN,5", "Mittel,5.8\nStdAbw,2.39\nAnzahl,5",
        "\nMin,3\nMax,9", "count,5\nmean,5.8\nstd,2.387467\nmin,3\n25%,4\n50%,6\n75%,7\nmax,9",
        "\nSummary\nMean,5.8", "All,29\n\nSource: the switchboard", "Median,6",
    ],
)  # fmt: skip
def test_a_summary_is_left_out_whatever_its_label(footer):
    assert read_last_column(DAYS + footer) == [4, 7, 3, 6, 9]


@pytest.mark.parametrize("footer", ["Klasse,349", "Schnitt,69.8", "Class average,70", "Zusammen,349\nSchnitt,69.8"])
def test_a_summary_under_names_is_left_out(footer):
    assert read_last_column(NAMES + footer) == [61, 74, 58, 90, 66]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,x\n1,4\n2,7\n3,3\n4,6\nAlle,20", [4, 7, 3, 6]),
        ("a;x\nA;1,5\nB;2,25\nC;4\nD;1\nZusammen;8,75", [1.5, 2.25, 4, 1]),
        ('a,x\nA,"1,200.00"\nB,$950.50\nC,700\nAlle,"2,850.50"', [1200, 950.5, 700]),
        ("name,x\nAnna,4.2\nBen,7.1\nCarla,3.3\nDora,6.6\nSnitt,5.3", [4.2, 7.1, 3.3, 6.6]),
        ("answer,n\nYes,12\nNo,30\nTotal responses,42", [12, 30]),
        ("a,share,n\nRed,33.3,1\nBlue,33.3,1\nGreen,33.3,1\nAll,100,3", [1, 1, 1]),
        ("area,x\nWorld,290\nAsia,140\nEurope,70\nAfrica,50\nOceania,30", [140, 70, 50, 30]),
        ("area,x\nA,1\nB,5\nNorth total,6\nC,4\nD,3\nSouth total,7\nGrand total,13", [1, 5, 4, 3]),
        ("area,town,x\nN,A,1\nN,B,5\nN,,6\nS,C,4\nS,D,3\nS,,7", [1, 5, 4, 3]),
        ("x\n14\n17\n13\n16\n15\n75", [14, 17, 13, 16, 15]),
        ("pupil,mark\na,4\nb,7\nc,3\nd,6\ne,5\nMean,5", [4, 7, 3, 6, 5]),
    ],
)
def test_other_layouts_of_summaries(text, expected):
    assert read_last_column(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "state,x\nMT,2\nND,1\nNE,7\nWY,3\nSD,9",
        "state,x\nMT,2\nND,1\nNE,7\nWY,3\nSD,3",
        "name,x\nAnna,4\nBen,7\nCarla,3\nMax,7",
        "pupil,x\na,4\nb,7\nc,3\nd,6\ne,5",
        "company,x\nShell,380\nBP,240\nExxon,410\nTotal,260",
        "name,x\nAl,2\nBea,3\nCarl,9\nMin,2",
        "name,x\nAnna,4\nBen,7\nCarla,3\nDora,6\nEmil,5",
        "direction,x\nS,4\nE,7\nW,3\nN,3",
        "x\n1\n2\n3\n6",
        "x\n10\n20\n30\n60",
        "x\n1\n1\n2\n3\n5",
        "x\n0\n0\n0\n0",
        "trial,x\n1,4\n2,7\n3,3\n4,14",
        "group,x\na,1\nb,2\na,1\nb,4",
        "size,x\nsmall,2\nlarge,6\nhuge,9\naverage,4",
        "team,x\nAll Blacks,31\nWallabies,12\nPumas,20\nAll Stars,17",
        "rank,x\n#1,5\n#2,3\n#3,9",
        "colour,x\n#ff0000,5\nblue,3\n#00ff00,9",
        "#,x\n1,5\n2,3\n3,9",
        "sex,x\nm,\nf,3\nm,9",
    ],
)
def test_data_that_resemble_a_summary_or_a_comment_are_used(text):
    table = read_text(text)
    assert (table.options.header, len(table.rows)) == (1, text.count("\n"))


def test_a_long_table_has_its_total_and_mean_checked_against_every_row():
    values = np.random.default_rng(1).integers(50, 90, 5000)
    text = "name,x\n" + "".join(f"{'abc'[row % 3] * (row % 7 + 1)}{row},{value}\n" for row, value in enumerate(values))
    for footer in (f"Kaikki,{values.sum()}", f"Keskiarvo,{values.mean():.2f}", ""):
        assert read_last_column(text + footer) == values.tolist()


def test_ordinary_last_rows_are_rarely_taken_for_summaries():
    rng, names = (
        np.random.default_rng(2),
        np.array(["Al", "Bea", "Carl", "Dana", "Emil", "Fatima", "Gus", "Hedwig", "Ivo", "Jo"]),
    )
    left_out_count = 0
    for _ in range(80):
        size = rng.integers(4, 11)
        values = rng.poisson(rng.choice([2, 8, 40]), size)
        rows = (f"{name},{value}\n" for name, value in zip(rng.permutation(names), values, strict=False))
        structure = read_text("name,x\n" + "".join(rows)).structure
        assert structure.left_out.keys() <= structure.uncertain_rows
        left_out_count += bool(structure.left_out)
    assert left_out_count <= 2


@pytest.mark.parametrize(
    "text",
    [
        '# a, b, c, "d\n# more\nid,x\n# step = 0.9\n1,1.5\n# 7,8\n2,2.25\n3,4\n#\n#  time: 1, 2, 3',
        "#comment\nid,x\n1,1.5\n#9,99\n2,2.25\n3,4",
        "# id x\n1 1.5\n2 2.25\n3 4",
        "# made by hand\n# id,x\n1,1.5\n2,2.25\n3,4",
        "# x\n1.5\n2.25\n4",
        "# logger 2\nx\n1.5\n# paused\n2.25\n4",
        "## source\nid\tx\n1\t1.5\n2\t2.25\n3\t4",
        "id,x\n1,1.5\nid,x\n2,2.25\n\n\ufeffID,X\n3,4",
        "id,x\n,cm\n1,1.5\nid,x\n,cm\n2,2.25\n3,4\n",
        "x\n1.5\n2.25\n4\n\n\n",
        'id,x\nWho are you?,How tall?\n"{""ImportId"":""a""}","{""ImportId"":""b""}"\n1,1.5\n2,2.25\n3,4',
        "name,x\nWhat is your name?,How tall are you?\nA,1.5\nB,2.25\nC,4",
        "x,pet\nHours of sleep,Pet\n1.5,cat\n2.25,dog\n4,cat",
        "id,pet,x\n,Response,Open-Ended Response\n1,cat,1.5\n2,cat,2.25\n3,dog,4",
        '"x"\n"a" 1.5\n"b" 2.25\n"c" 4',
        '"w","x"\n"a",7,1.5\n"b",8,2.25\n"c",9,4',
        '"w";"x"\n"3";7;1,5\n"8";8;2,25\n"9";9;4',
        "w\tx\nTP53\t7\t1.5\nBRCA1\t8\t2.25\nMYC\t9\t4",
        "   w     x\n0  7  1.50\n1  8  2.25\n2  9  4.00",
    ],
)
def test_comments_repeated_headers_survey_rows_and_row_names(text):
    assert read_text(text).get_column("column", "x").numbers.tolist() == [1.5, 2.25, 4]


def test_a_repeated_header_in_a_table_of_words():
    table = read_text("pet,home\ncat,flat\ndog,farm\ncat,farm\npet,home\ncat,flat\ndog,flat")
    assert table.columns["pet"].labels.names == ("cat", "dog")
    assert "another order" in get_refusal(f"{MEAN}&column=b", "a,b\n1,2\n3,4\nb,a\n5,6")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (",0,1\n0,7,1.5\n1,8,2.25\n2,9,4", "1"),
        (",0\n5,1.5\n8,2.25\n9,4", ""),
        ("0,1\n7.5,1.5\n8.5,2.25\n9.5,4.0", "1"),
        ("2024\n1.5\n2.25\n4", "2024"),
        ("ward,2024\nA,1.5\nB,2.25\nC,4", "2024"),
        ("Visits by ward\n\nward,2024\nA,1.5\nB,2.25\nC,4", "2024"),
        ("ward,2023/24\nA,1.5\nB,2.25\nC,4", "2023/24"),
    ],
)
def test_numbers_can_name_columns(text, name):
    assert read_text(text).get_column("column", name).numbers.tolist() == [1.5, 2.25, 4]


@pytest.mark.parametrize("text", ["East,2024\nWest,1850\nNorth,900", "0,1\n1,3\n2,2", "2001,5\n2002,3\n2003,4"])
def test_a_first_row_of_ordinary_numbers_is_data(text):
    assert len(read_text(text).rows) == 3


def test_an_unlabeled_last_document_is_not_a_note():
    assert len(read_text("text,spam\ncheap pills,1\nlunch at noon,0\nwin money,1\nsee you,\n").rows) == 4


@pytest.mark.parametrize(
    ("footer", "row_count"),
    [
        ("Some,,\n,also like to write,\n,,too!", 3),
        ("Some people,,\n,write below,\n,,the table", 3),
        ("Eva Braga,,\nSource: the register,,", 4),
        ("Eva Braga,,\n,,\n,checked in May,", 4),
    ],
)
def test_a_scattered_note_starts_at_its_first_cell(footer, row_count):
    text = f"name,job,age\nAnna Berg,actor,61\nCarla Diaz,author,74\nDieter Eck,actor,58\n{footer}"
    assert len(read_text(text).rows) == row_count


@pytest.mark.parametrize("word", ["años", "José", "café", "Raúl", "Chloé", "Søren", "Müller", "l’âge", "prix (€)"])
@pytest.mark.parametrize("template", ["{},x\n1,2\n3,4\n", "{}\n1\n2\n3\n", "x;{}\n1,5;2\n3;4\n"])
def test_one_accented_letter_in_windows_1252(word, template):
    assert word in read_file(File("table.csv", template.format(word).encode("cp1252"))).columns


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "身高,性别\n171,男\n165,女\n"),
        ("cp1251", "вес\n61\n74\n"),
        ("big5", "身高,性別\n171,男\n165,女\n"),
        ("cp932", "身長,性別,合格\n171,男性,はい\n165,女性,いいえ\n"),
        ("cp1251", "рост,пол\n171,мальчик\n165,девочка\n"),
    ],
)
def test_other_encodings(encoding, text):
    assert list(read_file(File("table.csv", text.encode(encoding))).columns) == text.partition("\n")[0].split(",")


def test_the_user_can_leave_out_and_restore_any_row():
    link = f"{MEAN}&column=calls"
    assert compute_numbers(f"{link}&exclude_rows=2-3", DAYS + "All,29")["n"] == 3
    assert compute_numbers(f"{link}&include_rows=7&exclude_rows=2", DAYS + "All,29")["n"] == 5
    assert "exclude_rows" in get_refusal(f"{link}&exclude_rows=1-", DAYS)


def test_a_total_is_checked_without_the_cells_that_are_declared_missing():
    text = "name,x\nAnna,61\nBernd,-99\nCarla,58\nDieter,90\nKlasse,209"
    assert compute_numbers(f"{MEAN}&column=x&missing=-99", text)["n"] == 3


def test_a_block_of_unlabeled_documents_may_follow_a_blank_row():
    labelled = "text,label\ngoal match,sport\nvote law,politics\n"
    assert len(read_text(labelled + "team vote,\nlaw match,\n,\npie,\n").rows) == 5
    assert len(read_text(labelled + "\nteam vote,\nlaw match,\n\nSource: a newspaper").rows) == 4
