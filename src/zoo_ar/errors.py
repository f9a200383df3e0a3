"""The one exception that users see."""

USER_FAULT = 2
"""The exit status of a process that ends with a ZooError."""


class ZooError(Exception):
    """A fault that the user can mend. Its text is one line that names the cause."""
