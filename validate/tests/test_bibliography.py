"""Each work that the manual or the source cites by author and year is in the bibliography, and each entry is cited."""

import calendar
import re
import unicodedata
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIBLIOGRAPHY = ROOT / "docs/science/bibliography.md"
FOLDERS = ("docs", "kernels", "gridded_comp", "host", "validate")
SUFFIXES = (".md", ".h", ".c", ".cc", ".cu", ".cuh", ".f90", ".py")

NAME = r"(?:(?:[Vv]an|de)\s?)?(?:WMO|[A-Z][^\W\d_A-Z][^\W\d_]*)"
AUTHORS = rf"U\.S\.\sStandard\sAtmosphere|{NAME}(?:\set\sal\.|\sand\s{NAME})?"
CITATION = re.compile(rf"\b({AUTHORS})(?:'s)?\s\(?((?:19|20)\d\d(?:, (?:19|20)\d\d)*)(?![\d-])")
NOT_AUTHORS = {*calendar.month_name, "Fortran", "In", "Since", "From", "Until", "Before", "After"}


def anchor(authors, year):
    plain = unicodedata.normalize("NFKD", f"{authors} {year}").encode("ascii", "ignore").decode()
    return "-".join(plain.lower().replace(".", "").split())


def citations(text):
    running = re.sub(r"\s*\n\s*(?:[*#!] )?", " ", text)  # a citation may span two lines of a comment
    found = CITATION.findall(running)
    return {anchor(who, year) for who, years in found if who not in NOT_AUTHORS for year in years.split(", ")}


@pytest.fixture(scope="module")
def entries():
    return re.findall(r'^- <a id="(.+?)"></a>\*\*(.+?) \((\d{4})\)', BIBLIOGRAPHY.read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def cited():
    """A file that cites each work."""
    paths = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*") if path.suffix in SUFFIXES]
    paths = set(paths) - {BIBLIOGRAPHY, Path(__file__).resolve()}
    return {work: str(path.relative_to(ROOT)) for path in paths for work in citations(path.read_text())}


def test_each_citation_has_an_entry(entries, cited):
    listed = {key for key, _, _ in entries}
    assert {work: path for work, path in cited.items() if work not in listed} == {}


def test_each_entry_is_cited(entries, cited):
    assert [key for key, _, _ in entries if key not in cited] == []


def test_entries_are_in_order_and_named_after_their_authors(entries):
    assert [key for key, _, _ in entries] == sorted({anchor(authors, year) for _, authors, year in entries})


def test_citations_are_found_in_all_their_forms():
    text = "/* As in Kärcher and\n * Lohmann's (2002), since March 2024 (van Leer 1977; Thompson et al. 2004, 2008). */"
    assert citations(text) == {
        "karcher-and-lohmann-2002",
        "van-leer-1977",
        "thompson-et-al-2004",
        "thompson-et-al-2008",
    }
