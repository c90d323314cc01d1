"""One module or package for each `python -m benchmarks NAME`."""
