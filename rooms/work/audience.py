"""Whoever may read a room may read its shared work in the log, and so follow or cite it."""

from rooms.audience import record_rule
from rooms.models.work import Entry

for _model in Entry.__subclasses__():
    record_rule(_model.kind)(lambda actor, room, address: True)
