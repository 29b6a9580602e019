"""A row of the walk through every route: an address to try, and who must get in."""

from dataclasses import dataclass, field

STRANGER, AUTHOR, OTHER, ORGANISER = "stranger", "ada", "bo", "teacher"
ACCOUNTS = (AUTHOR, OTHER, ORGANISER)
ANYBODY = (STRANGER, *ACCOUNTS)
READERS = ("stranger on a public site", *ACCOUNTS)


@dataclass(frozen=True)
class Visit:
    address: str
    allowed: tuple
    """Everybody else must get 401, 403 or `hidden`, and change nothing."""
    fields: dict = field(default_factory=dict)
    files: tuple = ()
    statuses: tuple = (200, 303)
    """What those who are allowed may get."""
    hidden: int = 403
    """What a route answers that does not even admit that the thing exists."""
