"""Runs on a real `dask scheduler` and two `dask worker` processes."""

import os
import signal
import socket
import sys
import threading
import time

import psutil
import pytest
from processes.dask_on_loopback import Cluster, end

import ecsynth
from ecsynth import Domain, EcsynthError, Task
from ecsynth.runs import cluster as dask_pool

TRAP = 2**25
TASKS = [Task("double", [((1,), 2)]), Task("far", [((1,), 2**40)]), Task("never", [((1,), 3)])]


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as cluster:
        cluster.workers = [cluster.add_worker(), cluster.add_worker()]
        yield cluster


def trapped(misbehave):
    def twice(x: int) -> int:
        if x == TRAP:
            misbehave()
        return 2 * x

    return Domain("trapped", primitives=[twice])


def endless():
    """One task is solved at once, and the search for the other neither succeeds nor ends."""

    def plus(a: int, b: int) -> int:
        return a + b

    def times(a: int, b: int) -> int:
        return a * b

    never = Task("never", [((0,), 1), ((2,), 7), ((3,), 11), ((5,), 2)])
    tasks = [Task("double", [((1,), 2), ((3,), 6)]), never]
    return Domain("sums", primitives=[plus, times], tasks=tasks)


def await_(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def programs(results):
    return [[(str(p.program), p.log_prior) for p in task.programs] for task in results]


def learning_equals_that_on_one_job_without_a_shared_file(cluster, tmp_path):
    (tmp_path / "sums_of_the_cluster.py").write_text(
        "def plus(a: int, b: int) -> int: return a + b"
    )
    (tmp_path / "domain.py").write_text(
        "from sums_of_the_cluster import plus\nfrom ecsynth import Domain, Task\n"
        "tasks = [Task(str(k), [((x,), k % 6 * x + k // 6) for x in (1, 5)]) for k in range(24)]\n"
        "domain = Domain('sums', primitives=[plus], constants={'1': 1}, tasks=tasks)"
    )
    domain = ecsynth.load_domain(tmp_path / "domain.py")
    for path in tmp_path.glob("*.py"):
        path.unlink()
    here, there = (
        ecsynth.learn(domain, steps=20_000, iterations=2, **where)
        for where in ({"jobs": 1}, {"cluster": cluster.address})
    )
    assert here.library.inventions and there.library == here.library
    assert programs(there.train) == programs(here.train)


def a_primitive_that_ends_its_process_is_named(cluster, tmp_path):
    with pytest.raises(ecsynth.Aborted, match=rf"twice, called with \({TRAP}\), .*exit status 3"):
        ecsynth.solve(trapped(lambda: os._exit(3)), TASKS, steps=10**5, cluster=cluster.address)


def a_timed_search_reports_as_it_goes_and_can_be_stopped(cluster, tmp_path):
    def interrupt():
        await_(lambda: (path := tmp_path / "run.json").exists() and "(plus" in path.read_text())
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(ecsynth.Interrupted) as stop:
        options = {"time": 3600, "iterations": 1, "out": tmp_path, "cluster": cluster.address}
        ecsynth.learn(endless(), **options)
    assert [task.solved for task in stop.value.result.train] == [True, False]


def nothing_listens_beyond_loopback(cluster, tmp_path):
    roots = [psutil.Process(p.pid) for p in (cluster.scheduler, *cluster.workers)]
    family = [p for root in roots for p in (root, *root.children(recursive=True))]
    sockets = [c for p in family if p.is_running() for c in p.net_connections()]
    assert {c.laddr.ip for c in sockets if c.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def a_unit_outlives_every_worker_and_goes_to_one_that_joins(cluster, tmp_path):
    def stall_once():
        if not (tmp_path / "stalled").exists():
            (tmp_path / "stalled").touch()
            time.sleep(9)

    def replace_the_workers():
        await_((tmp_path / "stalled").exists)
        for worker in cluster.workers:
            end(worker)
        cluster.add_worker("--no-nanny")

    (thread := threading.Thread(target=replace_the_workers, daemon=True)).start()
    results = ecsynth.solve(trapped(stall_once), TASKS, steps=10**5, cluster=cluster.address)
    thread.join()
    assert [task.solved for task in results] == [True, True, False]


def the_loss_of_the_scheduler_keeps_what_was_found(cluster, tmp_path):
    def end_the_scheduler():
        await_(lambda: (path := tmp_path / "run.json").exists() and "(plus" in path.read_text())
        end(cluster.scheduler)

    threading.Thread(target=end_the_scheduler, daemon=True).start()
    with pytest.raises(ecsynth.Aborted, match="no Dask scheduler answers") as stop:
        options = {"steps": 10**12, "out": tmp_path, "cluster": cluster.address}
        ecsynth.learn(endless(), **options)
    assert stop.value.result.train["double"].solved


def test_the_life_of_a_cluster(cluster, tmp_path_factory, monkeypatch):
    """One test, since a cluster is slow to start and the last steps take it apart."""
    monkeypatch.setattr(dask_pool, "SECONDS_TO_CONNECT", 3)
    for step in (
        nothing_listens_beyond_loopback,
        learning_equals_that_on_one_job_without_a_shared_file,
        a_timed_search_reports_as_it_goes_and_can_be_stopped,
        a_primitive_that_ends_its_process_is_named,
        a_unit_outlives_every_worker_and_goes_to_one_that_joins,
        the_loss_of_the_scheduler_keeps_what_was_found,
    ):
        step(cluster, tmp_path_factory.mktemp("step"))


def test_an_address_without_a_scheduler_is_refused(monkeypatch):
    monkeypatch.setattr(dask_pool, "SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        for given in (address, "pigeon://127.0.0.1:1", "", 8786):
            with pytest.raises(EcsynthError, match=f"scheduler.*{given}"):
                ecsynth.solve(trapped(int), TASKS, cluster=given)


def test_without_dask_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "ecsynth.runs.cluster")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(EcsynthError, match="pip install distributed"):
        ecsynth.solve(trapped(int), TASKS, cluster="pigeon://127.0.0.1:1")
