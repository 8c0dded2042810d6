"""The search for a plan: which item to review on each coming occasion, for any kind of student.

The planner and a Tutor's default plan both come from here, and know a learner only by a `Belief`.
A *plan* is an array of (learners, occasions) items, with -1 for no review.

1. problem.py says what is asked: the calendar, its rules and the objective.
2. rehearsal.py finds what reviews are worth, by running copies of the memories through them.
3. sweeps.py builds a plan day by day, and then chooses each day again, given all the others.
4. annealing.py improves on that by thousands of random moves. It takes a hundred times as long,
   so the planner does it and a Tutor, for whom someone is waiting, does not.

The rule `quota` plans skills and not items, which allows a far quicker search. turns.py lays its
quotas out as a plan, and exchanges.py improves that. The planner starts from it too where it can.
"""
