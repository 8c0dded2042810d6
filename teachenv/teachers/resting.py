"""When a skill must rest and when it is stuck, for both a Tutor's advice and its plans."""

#: In days: the rest of a skill that was missed. A plan gives it to any skill practised today.
SHORT_REST = 0.5
#: A skill with so many wrong answers in a row is stuck, and comes first once it has rested.
MISSES_WHEN_STUCK = 2
