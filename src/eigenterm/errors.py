"""The error that users are meant to read."""


class UserError(Exception):
    """A fault in what the user gave us. The message is one line that names the cause and the fix.

    It may reach a log, so it quotes paths, ids and column names, never phrases, narratives or keys.
    """
