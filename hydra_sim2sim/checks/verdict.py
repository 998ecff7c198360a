"""Apply `mode`, `allow` and `deny` to what a live check found, and refuse what is left."""

from dataclasses import replace

from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.job.options import Options
from hydra_sim2sim.report import Report
from hydra_sim2sim.runs import Run
from hydra_sim2sim.text import short


def settled(report: Report, run: Run, way_out: str, options: Options, contract: Contract | None = None) -> Report:
    """Judge a live check's report, and return it unless an error is left.

    Args:
        report: What the check found.
        run: The run that it compared with.
        way_out: How to mend an error.
        options: Those of the command and of the call.
        contract: The one whose `layering.toml` files add their `allow` and `deny`. The default is the running app's.

    Raises:
        CrossBackendIncompatibleError: It gives each error, the way out, and the keys that would allow them.
    """
    report, denied = options.judge(replace(report, source=run.folder)), options.deny
    *files, _command = (contract or options.contract_in_force()).added
    for clauses in reversed(files):  # What is allowed stays so, and what is denied is handed down.
        denied += clauses.deny
        report = report.judged(clauses.allow, denied)
    keys = ",".join(dict.fromkeys(each.key for each in report.labelled("error")))
    allow = f"pass +sim2sim.allow=[{keys}]" if options.source_run else f"allow [{keys}]"
    return report.enforced(
        f"this is not what {short(run.folder)} was trained with:", f"{way_out}\nTo go on anyway, {allow}."
    )
