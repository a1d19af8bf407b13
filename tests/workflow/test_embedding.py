"""runfit inside a user's own Snakefile."""

import sys

from project import STUB, jobs, lengths

SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "2"]
MODULE = """
from runfit import WORKFLOW

configfile: "config.yaml"

module runfit:
    snakefile: WORKFLOW
    config: config
    {more}

use rule * from runfit as runfit_*
"""


def test_a_module_is_protected_like_the_workflow(built):
    built.write("Snakefile", MODULE.format(more=""))
    built.write("results/d/tables/ability.parquet", "")
    assert "runfit_estimate_ability" in jobs(built.run(*SNAKEMAKE))
    posterior = built.table("ability").filter(model="separate").select("alpha", "beta")
    assert posterior.row(0) == (8, 5)


def test_a_prefix_is_refused_in_a_sentence(built):
    built.write("Snakefile", MODULE.format(more='prefix: "inner"'))
    assert "set `output`" in built.run(*SNAKEMAKE, ok=False).splitlines()[-1]


def test_hooks_are_the_users_own(built):
    built.write("Snakefile", STUB + "onsuccess:\n    print('my hook')\n")
    built.write("d/b.csv", lengths(4))
    assert "my hook" in built.run(*SNAKEMAKE)
    assert jobs(built.run(*SNAKEMAKE)) == set()
