"""`solve --fill` and `solve --show`."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from ecsynth.cli import main

PEOPLE = "name,last\nAda King,King\nGrace Hopper,Hopper\nJo Li,\nCher,\nMary Jane Watson,\n"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fill(content, *more, domain="strings", out="out.csv"):
    Path("in.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    options = ["--tasks", "in.csv", "--fill", out, "--steps", "40000", "--jobs", "1", *more]
    return CliRunner().invoke(main, ["solve", domain, *options], catch_exceptions=False)


def test_rows_on_which_the_best_programs_disagree_are_reported():
    report = json.loads(fill(PEOPLE.replace("Cher,\n", ""), "--json").stdout)["fill"]
    [row] = report["disagree"]
    assert (report["filled"], report["no_value"], row["line"]) == (2, [], 5)
    assert {"Jane Watson", "Watson"} <= set(row["values"])
    assert Path("out.csv").read_text().endswith(f"Jo Li,Li\nMary Jane Watson,{row['values'][0]}\n")


def test_a_row_with_no_value_is_reported_and_left_as_it_was():
    done = fill("n,next\n7,8\n41,42\n99,100\n19,\nn/a,\n", "--show")
    assert "line 6 ('n/a'): the program has no value" in done.stdout
    assert done.stdout.count("'7' -> '8'") == 2
    assert Path("out.csv").read_text().endswith("19,20\nn/a,\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_all_but_the_empty_cells_is_kept(encoding):
    table = 'Codes\r\n\r\nid;code;\r\n007;#007;\r\n"12";#12;\r\n\r\n0450;{};\r\n"é;\n1";{}'
    fill(table.format("", "").encode(encoding))
    assert Path("out.csv").read_bytes() == table.format("#0450", '"#é;\n1"').encode(encoding)


def test_other_domains_fill_in_values():
    done = fill('xs,ys\n"[1, 2]",[2]\n"[5, 3, 4]","[3, 4]"\n"[7, 8, 9]",\nnone,\n', domain="lists")
    assert Path("out.csv").read_text().endswith('"[7, 8, 9]","[8, 9]"\nnone,\n')
    assert "line 5 ('none'): the program has no value" in done.stdout


def test_nothing_is_written_without_a_solution():
    done = fill("a,b\nx,1\nx,2\ny,\n")
    assert (done.exit_code, Path("out.csv").exists()) == (0, False)
    assert "out.csv is not written" in done.stdout


@pytest.mark.parametrize("out", ["in.csv", "./in.csv", "soft.csv", "hard.csv", "no/out.csv", "."])
def test_the_input_is_never_overwritten(out):
    Path("in.csv").touch()
    Path("soft.csv").symlink_to("in.csv")
    Path("hard.csv").hardlink_to("in.csv")
    assert fill(PEOPLE, out=out).exit_code == 2
    assert Path("in.csv").read_text() == PEOPLE


@pytest.mark.parametrize("tasks", [[], ["--tasks", "tasks.json"]])
def test_only_a_table_is_filled_in(tasks):
    done = CliRunner().invoke(main, ["solve", "strings", "--fill", "out.csv", *tasks])
    assert (done.exit_code, "table" in done.stderr) == (2, True)


def test_a_filled_cell_is_no_formula_unless_the_examples_are():
    fill("in,out\nx ab,ab\nyy c,c\nz def,def\nx =1+1,\nx -5,\n")
    assert Path("out.csv").read_text().splitlines()[-2:] == ["x =1+1,'=1+1", "x -5,-5"]
    fill("in,out\nx =ab,=ab\nyy =c,=c\nz def,def\nx =1+1,\n")
    assert Path("out.csv").read_text().splitlines()[-1] == "x =1+1,=1+1"


def test_accents_in_a_list_stay_as_they_are():
    fill('name,out\na,"[""a""]"\nb c,"[""b"", ""c""]"\né ü,\n')
    assert '""é"", ""ü""' in Path("out.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("header", ["name;out", "Last, First;out"])
def test_short_rows_do_not_make_a_comma_the_separator(header):
    rows = "King, Ada;Ada\nLi, Bo;Bo\nOrr, Cy\nNg, Di\nX, Y\nZ, W\n"
    Path("t.csv").write_text(f"{header}\n{rows}")
    result = CliRunner().invoke(main, ["solve", "strings", "--tasks", "t.csv"])
    assert result.exit_code == 2 and "could be ',' or ';'" in result.output


def test_decimal_commas_between_tabs_are_read_and_written():
    fill("x\ty\n1,5\t3\n0,25\t0,5\n4\t8\n1,25\t\n", domain="physics")
    assert Path("out.csv").read_text().endswith("1,25\t2,5\n")
