"""The exception for invalid user input."""


class InputError(ValueError):
    """Invalid data or an invalid option. The message names the cause and the fix."""
