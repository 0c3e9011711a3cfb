"""The one exception that Surefoot raises on purpose."""


class SurefootError(Exception):
    """A refusal. The message names the object or bone and the remedy, and nothing was changed."""
