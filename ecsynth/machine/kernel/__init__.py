"""The compiled part of the engine: it evaluates, grows and scans terms over interned ids."""
