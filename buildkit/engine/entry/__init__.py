"""The ways into a root, and the fix where a machine allows none. It needs only the standard library."""
