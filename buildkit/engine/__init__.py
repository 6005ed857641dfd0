"""Running a build: steps, resuming, jobs, the sandbox and the compiler cache."""
