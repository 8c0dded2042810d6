"""When a skill must rest and when it is stuck, for both a Tutor's advice and its plans."""

#: In days: the rest of a skill that was missed. A plan gives it to any skill practised today.
SHORT_REST = 0.5
#: In days: with reviews to spare, a skill that was missed may come again after ten minutes.
RETRY_AFTER = 10 / 1440
#: A skill with so many wrong answers in a row is stuck, and comes first once it has rested.
MISSES_WHEN_STUCK = 2
#: After so many, asking again has not worked. The skill needs teaching, and loses its place.
MISSES_WHEN_SET_ASIDE = 7
#: There is room for a new skill if the reviews of so many days outnumber the skills not yet learnt.
DAYS_TO_CATCH_UP = 2
