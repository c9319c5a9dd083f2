"""Evaluating terms over ids.

`top` is always the first free cell of the stack. A call's arguments lie in the cells from `base`:
values, or closures for those that are functions or lazy. When `state.halted` is set, results mean
nothing and are not kept; the work is done again once Python has dealt with the cause.
"""

from __future__ import annotations

from ecsynth.machine.kernel.hashing import find, insert, item, mix, pack, shape
from ecsynth.machine.kernel.layout import (
    MAX_RECURSION,
    MISS_TICKS,
    NOWHERE,
    PLAIN,
    RECURSIVE,
    UNDEFINED,
    Code,
    Kind,
    Memory,
)
from ecsynth.machine.kernel.native import call_at, compiled, inlined

UNPLANNED = 1 << 40


@inlined
def put(m: Memory, at: int, content: int, closure: int) -> None:
    cell = m.cells[at]
    cell.content, cell.closure, cell.parent = content, closure, at - 1


@inlined
def _cell(m: Memory, environment: int, index: int) -> int:
    for _ in range(index):
        environment = m.cells[environment].parent
    return environment


@inlined
def value_of(m: Memory, term: int, environment: int, top: int) -> int:
    """The value of a term. Leaves are dealt with here, to save the call."""
    operator = m.operators[m.terms[term].operator]
    if operator.kind == Kind.CONSTANT:
        return int(operator.operand)
    if operator.kind == Kind.VARIABLE and operator.arity == 0:
        return int(m.cells[_cell(m, environment, operator.operand)].content)
    return call_at(m.state.evaluate, m, term, environment, top)


@compiled
def evaluate(m: Memory, term: int, environment: int, top: int) -> int:
    state, node = m.state, m.terms[term]
    remember = environment == state.row_environment and node.level > 0
    if remember and node.row == state.row:
        return int(node.value)
    state.fuel -= 1
    if state.fuel < 0 or state.halted:
        return UNDEFINED
    result = UNDEFINED
    if _push_arguments(m, term, environment, top):
        result = call(m, node.operator, environment, top)
    if remember and not state.halted:
        node.row, node.value = state.row, result
    return result


@inlined
def _push_arguments(m: Memory, term: int, environment: int, base: int) -> bool:
    node = m.terms[term]
    operator = m.operators[node.operator]
    for i in range(operator.arity):
        argument = m.arguments[node.first + i]
        if operator.deferred >> i & 1:
            put(m, base + i, argument, environment)
            continue
        value = value_of(m, argument, environment, base + i)
        if value == UNDEFINED:
            return False
        put(m, base + i, value, PLAIN)
    return True


@inlined
def call(m: Memory, number: int, environment: int, base: int) -> int:
    """Apply an operator to the arguments that lie from `base`."""
    operator = m.operators[number]
    if operator.kind < Kind.INVENTION:
        return _builtin(m, number, environment, base)
    if operator.deferred:
        return _compute(m, number, base)
    key = operator.salt
    for at in range(base, base + operator.arity):
        key = mix(key, m.cells[at].content)
    slot = m.memo[key & (len(m.memo) - 1)]
    if slot.key == key:
        return int(slot.value)
    fuel = m.state.fuel
    result = _compute(m, number, base)
    # A call that began with little fuel and ran out may yet have a value.
    if not m.state.halted and (m.state.fuel >= 0 or 2 * fuel > m.state.full_fuel):
        slot.key, slot.value = key, result
    return result


@compiled
def _builtin(m: Memory, number: int, environment: int, base: int) -> int:
    state, operator = m.state, m.operators[number]
    if operator.kind == Kind.CONSTANT:
        return int(operator.operand)
    if operator.kind == Kind.GUESS:
        state.guessed += 1
        return int(state.true if state.guesses >> min(state.guessed - 1, 62) & 1 else state.false)
    if operator.kind == Kind.FIXPOINT:
        top = base + operator.arity
        for i in range(operator.arity - 1):
            put(m, top + i, m.cells[base + i + (i >= operator.operand)].content, PLAIN)
        return _recurse(m, base + operator.operand, top, operator.arity - 1, operator.depth)
    cell = int(operator.operand)
    if operator.kind == Kind.VARIABLE:
        cell = _cell(m, environment, cell)
    return enter(m, cell, base, operator.arity)


@inlined
def enter(m: Memory, at: int, base: int, count: int) -> int:
    """Apply what a cell holds to the `count` values from `base`."""
    cell = m.cells[at]
    if cell.closure == PLAIN:
        if count == 0:
            return int(cell.content)
        put(m, base + count, cell.content, PLAIN)  # a Python function that came as a value
        return _python(m, NOWHERE, base, base + count + 1)
    if cell.closure == RECURSIVE:
        return _recurse(m, cell.content, base, count, cell.depth)
    if count == 0:
        return value_of(m, cell.content, cell.closure, base)
    m.cells[base].parent = cell.closure
    return value_of(m, cell.content, base + count - 1, base + count)


@compiled
def _recurse(m: Memory, body: int, base: int, count: int, depth: int) -> int:
    """Apply the fixpoint of the closure in the cell `body` to the `count` values from `base`."""
    if depth < 0:
        return UNDEFINED
    if base > MAX_RECURSION:
        m.state.fuel = -1
        return UNDEFINED
    for at in range(base + count, base, -1):
        put(m, at, m.cells[at - 1].content, PLAIN)
    put(m, base, body, RECURSIVE)
    m.cells[base].parent, m.cells[base].depth = m.cells[body].closure, depth - 1
    return value_of(m, m.cells[body].content, base + count, base + count + 1)


@compiled
def _compute(m: Memory, number: int, base: int) -> int:
    operator = m.operators[number]
    top = base + operator.arity
    if operator.kind == Kind.INVENTION:
        return value_of(m, operator.operand, top - 1 if operator.arity else NOWHERE, top)
    if operator.kind == Kind.FUNCTION:
        return _python(m, number, base, top)
    state = m.state
    key = operator.salt
    for i in range(operator.arity):
        if not operator.deferred >> i & 1:
            key = shape(m, key, m.cells[base + i].content, operator.patterns[i])
    fuel, guessed = state.fuel, state.guessed
    result = _follow(m, key, base, top)
    if result == UNPLANNED:
        state.ticks += fuel - state.fuel
        state.fuel, state.guessed = fuel, guessed
        result = _python(m, number, base, top)
        if not state.halted:
            _index_plan(m, key)
    return result


@inlined
def _python(m: Memory, number: int, base: int, top: int) -> int:
    m.state.ticks += MISS_TICKS
    return call_at(m.state.python, m, number, base, top)


@inlined
def _follow(m: Memory, key: int, base: int, top: int) -> int:
    """Do what the primitive did before in a call of this shape, or give UNPLANNED."""
    counter = find(m, key)
    while counter != NOWHERE:
        step = m.plans[counter]
        counter += 1
        if step.code == Code.LOAD:
            value = m.cells[base + step.a].content
            put(m, top, value if step.b < 0 else item(m, value, step.b), PLAIN)
            top += 1
            continue
        if step.code == Code.ASK:
            top -= step.b
            m.state.fuel -= 1
            value = enter(m, base + step.a, top, step.b)
        elif step.code == Code.BRANCH:
            key = shape(m, mix(key, 1), m.cells[top - 1].content, step.b)
            counter = find(m, key)
            continue
        elif step.code == Code.RETURN:
            return int(m.cells[top - 1].content)
        elif step.code == Code.PACK:
            top -= step.a
            m.state.fuel -= step.a >> 2
            value = pack(m, top, step.a)
        elif step.code == Code.PUSH:
            value = step.a
        elif step.code == Code.ITEM:
            top -= 1
            value = item(m, m.cells[top].content, step.a)
        elif step.code == Code.SAME:
            top -= 2
            same = m.cells[top].content == m.cells[top + 1].content
            value = m.state.true if same else m.state.false
        else:
            break
        if value == UNDEFINED:
            return UNDEFINED
        put(m, top, value, PLAIN)
        top += 1
    return UNPLANNED


@compiled
def _index_plan(m: Memory, key: int) -> None:
    """Take in the plan that Python has just written, so that each of its branches is found."""
    state = m.state
    insert(m, key, state.plans)
    while True:
        step = m.plans[state.plans]
        state.plans += 1
        if step.code == Code.BRANCH:
            key = shape(m, mix(key, 1), step.a, step.b)
            insert(m, key, state.plans)
        elif step.code >= Code.RETURN:
            return


@inlined
def refuel(m: Memory) -> None:
    """Count the fuel that was used as work, and start a new evaluation."""
    state = m.state
    state.ticks += state.full_fuel - state.fuel + 1
    state.fuel = state.full_fuel


@inlined
def put_row(m: Memory, first: int, width: int, base: int) -> int:
    """Lay out a row of `matrices`, outermost variable first, as an environment."""
    for i in range(width):
        put(m, base + i, m.matrices[first + i], PLAIN)
    return base + width - 1 if width else NOWHERE
