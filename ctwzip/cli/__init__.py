"""The commands `ctwzip` and `ctwstat`."""
