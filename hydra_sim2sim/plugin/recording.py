from typing import Any


def record_job(config: Any) -> None:
    pass
