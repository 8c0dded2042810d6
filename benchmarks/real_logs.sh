#!/usr/bin/env bash
# The figures of docs/real-logs.md. Usage: real_logs.sh LOGS OUT, with teachenv on the PATH.
set -euo pipefail
logs=$1 out=$2
algebra05=("$logs/algebra05.tsv" --q-matrix "$logs/algebra05_q_mat.npz")
forget_se=("$logs/forget_se.csv" --item-column qid --skills-column sequence_id --time-column log_id)
heuristics=(no-review random mu-back least-practised-multi threshold threshold-multi greedy
    greedy-multi:model=prior greedy-multi)

teachenv fit "${algebra05[@]}" --quiet --out "$out/algebra05"
teachenv train --scenario "$out/algebra05" --steps 2e5 --validation-runs 100 --out "$out/ppo-algebra05"
teachenv evaluate --scenario "$out/algebra05" --teachers "${heuristics[@]}" "$out/ppo-algebra05" \
    --runs 300 --students 1 --tuning-runs 25 --quiet --out "$out/results-algebra05"

teachenv fit "${forget_se[@]}" --refits 20 --quiet --out "$out/forget_se"
teachenv train --scenario "$out/forget_se" --steps 3e5 --out "$out/ppo-forget_se"
teachenv evaluate --scenario "$out/forget_se" --teachers "${heuristics[@]}" "$out/ppo-forget_se" \
    --runs 500 --students 1 --tuning-runs 100 --refits --quiet --out "$out/results-forget_se"

teachenv fit "${algebra05[@]}" --unconstrained --quiet --out "$out/algebra05-unconstrained"
teachenv fit "${forget_se[@]}" --unconstrained --quiet --out "$out/forget_se-unconstrained"
teachenv fit "$logs/fsrs_review_logs.csv" --quiet --out "$out/fsrs"
