"""The two ways in which work ends early on purpose."""


class Refusal(ValueError):
    """Input that cannot be used. The message is one line that names the cause and the mend."""


class Cancelled(Exception):
    """The work was cancelled through its `Progress`."""
