# The public names. Type checkers read this list, and so does __init__.py.
from .bound import greedy_bound as greedy_bound
from .envs.policy import Policy as Policy
from .envs.single import FlashcardReviewEnv as FlashcardReviewEnv
from .envs.single import MultiSkillReviewEnv as MultiSkillReviewEnv
from .envs.vector import sb3_vec_env as sb3_vec_env
from .evaluation.benchmark import benchmark as benchmark
from .evaluation.benchmark_results import Benchmark as Benchmark
from .evaluation.comparison import evaluate as evaluate
from .evaluation.refits import evaluate_refits as evaluate_refits
from .evaluation.results import Results as Results
from .evaluation.robustness import Robustness as Robustness
from .evaluation.robustness import robustness as robustness
from .evaluation.simulated_logs import simulate_log as simulate_log
from .experiments.experiment import Experiment as Experiment
from .experiments.running import run_experiment as run_experiment
from .fitting.fit import Fit as Fit
from .fitting.fit import fit as fit
from .fitting.prediction import predict as predict
from .logs.log import Log as Log
from .logs.reading import read_log as read_log
from .offline import record_dataset as record_dataset
from .recommending import recommend as recommend
from .report.tutor_arms import compare_arms as compare_arms
from .scenarios.scenario import Scenario as Scenario
from .scenarios.tasks import TASKS as TASKS
from .simulation.view import View as View
from .students.model import StudentModel as StudentModel
from .support.errors import InputError as InputError
from .teachers.protocol import Teacher as Teacher
from .teachers.specs import as_teacher as as_teacher
from .training import train as train
from .tutoring.tutor import Tutor as Tutor

__version__: str
