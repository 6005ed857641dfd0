"""Keeping the desktop usable while compilers run."""

# Where the scheduler groups processes by session, `nice` counts only within the group, so the group is
# lowered too. When memory runs out, the kernel ends a compiler before the user's programs.
_YIELD = "{ echo 10 >/proc/self/autogroup; echo 500 >/proc/self/oom_score_adj; } 2>/dev/null"
POLITE = ("nice", "-n", "10", "sh", "-c", f'{_YIELD}; exec "$@"', "sh")
