"""The one exception that this package raises on purpose."""


class ModelError(Exception):
    """A model is missing or unusable; `hint` says what to do."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
