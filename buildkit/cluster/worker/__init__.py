"""What runs on every node, where nothing but Ray and the standard library is installed."""
