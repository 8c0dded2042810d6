"""The web study: teachers compared on people.

A request comes through `server` and `app` to `procedure`, which marks an answer (`judging`), writes
it (`queries`, `store`) and returns the next screen (`screens`) to static/study.js. `definition`,
`deck` and `design` read the study's file. `records`, `analysis` and `exports` give the results.
Only `server`, `app` and `researcher` need the `web` extra.
"""
