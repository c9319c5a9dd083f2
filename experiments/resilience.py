"""Do runs survive anything, and how far do they scale? PARTS are some of these, by default all:

\b
survival  the same result on one job, two and Dask, and after kills and a full disk
workers   two Dask workers against one, and the coordinator's share
tasks     time and memory at 1,000 and at 10,000 tasks
memory    memory in the course of a long run
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import click
import psutil
from processes.dask_on_loopback import Cluster
from processes.watching import Usage, searchers, watched
from tabulate import tabulate

SCRAMBLES = Path(__file__).parent / "hidden/scrambles.py"
MEGABYTE, REPORT_BYTES = 2**20, 20_000


def command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "ecsynth", *map(str, arguments), "--json"]


def start(arguments: list[str]) -> subprocess.Popen:
    return subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def finish(process: subprocess.Popen) -> str:
    """Its standard error."""
    errors = process.communicate()[1]
    if process.returncode:
        raise click.ClickException(f"exit status {process.returncode}:\n{errors}")
    return errors


def saved(folder: Path) -> dict:
    path = folder / "run.json"
    return json.loads(path.read_text()) if path.exists() else {}


def essence(folder: Path) -> dict:
    """All that a run holds of its results, without its times."""
    run = saved(folder)
    history = [iteration | {"timing": None} for iteration in run["iterations"]]
    keys = ("DSL", "frontiers", "test", "pending", "firstSolutions", "recognition", "learned")
    return {key: run[key] for key in keys} | {"iterations": history}


def on_a_small_disk(learn: list[str], folder: Path, size: int) -> dict:
    """Learn on a file system of `size` bytes that only this command sees, and copy the run out."""
    script = 'size=$1 disk=$2 copy=$3; shift 3; mount -t tmpfs -o size="$size" tmpfs "$disk" && '
    script += '{ "$@" --out "$disk"; status=$?; cp -r "$disk" "$copy"; exit $status; }'
    with tempfile.TemporaryDirectory() as disk:
        private = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
        process = start([*private, str(size), disk, str(folder), *learn])
        errors = process.communicate()[1]
    if process.returncode != 2 or "No space left on device" not in errors:
        raise click.ClickException(f"the disk did not fill up:\n{errors}")
    return saved(folder)


def killed_often(learn: list[str], folder: Path, kills: int, iterations: int, seed: int) -> str:
    """Kill the command at a random moment, and give it again.

    A start-up takes longer than an iteration. So the wait is drawn from the start of the command
    for one kill in five, and from its first save for the others. A run that ends before its kills
    are used up is set aside for comparison, and the rest fall on a new one.
    """
    rng, hit, ended = random.Random(seed), [], 0
    whole = saved(folder.with_name("one job"))
    phases = whole["seconds"]
    pace = max(sum(i["timing"]["seconds"].values()) for i in whole["iterations"][1:])
    while len(hit) < kills:
        before, process = saved(folder), start([*learn, "--out", str(folder)])
        longest = phases["start-up"] + pace
        if rng.random() > 0.2:
            longest = 2 * pace
            while process.poll() is None and saved(folder) == before:
                time.sleep(0.01)
        with suppress(subprocess.TimeoutExpired):
            process.wait(rng.uniform(0, longest))
        process.kill()
        errors = process.communicate()[1]  # returns once the workers, which hold the pipe, are gone
        if process.returncode < 0:
            hit.append(len(saved(folder).get("iterations", ())))
        elif process.returncode == 0:
            ended += 1
            folder.rename(folder.with_name(f"{folder.name}, ended early {ended}"))
        else:
            raise click.ClickException(errors)
    finish(start([*learn, "--out", str(folder)]))
    return f"{kills} kills, by iterations done: {[hit.count(n) for n in range(iterations + 1)]}"


def survival(folder: Path, seed: int, kills: int, steps: int, iterations: int = 6) -> list[dict]:
    learn = command(
        "learn", SCRAMBLES, "--steps", steps, "--iterations", iterations, "--seed", seed
    )
    notes = {}

    def begin(name: str, *options: object) -> subprocess.Popen:
        return start([*learn, "--out", str(folder / name), *map(str, options)])

    def kill_searcher(name: str, process: subprocess.Popen, root: int, dask: bool) -> None:
        """Wait until a unit has reported solutions and still runs, then kill its process."""
        while process.poll() is None:
            if saved(folder / name).get("pending") and (busy := searchers(root)):
                (busy[0].parent() if dask else busy[0]).kill()
                notes[name] = f"killed after {len(saved(folder / name)['iterations'])} iterations"
                break
            time.sleep(0.005)
        errors = finish(process)
        if name not in notes or not (dask or "Repeating its work" in errors):
            raise click.ClickException(f"{name}: no unit was hit; give more --steps")

    finish(begin("one job", "--jobs", 1))
    finish(begin("two jobs", "--jobs", 2))
    process = begin(name := "a worker killed in mid-unit", "--jobs", 1)
    kill_searcher(name, process, process.pid, dask=False)
    with Cluster() as cluster:
        first, _ = cluster.add_worker(), cluster.add_worker()
        finish(begin("two Dask workers", "--cluster", cluster.address))
        process = begin(name := "a Dask worker killed in mid-unit", "--cluster", cluster.address)
        kill_searcher(name, process, first.pid, dask=True)
    size = (folder / "one job/run.json").stat().st_size  # a save needs room for two files
    left = on_a_small_disk([*learn, "--jobs", "1"], folder / "a full disk", size * 3 // 2)
    notes["a full disk"] = f"full after {len(left['iterations'])} iterations"
    finish(begin("a full disk", "--jobs", 1))
    notes["kill -9"] = killed_often(
        [*learn, "--jobs", "1"], folder / "kill -9", kills, iterations, seed
    )
    wanted = essence(folder / "one job")
    return [
        {
            "run": run.name,
            "solved": saved(run)["iterations"][-1]["solved"],
            "identical": essence(run) == wanted,
            "note": notes.get(run.name, ""),
        }
        for run in sorted(folder.iterdir())
    ]


def write_tasks(path: Path, count: int, seed: int) -> Path:
    """List tasks of one to three random steps, all with inputs of their own."""
    rng = random.Random(seed)
    steps = [
        lambda xs, k: [x + k for x in xs],
        lambda xs, k: [x * k for x in xs],
        lambda xs, k: [x for x in xs if x > k],
        lambda xs, k: [k, *xs],
        lambda xs, k: [*xs, k],
        lambda xs, k: xs[1:],
        lambda xs, k: xs[::-1],
    ]
    with path.open("w") as file:
        for number in range(count):
            inputs = outputs = [rng.choices(range(10), k=rng.randint(3, 7)) for _ in range(6)]
            for step in rng.choices(steps, k=rng.randint(1, 3)):
                k = rng.randint(1, 4)
                outputs = [step(xs, k) for xs in outputs]
            examples = [{"inputs": [i], "output": o} for i, o in zip(inputs, outputs, strict=True)]
            task = {"name": f"task {number}", "type": "list(int) -> list(int)"}
            print(json.dumps(task | {"examples": examples}), file=file)
    return path


def report_cost(address: str, scheduler: psutil.Process, count: int = 500) -> float:
    """The scheduler's processor time to pass on a message as large as the report of a group."""
    from distributed import Client, Queue

    with Client(address) as client:
        queue, before = Queue(client=client), sum(scheduler.cpu_times()[:2])
        for number in range(1, count + 1):
            queue.put(["key", bytes(REPORT_BYTES)])
            if number % 50 == 0:
                queue.get(batch=True)
        return 1000 * (sum(scheduler.cpu_times()[:2]) - before) / count


def workers(folder: Path, seed: int, steps: int, count: int) -> list[dict]:
    """Dask's own share is the processor time of its scheduler."""
    rows, tasks = [], write_tasks(folder / "tasks.jsonl", count, seed)
    learn = command("learn", "lists", "--tasks", tasks, "--steps", steps, "--iterations", 2)
    with Cluster() as cluster:
        scheduler, hosts = psutil.Process(cluster.scheduler.pid), []
        for size in (1, 2):
            hosts.append(cluster.add_worker().pid)
            out, before = folder / str(size), sum(scheduler.cpu_times()[:2])
            options = ["--seed", str(seed), "--cluster", cluster.address, "--out", str(out)]
            usage, phases = watched([*learn, *options], hosts), saved(out)["seconds"]
            rows.append(
                {"workers": size, "seconds": usage.seconds}
                | {"speed-up": rows[0]["seconds"] / usage.seconds if rows else 1.0}
                | {"busy on average": statistics.fmean(usage.busy)}
                | phases
                | {"coordinator CPU": usage.own_cpu}
                | {"scheduler CPU": sum(scheduler.cpu_times()[:2]) - before}
                | {"scheduler ms a report": report_cost(cluster.address, scheduler)}
                | {"identical": essence(out) == essence(folder / "1")}
            )
    return rows


def tasks(folder: Path, seed: int, counts: tuple[int, ...], steps_a_task: int = 500) -> list[dict]:
    """The budget grows with the tasks. All the coordinator's processor time counts as overhead."""
    rows = []
    for count in counts:
        path, out = write_tasks(folder / f"{count}.jsonl", count, seed), folder / str(count)
        budget = ["--steps", count * steps_a_task, "--iterations", 1, "--seed", seed]
        usage = watched(
            command("learn", "lists", "--tasks", path, *budget, "--jobs", 1, "--out", out)
        )
        rows.append(
            {"tasks": count, "solved": saved(out)["iterations"][-1]["solved"]}
            | {"coordinator ms a task": 1000 * usage.own_cpu / count}
            | {"workers ms a task": 1000 * usage.workers_cpu / count}
            | peaks(usage.samples)
        )
    return rows


def memory(folder: Path, seed: int, seconds: float, parts: int = 6) -> list[dict]:
    """One task has random outputs, so that the run does not converge and end early."""
    path, rng = write_tasks(folder / "tasks.jsonl", 120, seed), random.Random(seed)
    noise = [[rng.choices(range(10), k=6) for _ in range(2)] for _ in range(12)]
    with path.open("a") as file:
        examples = [{"inputs": [given], "output": wanted} for given, wanted in noise]
        print(json.dumps({"name": "noise", "examples": examples}), file=file)
    options = ["--time", seconds, "--seed", seed, "--jobs", 1, "--memory", "512M"]
    usage = watched(command("learn", "lists", "--tasks", path, *options, "--out", folder / "run"))
    count, rows = len(usage.samples), []
    for part in range(parts):
        samples = usage.samples[part * count // parts : (part + 1) * count // parts]
        rows.append(
            {"until second": samples[-1].at, "CPU so far": samples[-1].cpu} | peaks(samples)
        )
    return rows


def peaks(samples: list[Usage.Sample]) -> dict:
    return {
        "coordinator MB": max(sample.own for sample in samples) / MEGABYTE,
        "workers MB": max(sample.workers for sample in samples) / MEGABYTE,
    }


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["survival", "workers", "tasks", "memory"]))
@click.option("--seed", default=0, help="Draws the tasks and the kills, and seeds the search.")
@click.option("--time", "seconds", default=1800.0, help="The length of the long run.")
@click.option("--kills", default=50, help="How often a run is killed.")
@click.option("--steps", type=int, help="The budget of a run in `survival` and `workers`.")
@click.option("--tasks", "count", default=96, help="How many there are in `workers`.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(
    parts: tuple[str], seed: int, seconds: float, kills: int, steps: int, count: int, as_json: bool
):
    experiments = {
        "survival": lambda folder: survival(folder, seed, kills, steps or 300_000),
        "workers": lambda folder: workers(folder, seed, steps or 12_000_000, count),
        "tasks": lambda folder: tasks(folder, seed, (1_000, 10_000)),
        "memory": lambda folder: memory(folder, seed, seconds),
    }
    results = {}
    for part in parts or experiments:
        with tempfile.TemporaryDirectory() as folder:
            results[part] = experiments[part](Path(folder))
        if not as_json:
            click.echo(f"{part}\n{tabulate(results[part], headers='keys', floatfmt='.2f')}\n")
    if as_json:
        click.echo(json.dumps(results))
    sys.exit(not all(row.get("identical", True) for rows in results.values() for row in rows))


if __name__ == "__main__":
    main()
