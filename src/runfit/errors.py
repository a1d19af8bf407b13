"""The one error that users are meant to see."""


class InputError(ValueError):
    """Bad input or config. The message names the place and the remedy, and needs no traceback."""
