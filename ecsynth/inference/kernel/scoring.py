"""Scoring the draft. A program is scored once, and a part that was seen lately is not run again."""

from __future__ import annotations

import math

from ecsynth.inference.kernel.drafting import arity, ask, seated
from ecsynth.inference.kernel.layout import DRAFT, Ask, Pool, spliced
from ecsynth.machine.kernel.evaluation import call, put, put_row, refuel
from ecsynth.machine.kernel.hashing import find, insert, mix
from ecsynth.machine.kernel.layout import NOWHERE, PLAIN, UNDEFINED, Kind, Memory
from ecsynth.machine.kernel.native import compiled, inlined

CALL_SALT, VALUES_SALT, ROW_SALT = 0x3C6EF372FE94F82B, 0x510E527FADE682D1, 0x1F83D9ABFB41BD6B
UNSCORED = -1


@inlined
def judge(p: Pool, m: Memory) -> None:
    """Give the complete draft its hypothesis, unless the kernel is halted."""
    draft = seated(p, DRAFT)
    draft.hypothesis = find(m, draft.key)
    if draft.hypothesis == NOWHERE:
        _record(p, m)


@compiled
def _record(p: Pool, m: Memory) -> None:
    state, draft = p.state, seated(p, DRAFT)
    if state.hypotheses == len(p.hypotheses) or state.spellings + draft.size > len(p.spellings):
        state.full = m.state.halted = True
        return
    new, term = p.hypotheses[state.hypotheses], 0.0
    new.log_likelihood, new.misses = 0.0, 0
    if state.rows:
        behaviour = p.behaviours[_weigh(p, m, _run(p, m))]
        new.log_likelihood, new.misses = behaviour.log_likelihood, behaviour.misses
    if state.judged and not m.state.halted:
        ask(p, m, Ask.JUDGE.value, 0, 0)
        if math.isfinite(p.answers[0] + p.answers[1]):
            new.log_likelihood, term = new.log_likelihood + p.answers[0], p.answers[1]
        else:
            new.misses += 1
    if m.state.halted:
        return
    new.log_prior, new.fitness = term - draft.nats, term + new.log_likelihood
    new.first, new.size, new.visits, new.found = state.spellings, draft.size, 0, state.steps
    for i in range(draft.size):
        p.spellings[new.first + i] = p.nodes[draft.first + i].symbol
    draft.hypothesis = state.hypotheses
    state.hypotheses += 1
    state.spellings += draft.size
    insert(m, draft.key, draft.hypothesis)


@spliced
def _run(p: Pool, m: Memory) -> int:
    """The draft's behaviour. Each node outside lambdas and lazy arguments gets one."""
    state, draft = p.state, seated(p, DRAFT)
    if state.behaviours + draft.size >= len(p.behaviours):
        state.behaviours, state.epoch = 0, state.epoch + 1
    _lay_out(p, m)
    for at in range(draft.first + draft.size - 1, draft.first - 1, -1):
        node, child = p.nodes[at], at + 1
        node.key, key = mix(CALL_SALT, node.symbol), mix(mix(CALL_SALT, state.epoch), node.symbol)
        while child < node.end:
            part = p.nodes[child]
            node.key = mix(node.key, part.key)
            key, child = mix(key, part.behaviour if part.strict else part.key), part.end
        if node.strict:
            slot = p.memo[key & (len(p.memo) - 1)]
            node.behaviour = int(slot.value) if slot.key == key else _behave(p, m, at)
            if m.state.halted:
                return int(state.behaviours)
            slot.key, slot.value = key, node.behaviour
    return int(p.nodes[draft.first].behaviour)


@inlined
def _term(p: Pool, at: int) -> int:
    return int(p.state.first_term + at - seated(p, DRAFT).first)


@inlined
def _lay_out(p: Pool, m: Memory) -> None:
    """Write the draft as terms, for its lambdas and lazy arguments, and mark the other nodes."""
    draft, argument = seated(p, DRAFT), p.state.first_argument
    p.nodes[draft.first].strict = True
    for at in range(draft.first, draft.first + draft.size):
        term, child = m.terms[_term(p, at)], at + 1
        term.operator, term.first = p.symbols[p.nodes[at].symbol].operator, argument
        deferred = m.operators[term.operator].deferred
        for i in range(arity(p, at)):
            m.arguments[argument] = _term(p, child)
            p.nodes[child].strict = p.nodes[at].strict and not deferred >> i & 1
            argument, child = argument + 1, p.nodes[child].end


@compiled
def _behave(p: Pool, m: Memory, at: int) -> int:
    """The number of a node's behaviour, from those of its arguments."""
    state, number = p.state, p.symbols[p.nodes[at].symbol].operator
    operator, key = m.operators[number], mix(VALUES_SALT, state.epoch)
    for row in range(state.rows):
        if operator.deferred or operator.kind == Kind.VARIABLE:
            put_row(m, state.inputs + row * state.width, state.width, 0)
        value = UNDEFINED
        if _push_arguments(p, m, at, row):
            value = call(m, number, state.width - 1, state.width)
            refuel(m)
        if m.state.halted:
            return 0
        p.values[state.behaviours * state.rows + row] = value
        key = mix(key, value)
    slot = p.memo[key & (len(p.memo) - 1)]
    if slot.key != key:
        slot.key, slot.value = key, state.behaviours
        p.behaviours[state.behaviours].misses = UNSCORED
        state.behaviours += 1
    return int(slot.value)


@inlined
def _push_arguments(p: Pool, m: Memory, at: int, row: int) -> bool:
    child, cell = at + 1, p.state.width
    while child < p.nodes[at].end:
        if p.nodes[child].strict:
            value = p.values[p.nodes[child].behaviour * p.state.rows + row]
            if value == UNDEFINED:
                return False
            put(m, cell, value, PLAIN)
        else:
            put(m, cell, _term(p, child), p.state.width - 1)
        child, cell = p.nodes[child].end, cell + 1
    return True


@inlined
def _weigh(p: Pool, m: Memory, number: int) -> int:
    """Score a behaviour if it is new. Python sees a value once for each row."""
    behaviour, total, misses = p.behaviours[number], 0.0, 0
    if behaviour.misses != UNSCORED or m.state.halted:
        return number
    for row in range(p.state.rows):
        value = p.values[number * p.state.rows + row]
        key = mix(mix(ROW_SALT, row), value)
        slot = p.memo[key & (len(p.memo) - 1)]
        if slot.key != key:
            ask(p, m, Ask.WEIGH.value, row, value)
            if m.state.halted:
                return number
            slot.key, slot.value = key, p.answers[0]
        if math.isfinite(slot.value):
            total += slot.value
        else:
            misses += 1
    behaviour.log_likelihood, behaviour.misses = total, misses
    return number
