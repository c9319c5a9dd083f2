"""Growing banks, bottom up and level by level."""

from __future__ import annotations

from ecsynth.machine.kernel.cursor import awaited, chosen, chosen_nats, step, step_back
from ecsynth.machine.kernel.evaluation import call, put, put_row, refuel
from ecsynth.machine.kernel.hashing import find, insert, mix
from ecsynth.machine.kernel.layout import (
    MAX_POSTPONED,
    NOWHERE,
    OPEN_TICKS,
    PLAIN,
    UNDEFINED,
    Memory,
)
from ecsynth.machine.kernel.native import compiled, inlined

BANK_SALT = 0x5BE0CD19137E2179
NOTICEABLE, LEVEL_GROWTH = 20_000, 1.5
MAX_STALLS = 2
"""A candidate is dropped once it has run out of fuel on this many rows."""


@compiled
def grow(m: Memory, number: int, until: int) -> None:
    """Work on a bank's next level, or on a bank that it waits for, until tick `until` at most."""
    patron = number  # the last bank on the way that waits for the bodies of a lambda
    while m.banks[number].opened:
        bank = m.banks[number]
        if bank.production == bank.last_production:
            _close_level(m, number)
            return
        m.state.ticks += 1
        if _put_off(m, number):
            continue
        other = _aim(m, number)
        if other == NOWHERE:
            if not _work(m, number, patron, until):
                return
            continue
        if m.banks[other].probes != bank.probes:
            patron = number
        number = other
    if patron != number:
        _bill(m, patron, OPEN_TICKS)
    m.state.unopened, m.state.halted = number, True


@inlined
def _work(m: Memory, number: int, patron: int, until: int) -> bool:
    """Go on with a bank's current production, and keep its accounts. False if it is not done."""
    bank = m.banks[number]
    ticks = m.state.ticks
    finished = _try_all(m, number, until)
    _bill(m, number, m.state.ticks - ticks)
    if m.banks[patron].probes != bank.probes:
        _bill(m, patron, m.state.ticks - ticks)
    if finished:
        bank.production += 1
        m.cursors[bank.cursor].started = False
    return finished


@inlined
def _aim(m: Memory, number: int) -> int:
    """Set a bank's cursor to the arguments of its current production. Gives the bank it awaits."""
    bank = m.banks[number]
    production, cursor = m.productions[bank.production], m.cursors[bank.cursor]
    if cursor.started:
        return NOWHERE
    cursor.arity, cursor.level = production.arity, bank.complete - production.level
    for i in range(production.arity):
        cursor.banks[i] = production.banks[i]
    return awaited(m, bank.cursor)


@inlined
def _bill(m: Memory, number: int, ticks: int) -> None:
    m.banks[number].ticks += ticks
    m.productions[m.banks[number].production].ticks += ticks


@inlined
def _put_off(m: Memory, number: int) -> bool:
    """Put the current production off by a level, if it takes much of the bank's time, and for
    each candidate so much more than the others that this makes up for a level's growth."""
    bank = m.banks[number]
    production = m.productions[bank.production]
    if m.cursors[bank.cursor].started or production.postponed == MAX_POSTPONED:
        return False
    if production.ticks < max(NOTICEABLE, bank.ticks // 8):
        return False
    others = (bank.ticks - production.ticks + NOTICEABLE) / (bank.tried - production.tried + 1)
    if production.ticks / (production.tried + 1) < others * LEVEL_GROWTH ** (
        production.postponed + 1
    ):
        return False
    production.level += 1
    production.postponed += 1
    bank.production += 1
    return True


@inlined
def _close_level(m: Memory, number: int) -> None:
    bank = m.banks[number]
    bank.complete += 1
    bank.ends[bank.complete] = bank.count
    bank.production = bank.first_production
    if bank.count == 0:
        bank.least = bank.complete


@compiled
def _try_all(m: Memory, number: int, until: int) -> bool:
    """Try the current production on its remaining arguments. False if it stopped early."""
    state, bank = m.state, m.banks[number]
    state.row_environment = PLAIN
    laid_out = False
    while step(m, bank.cursor):
        if not laid_out:
            put_row(m, bank.probes, bank.rows * bank.width, 0)
            laid_out = True
        useful = _behave(m, number)
        bank.tried += 1
        m.productions[bank.production].tried += 1
        if state.halted:
            step_back(m, bank.cursor)
            return False
        if useful:
            _keep(m, number)
        if state.ticks >= until or state.halted:
            return False
    return True


@inlined
def _behave(m: Memory, number: int) -> bool:
    """Write the candidate's value on each probe at the end of `behaviours`. False to drop it."""
    state, bank = m.state, m.banks[number]
    operator = m.productions[bank.production].operator
    base, defined, stalls = bank.rows * bank.width, False, 0
    for row in range(bank.rows):
        environment = (row + 1) * bank.width - 1
        value = UNDEFINED
        if _push_chosen(m, number, row, environment, base):
            value = call(m, operator, environment, base)
            stalls += state.fuel < 0
            refuel(m)
            if stalls == MAX_STALLS or state.halted:
                return False
        m.behaviours[state.behaviours + row] = value
        defined |= value != UNDEFINED
    return defined


@inlined
def _push_chosen(m: Memory, number: int, row: int, environment: int, base: int) -> bool:
    bank = m.banks[number]
    cursor = m.cursors[bank.cursor]
    deferred = m.operators[m.productions[bank.production].operator].deferred
    for i in range(cursor.arity):
        term = chosen(m, bank.cursor, i)
        if m.banks[cursor.banks[i]].probes != bank.probes:  # the body of a lambda
            put(m, base + i, term, environment)
            continue
        value = m.behaviours[m.terms[term].behaviour + row]
        if value == UNDEFINED and not deferred >> i & 1:
            return False
        put(m, base + i, value, PLAIN)
    return True


@inlined
def _keep(m: Memory, number: int) -> None:
    """Add the candidate if its behaviour is new; let it stand in for a longer equivalent."""
    state, bank = m.state, m.banks[number]
    key = mix(BANK_SALT, number)
    for row in range(bank.rows):
        key = mix(key, m.behaviours[state.behaviours + row])
    state.ticks += 8
    nats = m.productions[bank.production].nats + chosen_nats(m, bank.cursor)
    term = find(m, key)
    if term == NOWHERE:
        term = state.terms
        state.terms += 1
        m.terms[term].behaviour, m.terms[term].level = state.behaviours, bank.complete
        state.behaviours += bank.rows
        _define(m, number, term, nats)
        _enrol(m, number, term)
        insert(m, key, term)
    elif nats < m.terms[term].nats - 0.01:  # a term costs more than its parts, so no cycle forms
        _define(m, number, term, nats)


@compiled
def _define(m: Memory, number: int, term: int, nats: float) -> None:
    bank = m.banks[number]
    node, production = m.terms[term], m.productions[bank.production]
    node.operator, node.first, node.nats = production.operator, m.state.arguments, nats
    node.row = 0
    for i in range(production.arity):
        m.arguments[node.first + i] = chosen(m, bank.cursor, i)
    m.state.arguments += production.arity


@inlined
def _enrol(m: Memory, number: int, term: int) -> None:
    bank = m.banks[number]
    if bank.count == bank.capacity:
        for i in range(bank.count):
            m.members[m.state.members + i] = m.members[bank.members + i]
        bank.members, bank.capacity = m.state.members, 2 * bank.count + 16
        m.state.members += bank.capacity
    m.members[bank.members + bank.count] = term
    bank.count += 1
