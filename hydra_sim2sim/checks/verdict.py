"""Apply `mode`, `allow` and `deny` to what a live check found, and refuse what is left."""

from dataclasses import replace

from hydra_sim2sim.job.options import Options
from hydra_sim2sim.report import Report
from hydra_sim2sim.runs import Run
from hydra_sim2sim.text import short


def settled(report: Report, run: Run, way_out: str, options: Options) -> Report:
    """Judge a live check's report, and return it unless an error is left.

    Raises:
        CrossBackendIncompatibleError: It gives each error, the way out, and the keys that would allow them.
    """
    report = options.judge(replace(report, source=run.folder))
    keys = ",".join(dict.fromkeys(each.key for each in report.labelled("error")))
    return report.enforced(
        f"this is not what {short(run.folder)} was trained with:", f"{way_out}\nTo go on anyway, allow [{keys}]."
    )
