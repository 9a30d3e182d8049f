"""Benchmarks beside the peers: `python -m benchmarks NAME --data DIR`."""
