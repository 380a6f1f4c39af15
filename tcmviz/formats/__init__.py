"""Everything that tcmviz writes to a file or reads back from one, apart from the user's tables. No Qt is used
here.

Start with `session`, which is an experiment together with the way it is being looked at. `saved` stores a
session as JSON, `lessons` builds a sequence of sessions from TOML, and `export` writes results. `handout` and
`report` make a `web_page` of a lesson and of a run. Two guards apply to all of these: `destination` decides
what may be overwritten, and `privacy` what may be written.
"""
