"""Which list an entry is in. A scope is text, so that it can be a key in JSON."""

SERVER = ""


def of_channel(channel_id: int) -> str:
    """A category and a thread are channels too."""
    return f"channel:{channel_id}"


def of_character(key: str) -> str:
    return f"character:{key}"


def of_pack(name: str) -> str:
    return f"pack:{name}"


def parts(scope: str) -> tuple[str, str]:
    """The kind, and the id or name."""
    kind, _, name = scope.partition(":")
    return kind, name
