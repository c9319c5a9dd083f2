"""What an exception from a user's code shows: whether it is a bug, and where."""

import dis
import os
import traceback

OUR_FILES = os.path.dirname(__file__) + os.sep
RAISE = dis.opmap["RAISE_VARARGS"]


def surely_a_bug(error: BaseException) -> bool:
    """A name that does not exist is no way to say "no value", unless the name came to `eval`."""
    evaluated = traceback.extract_tb(error.__traceback__)[-1].name == "<module>"
    return isinstance(error, ImportError) or (type(error) is NameError and not evaluated)


def looks_like_a_typo(error: BaseException | None) -> bool:
    """Not if raised on purpose, nor through None, as in `re.match(...).group()`."""
    if not isinstance(error, AttributeError | TypeError | UnboundLocalError):
        return False
    last = error.__traceback__
    while last is not None and last.tb_next is not None:
        last = last.tb_next
    meant = last is not None and last.tb_frame.f_code.co_code[last.tb_lasti] == RAISE
    return not meant and "NoneType" not in str(error)


def users_traceback(error: BaseException) -> str:
    """The traceback, with the user's frames alone."""
    # Code that was pickled for a worker has lost its file's name, but its globals have not.
    frames = [
        (
            frame.f_globals.get("__file__", frame.f_code.co_filename),
            line,
            frame.f_code.co_name,
            None,
        )
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    lines = traceback.format_list([frame for frame in frames if not frame[0].startswith(OUR_FILES)])
    lines += traceback.format_exception_only(error)
    return "".join(["Traceback (most recent call last):\n", *lines]).rstrip()
