"""What a learner knows, given their answers, and what further reviews would do.

Start with `Belief` in belief.py. The scores of a fit, `predict`, a teacher's view and the Tutor all
get their chances from this package, in three steps:

1. prior.py says what is hidden about a learner: all that their model draws at random.
2. evidence.py runs the model for the average learner, and finds how an answer's logit would move
   with each hidden number.
3. posterior.py keeps a Gaussian over the hidden numbers, and updates it after each answer.

What all the remaining reviews are worth is built on a belief. projection.py runs its memories
through schedules, outlook.py does so for 0, 1, 2... reviews, and quotas.py shares out the budget.
appraisal.py puts these together.
"""
