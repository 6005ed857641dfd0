#error Composable Kernel does not know this target
