"""The ways in which work ends early through no fault of the program."""

OUT_OF_MEMORY = "There is not enough memory: use fewer examples or features, or close other programs."
# How the loader, threads and system calls say it.
_SIGNS_OF_NO_MEMORY = ("failed to map segment", "can't start new thread", "Cannot allocate memory")


class Refusal(ValueError):
    """Input that cannot be used. The message is one line that names the cause and the mend."""


class Cancelled(Exception):
    """The work was cancelled through its `Progress`."""


def is_out_of_memory(failure: BaseException | None) -> bool:
    """Libraries wrap it in errors of their own, so its causes count too."""
    if failure is None or isinstance(failure, Refusal):
        return False
    is_sign = isinstance(failure, MemoryError) or any(sign in str(failure) for sign in _SIGNS_OF_NO_MEMORY)
    return is_sign or is_out_of_memory(failure.__context__)
