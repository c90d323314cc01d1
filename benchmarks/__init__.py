"""Speed, size and accuracy of ctwzip beside its peers: `python -m benchmarks NAME`."""
