"""The one exception that users see."""


class ZooError(Exception):
    """A fault that the user can mend. Its text is one line that names the cause."""
