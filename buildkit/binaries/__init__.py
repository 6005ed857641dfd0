"""Reading, cutting down and checking compiled libraries, with no GPU and without loading them."""
