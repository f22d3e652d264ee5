"""What is stored stays in proportion to the file."""

from pathlib import Path

from vecmem_adapters.readers import markdown


def test_a_huge_heading_is_kept_once_and_cut_in_the_sections_under_it(cli, memory):
    heading = " ".join(f"word{number}" for number in range(2_500))
    body = "".join(f"## Part {number}\nFact {number}.\n" for number in range(20))
    Path("notes.md").write_text(f"# {heading}\n{body}")
    assert cli("import", "notes.md", "--no-embed").code == 0
    texts = [each.text for each in memory.list(sort="oldest")]
    assert texts[0] == heading
    assert texts[1].startswith("word0 word1 ")
    assert texts[1].endswith("… › Part 0\n\nFact 0.")
    assert sum(map(len, texts)) < 2 * len(heading)


def test_an_ordinary_heading_is_repeated_whole():
    heading = "a" * 300
    (section,) = markdown.sections(f"# {heading}\n## Part\nFact.\n")
    assert section.headings == (heading, "Part")


def test_aliases_of_aliases_in_front_matter_are_not_written_out():
    levels = "".join(f"l{n + 1}: &l{n + 1} [{f'*l{n}, ' * 9}]\n" for n in range(6))
    document = markdown.parse(f"---\ntitle: T\nl0: &l0 [a]\n{levels}cues: *l6\n---\nFact.")
    assert document.field("title") == "T"
    assert len(str(document)) < 5_000


def test_an_ordinary_alias_is_followed():
    assert markdown.parse("---\ncues: &c [a, b]\ntags: *c\n---\nFact.").tags == ["a", "b"]
