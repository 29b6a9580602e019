import time


def wait_for(condition, what="the condition", seconds=120):
    """Return the first true value that `condition` gives."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(pause)
        # Asking costs the arena time too, so a long wait asks less often.
        pause = min(1.3 * pause, 0.2)
    return value
