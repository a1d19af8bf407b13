"""Run one job in a process of its own: STEP DATASET SETTINGS CODE LOG INPUT... -- OUTPUT..."""

import sys

from runfit.planning import state
from runfit.steps.job import run_job

state.hold_activity_lock()
sys.exit(not run_job(*sys.argv[1:]))
