"""The inside of a worker process: it takes orders from a pipe and sends back reports."""

from __future__ import annotations

import gc
import os
import pickle
import queue
import resource
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

from ecsynth.errors import EcsynthError
from ecsynth.runs.unit import Report, Work
from ecsynth.runs.watchdog import INTERPRETER_MEMORY, TICK, Fault, Watchdog

STOP, STARTED = "stop", "started"

RESERVED_PER_USED = 4
"""The engine reserves address space that it never touches, up to this many times its cap."""


class Order(NamedTuple):
    work: bytes
    announce_from: int | None


class Compiling(NamedTuple):
    kernel: str


class Crash(NamedTuple):
    """A fault in ecsynth itself."""

    traceback: str


def serve(connection: Connection, memory: int, patience: float) -> None:
    """Carry out orders until killed, or until the parent is gone."""
    os.dup2(2, 1)  # what a primitive prints must not mix with the command's output
    _limit_memory(RESERVED_PER_USED * memory + 2 * INTERPRETER_MEMORY)
    gc.set_threshold(50_000, 10**9)  # a search keeps what it makes, so second passes gain nothing
    sending = threading.Lock()
    orders: queue.SimpleQueue[Order] = queue.SimpleQueue()

    def send(message: object) -> None:
        with sending, suppress(ConnectionError):
            connection.send(message)

    def listen() -> None:
        try:
            while True:
                if not connection.poll(TICK):
                    watchdog.tick()
                elif (order := connection.recv()) == STOP:
                    watchdog.stop()
                else:
                    watchdog.expect(order.announce_from)
                    orders.put(order)
        finally:
            os._exit(1)

    watchdog = Watchdog(send, memory, patience)
    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            _carry_out(orders.get(), watchdog, send)
        except KeyboardInterrupt:
            send(Report({}, last=True))
        except EcsynthError as error:
            send(Fault(str(error)))
        except MemoryError:
            send(Fault("a search ran out of memory; does a primitive keep what it allocates?"))
        except Exception:
            send(Crash(traceback.format_exc()))
        gc.collect()


def _carry_out(order: Order, watchdog: Watchdog, send: Callable[[object], None]) -> None:
    try:
        work: Work = pickle.loads(order.work)
    except Exception as error:
        raise EcsynthError(f"a worker process cannot rebuild the domain: {error!r}") from None
    work.load(lambda kernel: send(Compiling(kernel)))
    send(STARTED)
    with watchdog.guarding(work.domain, work.tasks):
        for report in work.run(watchdog.proceed):
            send(report)


def _limit_memory(limit: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or limit < soft:
        resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
