"""The error that users are meant to read."""


class UserError(Exception):
    """A fault in what the user gave us. The message is one line that names the cause and the fix.

    It may reach a log, so it quotes paths, ids and column names, never phrases, narratives or keys.
    """


def explain(error: BaseException) -> str | None:
    """One line for an error that the user can act on, or None for what may be a fault of ours."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The machine ran out of memory."
    # Arrow, DuckDB and SQLite each report a full disk in an error type of their own.
    if any(sign in str(error) for sign in ("No space left on device", "database or disk is full")):
        return "The disk is full. Nothing built is lost: free some space (`eigenterm clean`) and try again."
    if "disk I/O error" in str(error):  # all that SQLite says when it has no room for its own bookkeeping
        return "The disk is full or failing. Free some space (`eigenterm clean`) and try again."
    if any(sign in str(error) for sign in ("readonly database", "unable to open database file")):
        return "The home folder cannot be written to. Set EIGENTERM_HOME to a folder that you own."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return None


def loggable(error: BaseException, subject: str) -> str:
    """What may be stored of any error. A library's own message might quote a user's text."""
    hint = "Run it from the command line to see its message."
    return explain(error) or f"{subject} raised {type(error).__name__}. {hint}"
