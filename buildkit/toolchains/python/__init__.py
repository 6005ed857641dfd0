"""A Python other than the managed root's: found or installed, then copied to where the sandbox can run it."""
