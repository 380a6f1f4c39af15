"""How things are written for the user, in the window and the terminal alike.

`wording` writes numbers and users' text, and `abbreviation` fits many labels in little room.
"""
