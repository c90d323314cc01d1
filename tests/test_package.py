import ast
import subprocess
import sys
from pathlib import Path

import ctwzip

PACKAGE = Path(ctwzip.__file__).parent
DOCS = Path(__file__).parent.parent / "docs"
FLOORS = [
    "jit lanes workers ticks errors __version__",
    "coder symbols binning varints",
    "tree bytemodel covers",
    "archive",
    "analysis readers",
    "cli plot filesystems __main__",
]
FLOOR_OF = {part: floor for floor, parts in enumerate(FLOORS) for part in parts.split()}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "ctwzip":
            yield from (f"{node.module}.{name.name}".split(".")[1] for name in node.names)


def test_imports_run_down_and_the_models_stand_apart():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        part = path.relative_to(PACKAGE).with_suffix("").parts[0]
        for other in set(imported_parts(path)) - {part}:
            assert FLOOR_OF[other] <= FLOOR_OF[part], f"{path} imports {other}"
            assert not FLOOR_OF[other] == FLOOR_OF[part] == 2, f"{path} imports {other}"


def test_importing_loads_nothing_heavy():
    script = "import sys, ctwzip; ctwzip.compress; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "scipy", "matplotlib", "sklearn"} & set(loaded)


def test_every_public_name_loads_and_is_in_the_reference():
    from ctwzip import covers

    reference = (DOCS / "api.md").read_text()
    for module in ctwzip, covers:
        for name in module.__all__:
            assert getattr(module, name).__doc__
            assert f"`{name}" in reference


def test_the_readme_lists_every_page():
    readme = (DOCS.parent / "README.md").read_text()
    assert [page.name for page in DOCS.glob("*.md") if f"(docs/{page.name})" not in readme] == []
