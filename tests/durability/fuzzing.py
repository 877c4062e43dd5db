from hypothesis import HealthCheck, settings

from tests.durability.tools import IS_SOAK


def effort(examples):
    """The same examples each time, except in the soak, which tries many new ones."""
    return settings(
        max_examples=examples * (25 if IS_SOAK else 1),
        stateful_step_count=30,
        derandomize=not IS_SOAK,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
