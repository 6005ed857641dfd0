"""How a running build speaks to whoever shows it. This base class shows nothing."""


class Reporter:
    def started(self, task: str) -> None:
        pass

    def progress(self, task: str, share: float | None, detail: str = "") -> None:
        """`share` is the finished part of the task's work, from 0 to 1, or None if that is not known."""

    def finished(self, task: str, outcome: str) -> None:
        pass

    def notice(self, text: str) -> None:
        pass
