"""The exceptions by which work ends early through no fault of the program."""

OUT_OF_MEMORY = "There is not enough memory: use fewer examples or features, or close other programs."
# The loader of libraries, threads and system calls each report a lack of memory in their own words.
_SIGNS_OF_NO_MEMORY = ("failed to map segment", "can't start new thread", "Cannot allocate memory")


class Refusal(ValueError):
    """The input cannot be used. The message is one line that says what is wrong and how to put it right."""


class Cancelled(Exception):
    """The work was cancelled through its `Progress`."""


def is_out_of_memory(failure: BaseException | None) -> bool:
    """Say whether a failure, or any that led to it, was a lack of memory. Libraries often wrap those."""
    if failure is None or isinstance(failure, Refusal):
        return False
    is_sign = isinstance(failure, MemoryError) or any(sign in str(failure) for sign in _SIGNS_OF_NO_MEMORY)
    return is_sign or is_out_of_memory(failure.__context__)


class CheckFailed(Exception):
    """A command that was given --check has done its work, and found a reason for a pipeline to stop."""
