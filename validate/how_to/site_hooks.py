"""What MkDocs needs to build pages that are written for GitHub. Any warning fails the build."""

import html
import logging
import os
import re
from pathlib import Path
from typing import Any

from latex2mathml.converter import convert
from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
# Files that lie outside docs/, with their names on the site.
GUESTS = {
    ROOT / "README.md": "overview.md",
    ROOT / "CHANGELOG.md": "changelog.md",
    ROOT / "CONTRIBUTING.md": "contributing.md",
    Path(__file__).resolve().with_name("site.css"): "site.css",
}
LINK = re.compile(r"\[([^\[\]]+)\]\(([\w./-]+)(#[^)]*)?\)")
EQUATION = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)
FUNCTION = re.compile(r"<m[io]>(ln|log|exp|min|max|(?:arc)?(?:sin|cos|tan)h?)</m[io]>")
log = logging.getLogger("mkdocs.hooks")


def name_on_site(path: Path) -> str | None:
    return str(path.relative_to(DOCS)) if path.is_relative_to(DOCS) else GUESTS.get(path)


def on_config(config: Any) -> None:
    """The menu has the index's sections, and in each the link that starts each row of its tables."""
    config.nav = [{"Home": "index.md"}]
    for section in (DOCS / "index.md").read_text().split("\n## ")[1:]:
        rows = re.findall(rf"^\| {LINK.pattern}", section, re.MULTILINE)
        pages = [{title: name_on_site((DOCS / target).resolve())} for title, target, _ in rows]
        config.nav.append({section.partition("\n")[0]: pages})


def on_files(files: Any, config: Any) -> None:
    for path, name in GUESTS.items():
        files.append(File.generated(config, name, abs_src_path=str(path)))


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """Points links at the site's own files. One to the source tree becomes that file's path."""

    def relink(link: re.Match[str]) -> str:
        target = (Path(page.file.abs_src_path).parent / link[2]).resolve()
        if not target.exists():
            return link[0]  # code, or a broken link for MkDocs to report
        if name := name_on_site(target):
            return f"[{link[1]}]({os.path.relpath(name, Path(page.file.src_uri).parent)}{link[3] or ''})"
        path = f"`{target.relative_to(ROOT)}`"
        return path if f"`{link[1].strip('`')}`" == path else f"{link[1]} ({path})"

    return LINK.sub(relink, markdown)


def on_page_content(content: str, page: Any, **_: Any) -> str:
    """Typesets the equations as MathML, which browsers draw with no script."""

    def typeset(equation: re.Match[str]) -> str:
        latex = html.unescape(equation[2]).replace("{aligned}", "{align*}")
        mathml: str = convert(latex, display="block" if equation[1] == "div" else "inline")
        if "\\" in mathml:
            log.warning(f"{page.file.src_uri} has a command that cannot be typeset: {latex}")
        return FUNCTION.sub(r'<mo lspace="0.1em" rspace="0.15em">\1</mo>', mathml)  # else \ln z reads lnz

    content = EQUATION.sub(typeset, content)
    if stray := re.search(r".*\$.*", re.sub(r"<(code|math)\b.*?</\1>", "", content, flags=re.DOTALL)):
        log.warning(f"{page.file.src_uri} has a $ that was not read as an equation: {stray[0]}")
    return re.sub(r"<td>.*</td>", lambda cell: cell[0].replace("\\|", "|"), content)  # as GitHub does, in code too
