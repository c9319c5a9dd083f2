"""A program synthesizer that learns its own language."""

from ecsynth.errors import EcsynthError
from ecsynth.language.annotations import constant, primitive
from ecsynth.model.domain import Domain
from ecsynth.model.task import Task

__all__ = ["Domain", "EcsynthError", "Task", "constant", "primitive"]
