"""write_interfaces.py FOLDER writes the pages on the C, Fortran and Python interfaces from their sources' comments.

It reads the sources as text, so it needs neither a build nor JAX. A public name without a comment is an error.
"""

import ast
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "host/python"
# Each module, with its public names if it has no __all__.
MODULES = {"colphys": [], "colphys.plot": [], "colphys.jax": [], "colphys.jcm": ["physics"]}
WIDTH = 100
CODE_IN_PROSE = re.compile(r"`[^`]*`|\b(?:colphys_|COLPHYS_|h%)\w+(?:\.\w+)?(?:\(\w*\))?|\*\w+|\bdata\[.*?\]")


def entry(title: str, prose: str | None, language: str, code: str, depth: int = 3) -> str:
    if not prose:
        sys.exit(f"write_interfaces.py: {title} is public, so its source must say what it is for")
    prose = CODE_IN_PROSE.sub(lambda code: f"`{code[0].strip('`')}`", prose.strip())
    return f"{'#' * depth} {title}\n\n```{language}\n{code.rstrip()}\n```\n\n{prose}"


def c_entries(header: str) -> Iterator[str]:
    """Each paragraph of a header is a section's title, or a comment and the declarations that it describes."""
    body = (ROOT / header).read_text().partition("visibility push(default)")[2].partition("#pragma")[0]
    for paragraph in body.strip().split("\n\n"):
        if section := re.fullmatch(r"/\* ---- (.*) ---- \*/", paragraph):
            yield f"## {section[1]}"
            continue
        comment, _, code = paragraph.partition("*/\n") if paragraph.startswith("/*") else ("", "", paragraph)
        names = re.findall(r"\b(colphys\w*)[(;]", re.sub(r"/\*.*", "", code)) or re.findall(r"COLPHYS\w+", code)
        yield entry(", ".join(names), re.sub(r"^[/ ]\* ?", "", comment, flags=re.MULTILINE), "c", code)


def fortran_entries(source: str) -> Iterator[str]:
    """A !> comment describes the type, constants or procedure below it. One procedure stands for its generic name."""
    bindings = re.findall(r"(?:generic|procedure) :: (\w+) => ((?:.*&\n)*.*)", source)
    public_name: dict[str, str] = {name: generic for generic, names in bindings for name in re.findall(r"\w+", names)}
    public = re.findall(r"(?:^  public|generic|procedure) :: (.*?)(?: =>.*)?$", source, re.MULTILINE)
    undescribed = set(", ".join(public).split(", "))
    parts: dict[str, list[str]] = {"Constants and types": [], "Procedures of a handle": [], "Other procedures": []}
    constants_and_types, bound, others = parts.values()
    for comment, code in re.findall(r"((?:^ *!>.*\n)+)((?s:.*?))(?=^ *end |^ *!>)", source, re.MULTILINE):
        prose = re.sub(r"^ *!> ?", "", comment, flags=re.MULTILINE)
        first, *rest = (line.strip() for line in re.sub(r"&\n *", "", code).splitlines())
        if "parameter" in first:
            lines = re.findall(r"^  integer, parameter, public :: ((?:.*&\n)*.*)", code, re.MULTILINE)
            listing = "\n".join(re.sub(r"&\n *", "&\n  ", line) for line in lines)
            constants_and_types.append(entry("Constants", prose, "fortran", listing))
            continue
        if procedure := re.search(r"(?:function|subroutine) (\w+)(\(self)?", first):
            name = public_name.get(procedure[1]) or str(procedure[1])
            first = re.sub(r" +bind\(c.*| result\(.*", "", first).replace(procedure[1], name)
            lines = [line for line in rest if re.search(rf"intent\(|value ::|:: ({name}|text)$", line)]
            part, title = (bound, f"h%{name}") if procedure[2] else (others, name)
        else:
            name = title = first.split()[-1]
            lines = [line for line in rest if "::" in line and not re.search(r"private|generic|procedure", line)]
            part = constants_and_types
        undescribed.discard(name)
        part.append(entry(title, prose, "fortran", "\n  ".join([first, *lines])))
    for name in undescribed:
        entry(name, None, "fortran", "")
    for title, entries in parts.items():
        yield from (f"## {title}", *entries)


def statements(module: str) -> list[ast.stmt]:
    path = PACKAGE / module.replace(".", "/")
    return ast.parse((path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text()).body


def signature(name: str, function: ast.FunctionDef) -> str:
    result = f" -> {ast.unparse(function.returns)}" if function.returns and function.name != "__init__" else ""
    if "property" in map(ast.unparse, function.decorator_list):
        return f"{name}{result.replace(' ->', ':')}"
    arguments = [a.replace("=", " = ") for a in re.split(r", (?=\*|\w+:)", ast.unparse(function.args)) if a != "self"]
    line = f"{name}({', '.join(arguments)}){result}"
    return line if len(line) <= WIDTH else f"{name}(\n" + "".join(f"    {a},\n" for a in arguments) + f"){result}"


def python_entries(module: str, name: str) -> Iterator[str]:
    """Follows imports to the definition of a name."""
    body = statements(module)
    for node, following in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
            yield from python_entries(str(node.module), name)
        elif isinstance(node, ast.FunctionDef) and node.name == name:
            yield entry(name, ast.get_docstring(node), "python", signature(name, node))
        elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
            yield entry(
                name, ast.literal_eval(following.value) if isinstance(following, ast.Expr) else "", "python", name
            )
        elif isinstance(node, ast.ClassDef) and node.name == name:
            methods = {method.name: method for method in node.body if isinstance(method, ast.FunctionDef)}
            members = "\n".join(ast.unparse(member) for member in node.body if isinstance(member, ast.AnnAssign))
            head = f"class {name}({', '.join(map(ast.unparse, node.bases))}):\n{textwrap.indent(members, '    ')}"
            code = signature(name, methods["__init__"]) if "__init__" in methods else head
            yield entry(name, ast.get_docstring(node), "python", code)
            for method in (method for method in methods.values() if not method.name.startswith("_")):
                title = f"{name}.{method.name}"
                yield entry(title, ast.get_docstring(method), "python", signature(title, method), depth=4)


def python_page() -> Iterator[str]:
    for module, names in MODULES.items():
        yield f"## {module}"
        lists = [n.value for n in statements(module) if isinstance(n, ast.Assign) and "__all__" in ast.unparse(n)]
        for name in names or sorted(ast.literal_eval(lists[0]), key=str.swapcase):
            yield from python_entries(module, name)


def main(folder: Path) -> None:
    fortran = "".join(path.read_text() for path in sorted(ROOT.glob("host/fortran/colphys*.f90")))
    pages = {
        "C": [
            "`gridded_comp/colphys.h`. Link with `pkg-config --libs colphys`.\n"
            "[Call it from a model](../how-to/host_model.md) shows the calls in order.",
            *c_entries("gridded_comp/colphys.h"),
            "## Optics tables from files",
            "This is in `colphys_netcdf.h`. Link with `pkg-config --libs colphys_netcdf`.",
            *c_entries("host/netcdf/colphys_netcdf.h"),
        ],
        "Fortran": [
            "`host/fortran/`. [A tutorial](../tutorials/in_a_model.md) shows a whole program.",
            "A function that returns a status gives `COLPHYS_OK` or an error, and `h%message()` then says why.\n"
            "A handle's procedures take reals of 32 or 64 bits. [The C interface](c_interface.md) has further detail.",
            *fortran_entries(fortran),
        ],
        "Python": [
            "`host/python/`. The guides to [Python](../how-to/python.md) and [JAX](../how-to/jax.md) have examples.",
            "A `Source` is an xarray Dataset, a list of them or a `Table`, which is a dict or a pandas DataFrame.",
            *python_page(),
        ],
    }
    for language, parts in pages.items():
        head = f"# The {language} interface\n\n`make docs` generates this page from the comments in "
        (folder / f"{language.lower()}_interface.md").write_text(head + "\n\n".join(parts) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
