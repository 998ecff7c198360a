"""Find out why a policy falls.

`families/` proposes repairs, `search.py` races them, `verdict.py` decides whether one is the cause, and `edits.py` says
what to change in the user's files.
"""
