import pytest
from hypothesis import given
from hypothesis import strategies as st

from meno.core.errors import SetupError
from meno.core.languages import LABELS
from meno.memory.curriculum import Concept, Curriculum

BUILT_IN = Curriculum.load()
PASTE = "```python\n" + "for i in range(3):\n    total += i\n" * 20 + "```\n"


def load(tmp_path, content):
    path = tmp_path / "curriculum.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Curriculum.load(path)


@pytest.mark.parametrize("language", LABELS)
def test_in_every_language_each_concept_comes_after_its_prerequisites(language):
    seen = set()
    for concept in BUILT_IN.for_language(language):
        assert set(concept.prerequisites) <= seen
        assert set(concept.languages) <= LABELS.keys()
        seen.add(concept.id)


def test_a_language_gets_its_own_concepts_and_the_general_ones_that_suit_it():
    assert {"loops", "c-pointers"} <= {concept.id for concept in BUILT_IN.for_language("C++")}
    sql = {concept.id for concept in BUILT_IN.for_language("sql")}
    assert "sql-joins" in sql
    assert not {"recursion", "c-pointers"} & sql


@pytest.mark.parametrize(
    ("question", "language", "topics"),
    [
        ("How do while loops work?", "python", ("loops",)),
        ("What is the base case in recursion?", "elixir", ("recursion",)),
        ("How do I reverse a linked list?", "java", ("linked-lists",)),
        ("What is a left join?", "sql", ("sql-joins",)),
        ("What is a left join?", "python", ()),
        ("Why the segfault?", "c", ("c-pointers",)),
        ("help\n```\nKeyError: 'a'\n```", "python", ("dictionaries",)),
        (PASTE + "Should this be recursive?", "python", ("recursion",)),
        ("What is num_list for?", "python", ()),
        ("thanks!", "python", ()),
    ],
)
def test_topics_come_from_what_the_learner_asked(question, language, topics):
    assert BUILT_IN.topics(question, "", language) == topics


def test_the_answer_confirms_a_topic_but_never_brings_one_up():
    assert BUILT_IN.topics("How do I repeat this?", "", "python") == ()
    assert BUILT_IN.topics("How do I repeat this?", "Use a loop, or recursion.", "python") == ("loops",)
    assert BUILT_IN.topics(PASTE + "Is this fine?", "The loop is fine.", "python") == ()


def test_an_operators_file_may_have_a_bom_crlf_any_script_and_any_order(tmp_path):
    text = '\ufeff[b]\ntitle = "B"\nprerequisites = ["a"]\nsigns = ["再帰"]\n[a]\ntitle = "A"\nlanguages = ["C++"]\n'
    curriculum = load(tmp_path, text.replace("\n", "\r\n"))
    assert list(curriculum.concepts) == ["a", "b"]
    assert curriculum.concepts["a"].languages == ("cpp",)
    assert curriculum.topics("再帰とは", "", "python") == ("b",)


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("[a", "not valid TOML"),
        (b"\xff\xfe", "not UTF-8"),
        ("", "no concepts"),
        ("a = 1", "a: a concept is a table"),
        ('[Loops]\ntitle = "L"', "'Loops': an id"),
        ("[a]\ntitle = 3", "a: title"),
        ('[a]\ntitle = "A"\nsigns = "loop"', "a: signs must be a list"),
        ('[a]\ntitle = "A"\nsigns = [""]', "a: signs must be a list"),
        ('[a]\ntitle = "A"\nsings = []', "a: unknown key 'sings'"),
        ('[a]\ntitle = "A"\nprerequisites = ["z"]', "a: unknown prerequisite 'z'"),
        ('[a]\ntitle = "A"\nprerequisites = ["a"]', "cycle: a needs a"),
    ],
)
def test_a_faulty_file_is_refused_with_the_concept_and_the_fault(tmp_path, content, fault):
    with pytest.raises(SetupError, match=fault):
        load(tmp_path, content)


def test_a_missing_file_is_a_setup_error(tmp_path):
    with pytest.raises(SetupError, match="cannot be read"):
        Curriculum.load(tmp_path / "absent.toml")


LINES = ["[a]", "[b]", "[[a]]", 'title = "T"', 'prerequisites = ["a"]', "signs = [1]", 'code = ["("]']


@given(lines=st.lists(st.sampled_from(LINES) | st.text(max_size=8), max_size=6))
def test_any_file_loads_or_is_a_setup_error(tmp_path_factory, lines):
    try:
        curriculum = load(tmp_path_factory.mktemp("curriculum"), "\n".join(lines))
    except SetupError:
        return
    assert all(isinstance(concept, Concept) for concept in curriculum.concepts.values())


SIGNS = [sign for concept in BUILT_IN.concepts.values() for sign in concept.signs]
texts = st.lists(st.sampled_from(SIGNS) | st.text(max_size=8), max_size=12).map(" ".join)


@given(texts, texts, st.sampled_from(list(LABELS)))
def test_any_exchange_gets_at_most_three_concepts_of_its_language(question, answer, language):
    topics = BUILT_IN.topics(question, answer, language)
    assert len(topics) == len(set(topics)) <= 3
    assert set(topics) <= {concept.id for concept in BUILT_IN.for_language(language)}
