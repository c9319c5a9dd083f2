"""Turn the 250 list functions of Rule (2020) into task files, for `search.py suite`.

FOLDER is a copy of github.com/joshrule/list_function_250. Each function has five sets of examples:
the first two become its task, and the others its fresh examples. The odd and the even functions go
to separate files in OUT, so that one half can stay unread.
"""

import json
from pathlib import Path

import click

FUNCTIONS, GIVEN, FRESH = 250, (1, 2), (3, 4, 5)


def task(folder: Path, number: int, sets: tuple[int, ...]) -> dict:
    name = f"c{number:03}"
    files = (json.loads((folder / "json" / f"{name}_{i}.json").read_text()) for i in sets)
    examples = [{"inputs": [e["i"]], "output": e["o"]} for file in files for e in file["data"]]
    return {"name": name, "type": "list(int) -> list(int)", "examples": examples}


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
def main(folder: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for half, first in ("odd", 1), ("even", 2):
        for name, sets in (half, GIVEN), (f"{half}-fresh", FRESH):
            tasks = [task(folder, number, sets) for number in range(first, FUNCTIONS + 1, 2)]
            (out / f"{name}.json").write_text(json.dumps(tasks))


if __name__ == "__main__":
    main()
