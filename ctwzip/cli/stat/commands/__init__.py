"""The subcommands of `ctwstat`. A module here is found by its name, and has three things:

- a docstring, whose first line `ctwstat --help` shows;
- `add_arguments(parser)`, which takes the shared options from `ctwzip.cli.stat.arguments`;
- `run(options) -> Report`.

Every subcommand gets `--json`. One that calls `add_plot_option` gives its report a `draw` function.
Models are imported inside `run`, so that `--help` does not load numba.
"""
