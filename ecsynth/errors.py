"""The error that users see."""


class EcsynthError(ValueError):
    """Bad input. The message names the place and the cause, and needs no traceback."""
