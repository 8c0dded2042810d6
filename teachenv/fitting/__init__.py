"""This package fits a student model to a log of answers, and makes the result a scenario.

Start with `fit` in fit.py. It takes these steps:

1. numbered_log.py turns the log into arrays.
2. unknowns.py lists what must be found, from what the model's class declares.
3. design.py works out how the logit of each answer depends on those unknowns.
4. solver.py improves an `Estimate` of them, round by round. Its docstring has the objective.
5. held_out.py predicts answers that a fit has not seen, and verdict.py judges the predictions.
6. course.py and fitted_student.py write the result as the keys of a scenario.
"""
