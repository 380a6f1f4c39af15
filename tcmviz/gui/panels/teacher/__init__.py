"""The panels of the Live tab's Teacher page. `gui/tabs/live.py` chooses those that suit the teacher.

Start with `feedback`, which has two of the simplest panels. `bias` shows why a teacher who looks misleads,
and `recorded` examines the teacher in a user's log.
"""
