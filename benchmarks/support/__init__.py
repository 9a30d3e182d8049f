"""What the benchmarks share: measuring, peers and data."""
