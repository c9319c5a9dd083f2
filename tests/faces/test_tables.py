"""Tables as people save them give the clean table's result, or name the cause."""

import csv
import io
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecsynth import EcsynthError
from ecsynth.files import tables
from ecsynth.files.columns import numbers
from ecsynth.files.tables import read_table


def numeric(text):
    table = read_table(text)
    return {name: numbers(table, i).tolist() for i, name in enumerate(table.columns)}


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0.5,3\n-1.25,1200\n",
        "x,y\n.5,+3\n-125E-2,1200.\n",
        "x\ty\r0,5\t3\r\N{MINUS SIGN}1,25\t1200",
        'x,y\n"0,5",3\n"-1,25",1200\n',
        "x;y\n0.5;3\n-1.25;1200\n",
        "x | y\n0.5 | 3\n-1.25 | 1200\n",
        "# x,y\n5.0e-01,3.0e+00\n-1.25e+00,1.2e+03\n",
        "# run 4, by Ann\nx,y\n0.5,3\n-1.25,1200\n",
        "Trial 4, March\n\nx,y\n0.5,3\n-1.25,1200\n",
        '"Trial 4" of ours\nx,y\n0.5,3\n-1.25,1200\n',
        '"","x","y"\n"1",0.5,3\n"2",-1.25,1200\n',
        "x,y\r\r\n0.5,3\r\r\n-1.25,1200\r\r\n",
        "x, y\n\n0.5,3\n-1.25,1200\n",
        "x,y\n0.5,3\nx,y\n-1.25,1200,,\n",
    ],
)
def test_numbers_as_people_save_them(text):
    assert numeric(text) == {"x": [0.5, -1.25], "y": [3, 1200]}


@pytest.mark.parametrize("empty", ["", ",,"])
def test_export_details_above_a_table(empty):
    text = f"Exported by,Ann\nDate,2024-01-02\n{empty}\nx,y,z\n1,2,3\n4,5,6\n7,8,9\n"
    assert numeric(text) == {"x": [1, 4, 7], "y": [2, 5, 8], "z": [3, 6, 9]}


@pytest.mark.parametrize("first", [".5,+3", "00.5,003", "5e-1,3."])
def test_a_first_row_of_numbers_is_no_header(first):
    assert numeric(f"{first}\n1,2\n") == {"1": [0.5, 1], "2": [3, 2]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n\n,3\n", "line 4, column 'x': an empty cell is not a finite number"),
        *((f"x,y\n1,2\n3,{c}\n", f"line 3, column 'y': '{c}'") for c in ("nan", "1e999", "1_2")),
        ('x,y\n1,"1,200"\n', "'1,200' may have a decimal or a thousands comma"),
        ("x\ty\n1\t0.5\n2\t1,200\n", "line 3, column 'y': '1,200' may have"),
        ("x;y\n1;0,5\n2;1.200\n", "line 3, column 'y': '1.200' may have"),
        ("x;y\n1;1.200,5\n", "'1.200,5' is not a finite number"),
        ("x,y\n\n1,5,2\n3,5,4\n", "line 3 has 3 cells, but line 1 has 2"),
        ("x,y\n1," + "2" * 200_000, "line 2: field larger than field limit"),
    ],
    ids=lambda value: value[:40],
)
def test_doubtful_numbers_are_refused(text, message):
    with pytest.raises(EcsynthError, match=message):
        numeric(text)


def test_short_rows_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 20)
    with pytest.raises(EcsynthError, match="line 6: the table has more than 20 cells"):
        read_table("a,b,c,d,e\n" + "1\n" * 9)


def test_accents_stay_as_they_are_unless_they_come_in_two_forms():
    apart = unicodedata.normalize("NFD", "Zoë")
    table = read_table(f"{apart},b\n{apart},x\n")
    assert (table.columns[0], table.cells[0]) == ("Zoë", [apart])
    assert read_table(f"a,b\n{apart},Zoë\n").cells == [["Zoë"], ["Zoë"]]


@given(
    st.lists(st.tuples(*[st.text('ab 0",;\t\né', max_size=6).map("é{}".format)] * 3), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_a_spreadsheet_writes_is_read_back(rows, delimiter, end):
    file = io.StringIO(newline="")
    writer = csv.writer(file, delimiter=delimiter, lineterminator=end, quoting=csv.QUOTE_ALL)
    writer.writerows([("x", "y", "z"), *rows])
    try:
        assert [tuple(row.cells) for row in read_table(file.getvalue()).rows] == rows
    except EcsynthError as error:
        assert "the separator could be" in str(error)
