"""How sure a report must be before it says that something differs."""

# A report makes five kinds of claim that something differs: in scores, in causes, in win rates,
# along the run, and over time. Each kind may be wrong this often, so the whole stays within 5%.
CLAIM_LEVEL = 0.01
