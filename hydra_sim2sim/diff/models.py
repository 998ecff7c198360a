"""`sim2sim-diff` on robot model files."""

from hydra_sim2sim.body.files import compare_models, describe, is_model, open_model
from hydra_sim2sim.body.plain import to_plain
from hydra_sim2sim.diff.request import Answer, Request
from hydra_sim2sim.errors import Sim2SimError


def answer(request: Request) -> Answer | None:
    if request.each_bundle or not any(map(is_model, request.paths)):
        return None
    if len(request.paths) > 2 or not all(map(is_model, request.paths)):
        raise Sim2SimError("a robot model is compared with one other model. Give two such files.")
    models = list(map(open_model, request.paths))
    if len(models) == 1:
        return Answer(describe(models[0]), {"file": str(models[0].path), "body": to_plain(models[0].body)})
    report = compare_models(*models).judged(request.allow)
    return Answer(report.text(request.everything), report.plain(), not report.errors, report.inconclusive or None)
