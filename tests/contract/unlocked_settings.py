"""A server that takes no row locks: the control that shows the race tests can fail."""

from coordination.settings import *  # noqa: F403
from runtime import sql

sql.LOCK = ""
