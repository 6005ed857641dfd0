"""What runs on every node. It may import only Ray and the standard library, and buildkit's modules that do."""
