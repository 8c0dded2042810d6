"""Logs of events, such as xAPI's statements, in which only some rows are answers."""

import pandas as pd

from teachenv.logs.cells import has_no_value
from teachenv.logs.rows import Rows

# Names and cells are written as `key` writes them.
_VERB_COLUMNS = ("verbid", "verb", "verbdisplay", "verbdisplayenus", "verbdisplayen", "verbname")
_EVENT_COLUMNS = ("event", "eventtype", "eventname", "action", "actiontype")
_ANSWERS = ("answered", "answer", "response", "responded", "submit", "submitted")
#: The verbs of xAPI's usual vocabularies that report no answer.
_OTHER_VERBS = (
    *("abandoned", "accessed", "asked", "attempted", "attended", "commented", "completed"),
    *("exited", "experienced", "failed", "initialized", "interacted", "launched", "mastered"),
    *("opened", "passed", "paused", "played", "progressed", "registered", "resumed", "satisfied"),
    *("scored", "seeked", "skipped", "started", "suspended", "terminated", "viewed", "voided"),
)
#: Events that are no answer in any log. An attempt or a failure may well be one.
_OTHER_EVENTS = (
    *("view", "viewed", "pageview", "open", "opened", "start", "started", "launch", "launched"),
    *("load", "loaded", "show", "shown", "click", "clicked", "interacted", "login", "logout"),
    *("play", "played", "pause", "paused", "close", "closed", "exit", "skip", "skipped", "end"),
    *("complete", "completed", "finish", "finished"),
)


def keep_answers(rows: Rows) -> None:
    """Drop the rows that a column of verbs or events shows to be no answers."""
    verbs = rows.other(*_VERB_COLUMNS)
    if verbs.name is not None and verbs.name not in rows.names.values():
        _keep_answered(rows, verbs)
    events = rows.other(*_EVENT_COLUMNS)
    if events.name is not None and events.name not in rows.names.values():
        words = _last_words(events)
        if words.isin(_ANSWERS).any():
            rows.drop("event is not an answer", words.isin(_OTHER_EVENTS))


def _keep_answered(rows: Rows, verbs: pd.Series) -> None:
    words = _last_words(verbs)
    is_known = words.isin([*_ANSWERS, *_OTHER_VERBS]) | verbs.str.contains("://")
    # A language course's column of verbs is something else.
    if not is_known.mean() > 0.5:
        return
    wanted = next(
        (each for each in (["answered"], _ANSWERS, ["passed", "failed"]) if words.isin(each).any()),
        ["answered"],
    )
    rows.drop(f"verb is not {' or '.join(wanted[:2])}", ~words.isin(wanted))
    # A statement may give its score in place of its success.
    outcomes = rows.left["correct"]
    scaled = rows.other("resultscorescaled", "scorescaled", "scaled")
    rows.left["correct"] = outcomes.mask(has_no_value(outcomes), scaled)


def _last_words(cells: pd.Series) -> pd.Series:
    """Return each cell in lower case, and of an address such as `.../verbs/answered` its end."""
    return cells.str.lower().str.replace(r"^.*[/#]|[\W_]", "", regex=True)
