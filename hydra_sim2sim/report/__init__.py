"""What every comparison returns: a `Report` of `Finding`s."""

from hydra_sim2sim.report.finding import Finding, Level, Stated
from hydra_sim2sim.report.report import Report, combine

__all__ = ["Finding", "Level", "Report", "Stated", "combine"]
