"""These are the tuned settings of the heuristic `paced`, written as teachers' specs.

There is one for each task of the benchmark and each level of knowledge. benchmarks/tune_paced.py
finds them, and baselines/paced.py says what each setting means.
"""

PACED = {
    "Flashcards": {
        "full": "paced:gain=7.02,idle=0.26,practice=-3.72,retention=-4.95,lift=0.47,late=4.25,"
        "focus=1.0,depth=2.39",
        "history": "paced:model=prior,gain=1.74,idle=-0.41,practice=11.71,retention=-7.37,"
        "lift=3.12,late=-0.41,focus=1.0,depth=0.02,doubt=1.5",
    },
    "Timing": {
        "full": "paced:gain=2.54,idle=0.98,practice=-0.77,retention=-23.91,lift=0.76,late=4.19,"
        "focus=0.68,depth=6.99,share=0.8,start=0.51,curve=1.16",
        "history": "paced:model=prior,gain=0.1,idle=3.51,practice=-2.29,retention=-0.61,lift=0.24,"
        "late=5.79,focus=0.65,depth=0.89,share=0.7,start=0.49,curve=1.07,doubt=2.42",
    },
    "Diagnosis": {
        "full": "paced:gain=-0.62,idle=2.86,practice=-3.74,retention=-8.12,lift=2.33,late=7.35,"
        "focus=0.76,depth=4.77",
        "history": "paced:model=prior,gain=-1.28,idle=4.86,practice=0.64,retention=-1.49,lift=2.31,"
        "late=8.14,focus=0.75,depth=4.83,doubt=2.32",
    },
    "Pacing": {
        "full": "paced:gain=-0.53,idle=2.56,practice=1.55,retention=-13.0,lift=3.43,late=8.12,"
        "focus=1.0,depth=6.31,unlock=12.77",
        "history": "paced:model=prior,gain=3.73,idle=6.03,practice=2.15,retention=-6.35,lift=5.04,"
        "late=5.23,focus=1.0,depth=-1.5,unlock=3.93,doubt=1.87",
    },
    "LargeCourse": {
        "full": "paced:gain=-2.38,idle=2.23,practice=-5.24,retention=-1.96,lift=0.83,late=7.11,"
        "focus=0.5,depth=6.07",
        "history": "paced:model=prior,gain=-1.77,idle=4.96,practice=1.21,retention=-2.16,lift=3.4,"
        "late=5.33,focus=0.45,depth=0.58,doubt=2.46",
    },
    "UnknownStudent": {
        "full": "paced:gain=0.51,idle=-0.76,practice=-1.83,retention=-6.98,lift=0.83,late=9.83,"
        "focus=1.0,depth=0.62",
        "history": "paced:model=prior,gain=3.06,idle=-3.57,practice=-1.8,retention=-5.96,lift=0.78,"
        "late=3.56,focus=1.0,depth=2.43,doubt=-2.29",
    },
}
