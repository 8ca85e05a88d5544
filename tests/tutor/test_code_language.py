import pytest

from meno.search.code_language import other_language

QUERY = "why no rows\nSELECT name FROM students WHERE grade = NULL;"


@pytest.mark.parametrize(
    ("message", "language"),
    [
        (QUERY, "sql"),
        ("whats wrong with select name, age from users where age > 5", "sql"),
        ("select * from orders", "sql"),
        ("help\n```\nupdate users set age = 5\n```", "sql"),
        ("const total = items.map(x => x.price)\nwhy undefined", "javascript"),
        ("function add(a, b) {\n  return a + b\n}", "javascript"),
        ("why does console.log(0.1 + 0.2) look odd", "javascript"),
        ("let x = 5\nif (x == '5') {\n  alert('same')\n}", "javascript"),
        ("app.js:\n```js\nrun()\n```", "javascript"),
        ("Main.hs:\n```haskell\nmain = print 1\n```", "haskell"),
        ('public class A {\n  public static void main(String[] a) {\n    System.out.println("x");', "java"),
        ('#include <stdio.h>\nint main() {\n  printf("x");\n}', "c"),
        ("#include <iostream>\nint main() {\n  std::cout << 1;\n}", "cpp"),
        ('cur.execute("SELECT name FROM students WHERE id = 1")', None),
        ('query = """\nSELECT name\nFROM students\n"""', None),
        ("```python\nrows = db.run(query)\n```\n```sql\nSELECT * FROM t\n```", None),
        ("```bash\npip install flask\n```", None),
        ("$ python main.py\nls -la | grep x", None),
        (
            'Traceback (most recent call last):\n  File "a.py", line 1\nOperationalError: SELECT x FROM t;',
            None,
        ),
        ("it prints\n```text\nSELECT * FROM t;\n```", None),
        ('data.json:\n```json\n{"a": 1}\n```', None),
        ("how do i select one item from a list", None),
        ("Select rows, then columns from a dataframe", None),
        ("is there something like console.log in python", None),
        ("whats the python for console.log(x)", None),
        ("if (x > 1) {\n  print(x);\n}", None),
    ],
)
def test_only_code_in_another_language_is_a_reason_to_leave_python(message, language):
    assert other_language(message, "python") == language


@pytest.mark.parametrize("chosen", ["javascript", "typescript", "html", "elm"])
def test_code_that_is_at_home_in_the_chosen_language_is_no_reason(chosen):
    assert other_language("const x = 1;\nconsole.log(x);", chosen) is None


def test_a_client_is_told_once_in_a_conversation_and_can_file_the_exchange_anew(ada):
    assert ada.post("/api/chat/language", message=QUERY) == {"suggested_language": "sql"}
    assert ada.exchanges() == []
    first = ada.chat(QUERY)
    here = {"conversation_id": first["conversation_id"]}
    assert first["suggested_language"] == "sql"
    assert ada.post("/api/chat/language", message=QUERY, **here) == {"suggested_language": None}
    assert ada.chat("select * from orders", **here)["suggested_language"] is None
    assert ada.chat(QUERY, replaces=first["id"], language="sql")["suggested_language"] is None
    assert [exchange["language"] for exchange in ada.exchanges()] == ["sql", "python"]
