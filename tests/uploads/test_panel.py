"""The table panel, through a tab without a browser."""

import gc
import io
import weakref
from urllib.parse import unquote_plus

import openpyxl
import pytest

from explorer.data.tables import File, read_file
from explorer.state.session import Session
from explorer.topics.registry import get_topic
from explorer.uploads.sharing import copy_used_table
from explorer.views.controls import Button, CellGrid, Edit
from explorer.views.elements import DataTable, Dialog, Download, Note
from tests.client import Client
from tests.links import compute_numbers, get_refusal

MEAN = "updating?model=normal-mean&mu0=0&sd0=1000&sigma=1&source=file"
CLASSIFY = "naive-bayes?source=file"
SIZES = b"pupil,age,size\nAnn,7,1.5\nBo,9,2.5\nCy,8,5\n"
CLASS_LIST = b"""name,email,hours,club,grade
Ann Ash,ann@example.org,9,chess,pass
Bo Birch,bo@example.org,7,chess,pass
Cy Cedar,cy@example.org,8.5,drama,pass
Di Dock,di@example.org,2,drama,fail
Ed Elm,ed@example.org,4,drama,fail
Flo Fir,flo@example.org,5,chess,resit
"""


def get_summary(client):
    return client.get_element("table-summary").text


def edit_cell(client, row, column, text):
    """Type into the cell at this row number and column index."""
    if not client.get_element("table-edit"):
        client.press("Edit")
    return client.send(Edit({f"table:cells:1:{row - 1}:{column}": text}))


def save_table(client):
    return b"".join(next(one for one in client.list_elements(Download) if one.name == "save-table").build())


def list_notes(client):
    return " ".join(note.text for note in client.list_elements(Note))


def test_an_upload_puts_no_cell_in_the_address_and_the_report_needs_its_file():
    client = Client(CLASSIFY).upload("class.csv", CLASS_LIST)
    assert client.errors == []
    assert (client.keys["label"], client.keys["features"]) == ("club", "hours,grade")
    client.change(label="grade")
    assert "table" not in client.keys
    assert not any(word in unquote_plus(link) for link in client.history for word in ("Ann", "example.org", "8.5"))
    assert compute_numbers(client.link, CLASS_LIST)["n"] == 6
    assert "class.csv" in get_refusal(client.link)
    assert "Upload it" in list_notes(Client(client.link))
    assert Client(client.link).upload("copy.csv", CLASS_LIST).keys == client.keys


def test_the_link_carries_only_the_used_columns_and_only_on_request():
    client = Client(CLASSIFY).upload("class.csv", CLASS_LIST).change(label="grade").change(**{"table:share": "on"})
    assert client.keys["table"].startswith("hours,club,grade\n9,chess,pass\n")
    client.change(features="hours").change(**{"table:exclude_rows": "2"})
    assert client.keys["table"].startswith("hours,grade\n7,pass\n")
    assert compute_numbers(client.link)["posterior"] == compute_numbers(client.link, CLASS_LIST)["posterior"]
    assert "the link’s copy" in get_summary(Client(client.link))
    assert "table" not in client.change(**{"table:share": ""}).keys


def test_a_column_chosen_by_mistake_does_not_enter_a_shared_link():
    client = Client(MEAN).upload("sizes.csv", SIZES).change(**{"table:share": "on"}).change(column="pupil")
    assert client.errors
    assert "Ann" not in client.link


def test_an_old_link_with_a_table_opens_and_can_be_edited():
    client = Client(f"{MEAN}&file=old.csv&file_id=0123456789ab&column=x&table=x%0A1%0Aoops%0A5")
    client.press("Leave out row 3")
    assert (client.errors, client.keys["table"]) == ([], "x\n1\n5")
    assert edit_cell(client, 2, 0, "−2").keys["table"] == "x\n−2\n5"


def test_a_pasted_table_survives_a_reload_a_closed_dialog_and_another_table():
    client = Client(MEAN).press("Paste").send(Edit(action="table:close", fields={"table:text": "x\n4\n8"}))
    client.press("Paste").press("Use this table").press("Done").reload()
    assert get_summary(client) == "Your table. Rows used: 2. Header: row 1 (x). Rows left out: 0."
    pasted_keys = client.keys
    client.upload("sizes.csv", SIZES).change(**{"table:choice": pasted_keys["file_id"]})
    assert client.keys == pasted_keys
    assert "pasted or edited in another tab" in list_notes(Client(client.link))


def test_a_table_can_be_typed_from_nothing():
    client = Client(MEAN).press("Type a table")
    assert client.errors == []
    edit_cell(edit_cell(edit_cell(client, 2, 0, "3"), 3, 0, "5"), 1, 0, "height")
    assert client.keys["column"] == "height"
    assert compute_numbers(client.link, save_table(client))["posterior"]["mean"] == pytest.approx(4, rel=1e-5)


def test_edits_and_left_out_rows_are_separate_layers():
    content = b"day,calls\nMon,4\nTue,oops\nWed,3\nThu,6\nFri,9\nAll,22\n"
    client = Client(MEAN).upload("calls.csv", content)
    edit_cell(client.press("Leave out row 3"), 2, 1, "bad").press("Done")
    client.press("Leave out row 2")
    assert client.keys["exclude_rows"] == "2-3,7"
    assert "bad" not in client.link
    assert compute_numbers(client.link, save_table(client.press("Edit")))["n"] == 3
    assert "Save the table" in get_refusal(client.link, content)
    client.press("Undo all edits").press("Done").press("Preview").press("Use row 2")
    assert compute_numbers(client.link, content)["n"] == 4
    assert "Rows left out: 2 (row 3, your choice; row 7, a total or summary)" in get_summary(client)


def test_edited_cells_are_saved_as_text_and_read_back_unchanged():
    client = Client("updating?model=dirichlet-categorical&source=file").upload("tests.csv", b"id,test\n1,+\n2,-\n3,+\n")
    saved = save_table(edit_cell(client, 4, 1, "=1+1"))
    assert b"'=1+1" in saved
    assert list(compute_numbers(client.link, saved)["posterior"]) == ["+", "-", "=1+1"]


def test_the_chosen_column_survives_a_correction_of_the_header():
    client = Client(MEAN).upload("doses.csv", b"10,20,50\n1,2,3\n4,6,5\n").change(column="3")
    assert client.change(**{"table:header": "1"}).keys["column"] == "50"
    assert client.change(**{"table:header": ""}).keys["column"] == "3"


def test_each_sheet_keeps_its_own_rows_and_edits():
    book = openpyxl.Workbook()
    for sheet, values in ((book.active, [1, 5, 2]), (book.create_sheet("Autumn"), [7, 8, 12, 9])):
        for value in ["size", *values]:
            sheet.append([value])
    book.save(file := io.BytesIO())
    client = Client(MEAN).upload("terms.xlsx", file.getvalue()).change(**{"table:exclude_rows": "2"})
    first_keys = edit_cell(client, 3, 0, "6").keys
    assert "Rows used: 4" in get_summary(client.change(**{"table:sheet": "Autumn"}))
    assert client.change(**{"table:sheet": ""}).keys == first_keys


def test_the_losses_and_the_query_survive_layers_and_a_change_of_columns():
    client = Client(CLASSIFY).upload("class.csv", CLASS_LIST).change(label="grade")
    client.change(**{"loss_cells:0:1": "7"}).change(query_1="3")
    settings = {key: client.keys[key] for key in ("loss", "classes", "query")}

    def get_losses():
        assert (client.errors, {key: client.keys[key] for key in settings}) == ([], settings)
        return client.get_element("loss_cells").rows

    client.change(**{"table:exclude_rows": "7"})
    assert get_losses() == [["0", "7"], ["1", "0"]]
    edit_cell(client, 2, 4, "merit")
    assert get_losses() == [["0", "7", "1"], ["1", "0", "1"], ["1", "1", "0"]]
    edit_cell(client, 1, 2, "study").press("Done")
    assert client.keys["features"] == "study,club"
    client.change(label="club").change(label="grade")
    assert get_losses()[0][1] == "7"


@pytest.mark.parametrize(
    ("content", "question", "answer", "summary"),
    [
        (b"x\n171\n165\n-99\n180\n", "missing-value code", "Treat “-99” as missing", "Read as missing: -99."),
        (b"x\n171\n165\n-99\n180\n", "missing-value code", "It is a real value", "Rows used: 4"),
        (b"x\n1,250\n980\n12,000\n", "decimal mark", "point (1.5)", "Rows used: 3"),
        (b"firm,x\nShell,380\nBP,240\nTotal,260\n", "may be a total", "It is a summary", "Rows used: 2"),
        (b"firm,x\nA,3\nB,4\nTotal,9\n", "may be data", "It is data", "Rows used: 3"),
        (b"2024\n3\n5\n4\n", "read as the header", "It is data", "No header"),
    ],
)
def test_a_guess_that_changes_the_result_is_asked_once(content, question, answer, summary):
    client = Client(MEAN).upload("table.csv", content)
    assert question in list_notes(client)
    assert summary in get_summary(client.press(answer))
    assert question not in list_notes(client)


@pytest.mark.parametrize(
    ("cells", "answer", "key"),
    [
        ("a,,,b,,", "Repeat the value above", "fill_down"),
        ("EU,NA,AS,EU,AS,NA", "It is a real value", "not_missing"),
        ("A,a,B,b,A,B", "Different", "letter_case"),
    ],
)
def test_a_doubtful_column_is_asked_about_once(cells, answer, key):
    text = "x,kind\n" + "".join(f"{row**2},{cell}\n" for row, cell in enumerate(cells.split(",")))
    client = Client(CLASSIFY).upload("table.csv", text.encode()).change(label="kind").press(answer)
    assert key in client.keys
    assert answer not in [button.label for button in client.list_elements(Button)]


def test_the_success_is_asked_for_and_chosen_from_the_column():
    client = Client("updating?source=file").upload("slides.csv", b"slide,tissue\n1,T\n2,N\n3,T\n")
    assert list(client.get_element("success").options) == ["", "T", "N"]
    assert "Rows used: 3" in get_summary(client.change(success="T"))


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("content", [SIZES, b"a,b\n1,2,3\n4,5\n", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b'a\n"', b"\n"])
def test_every_dialog_opens_on_any_file(language, content):
    client = Client(f"{MEAN}&lang={language}").upload("table.csv", content)
    for name in ("preview", "edit", "paste"):
        client.send(Edit(action=f"table:{name}"))
        assert [dialog.name for dialog in client.list_elements(Dialog)] == [f"table-{name}"]
        assert "--data" not in list_notes(client)


def test_a_long_table_is_previewed_by_its_ends_and_edited_by_pages():
    content = b"x\n" + b"".join(b"oops\n" if row == 130 else b"%d\n" % (row % 7) for row in range(2, 301))
    client = Client(MEAN).upload("long.csv", content).press("Preview")
    preview = next(table for table in client.list_elements(DataTable) if "refused" in table.row_styles)
    assert [row[0] for row in preview.rows[-7:]] == ["9", "⋮", "130", "⋮", "298", "299", "300"]
    grid = client.press("Edit row 130").list_elements(CellGrid)[0]
    assert client.change(**{f"{grid.key}:{grid.row_labels.index('130')}:0": "1"}).errors == []


def test_another_page_reuses_the_table_with_its_layers():
    client = Client(MEAN).upload("class.csv", CLASS_LIST).change(**{"table:exclude_rows": "7"})
    assert "Rows used: 5" in get_summary(client.open("naive-bayes").change(source="file"))


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("keys", ["loss=0,9;1,0", "example=li-hang", "example=iris&view=regions&x=sepal width"])
def test_an_example_becomes_an_editable_table_with_the_same_result(keys, language):
    client = Client(f"naive-bayes?{keys}&lang={language}")
    expected = compute_numbers(client.link)
    client.send(Edit(action="table:edit-example"))
    result = compute_numbers(client.link, save_table(client))
    assert (client.errors, result["ignored_keys"]) == ([], [])
    assert list(result["risk"].values()) == pytest.approx(list(expected["risk"].values()))


def test_a_copy_for_a_lecture_has_the_used_columns_and_the_same_result():
    client = (
        Client(CLASSIFY).upload("class.csv", CLASS_LIST).change(label="grade").change(**{"table:exclude_rows": "2"})
    )
    session = Session(client.slug, client.keys, find_file=client.files.get)
    copy = copy_used_table(session, get_topic(client.slug))
    assert (copy.column_names, copy.row_count, b"example.org" in copy.file.content) == (
        ["hours", "club", "grade"],
        5,
        False,
    )
    client.files = {copy.file.fingerprint: File("", copy.file.content)}
    expected = compute_numbers(client.link, CLASS_LIST)["posterior"]
    client.keys = copy.keys
    assert "Rows used: 5" in get_summary(client.reload())
    assert compute_numbers(client.link, copy.file.content)["posterior"] == expected


def test_a_parsed_table_lives_exactly_as_long_as_its_file():
    file = File("sizes.csv", SIZES)
    reference = weakref.ref(read_file(file))
    assert read_file(file) is reference()
    gc.disable()
    try:
        del file
        assert reference() is None
    finally:
        gc.enable()


def test_a_column_with_a_stray_word_can_be_read_as_categories():
    client = Client(CLASSIFY).upload("table.csv", b"dose,kind\n1.5,a\n2.5,a\nhigh,b\n1.5,b\n2.5,a\n")
    client.change(query_1="pale")
    assert (client.press("Read the column as categories").errors, client.keys["categorical"]) == ([], "dose")


def test_an_error_of_a_new_table_can_be_corrected_while_the_example_is_on_show():
    client = Client("naive-bayes?smoothing=0").change(source="file")
    client.upload("table.csv", b"c,d,kind\nred,y,a\nred,y,a\nred,z,a\nblue,x,b\ngreen,x,b\npink,x,b\n")
    assert client.get_element("smoothing").error
    assert client.change(smoothing="1").errors == []


def test_a_page_without_column_roles_shares_the_columns_that_it_uses():
    client = Client("model?source=file&code=mu ~ Normal(0, 10)%0Asize ~ Normal(mu, 1)").upload("sizes.csv", SIZES)
    assert client.change(**{"table:share": "on"}).keys["table"] == "size\n1.5\n2.5\n5"


def test_a_paste_that_the_browser_has_cut_is_refused(monkeypatch):
    for module in ("edits", "dialogs"):
        monkeypatch.setattr(f"explorer.uploads.{module}.MAX_PASTE_LENGTH", 10)
    client = Client(MEAN).press("Paste")
    text = ("x" + "\n123" * 20)[: client.get_element("table:text").max_length]
    client.press("Use this table", **{"table:text": text})
    assert "limit of 10 characters" in client.get_element("table:text").error
    assert "file_id" not in client.keys
