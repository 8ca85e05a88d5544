import pytest
from hypothesis import given
from hypothesis import strategies as st

from meno.memory.notes.extraction import notes_in, replaces
from meno.memory.notes.standing import is_standing


@pytest.mark.parametrize(
    ("message", "notes"),
    [
        ("remember that I'm on Windows", ["I'm on Windows."]),
        ("Please don't forget I have a newborn at home", ["I have a newborn at home."]),
        ("Can you remember that my teacher bans recursion?", ["My teacher bans recursion."]),
        ("Keep in mind: I only have a phone", ["I only have a phone."]),
        ("FYI, I study in the evenings", ["I study in the evenings."]),
        ("Note that I use a screen reader.", ["I use a screen reader."]),
        ("I'm on Windows, why does this path fail?", ["I'm on Windows."]),
        ("im on a mac how do i install pip?", ["Im on a mac."]),
        ("How do I install it? I use Python 3.9", ["I use Python 3.9."]),
        ("I moved to 3.13", ["I moved to Python 3.13."]),
        ("I no longer use vim", ["I no longer use vim."]),
        ("I switched from vim to VS Code", ["I switched from vim to VS Code."]),
        ("Hi, my name is Ada and I'm a complete beginner", ["My name is Ada.", "I'm a complete beginner."]),
        ("I'm on Linux and use vim", ["I'm on Linux.", "I use vim."]),
        (
            "I use Python 3.9 and Django 5 on Windows",
            ["I use Python 3.9.", "I use Django 5.", "I'm on Windows."],
        ),
        ("I use Windows and Linux", ["I use Windows and Linux."]),
        ("My goal is to get a backend job.", ["My goal is to get a backend job."]),
        ("I'm building a chess game in Java. What is a class?", ["I'm building a chess game in Java."]),
        ("I'm taking CS50, and my exam is on Friday", ["I'm taking CS50.", "My exam is on Friday."]),
        ("I prefer short answers with examples", ["I prefer short answers with examples."]),
        ("I'm on Windows 11 and pip says permission denied", ["I'm on Windows 11."]),
        ("My editor is Zed", ["My editor is Zed."]),
        ('Remember my game is called "Deep Space"', ['My game is called "Deep Space".']),
        ("remember that I like cats, dogs, and the sea", ["I like cats, dogs, and the sea."]),
        ("I know Java", ["I know Java."]),
        ("```\nx = 1\n```\nI use Node 18", ["I use Node 18."]),
        ("I am taking a Python class", ["I am taking a Python class."]),
        ("im takin comp 1511 this term", ["Im takin comp 1511 this term."]),
        ("how do i stop it, we cant use break?", ["We cant use break."]),
        ("in our class we use python 3.8", ["We use python 3.8."]),
        ("our class uses replit", ["Our class uses replit."]),
        ("My teacher is Mr. Brown.", ["My teacher is Mr. Brown."]),
        ("My teacher is strict.", ["My teacher is strict."]),
        (
            "hi im in CS101, first time coding ever. we use thonny on a mac. "
            "our prof doesnt let us use break or list comprehensions",
            [
                "Im in CS101.",
                "First time coding ever.",
                "We use thonny.",
                "We're on a mac.",
                "Our prof doesnt let us use break or list comprehensions.",
            ],
        ),
        ("how do i leave a loop early we cant use break", ["We cant use break."]),
        ("it prints None but we havent learned return yet", ["We havent learned return yet."]),
        ("is there another way? my teacher wont let me use sum()", ["My teacher wont let me use sum()."]),
        ("why does it fail:\nx = int(s)\nwe havent done try yet", ["We havent done try yet."]),
        ("Recuerda que uso Windows y Python 3.9.", ["Uso Windows y Python 3.9."]),
        ("Bitte merk dir, dass ich Linux benutze", ["Ich Linux benutze."]),
        ("请记住我用的是Windows。", ["我用的是Windows."]),
        ("About me:\nI use Linux.", ["I use Linux."]),
        ("I use Zed. Look at this:\n\nI use vim.\n\nbtw I'm on Windows", ["I use Zed.", "I'm on Windows."]),
    ],
)
def test_lasting_facts_become_notes_of_one_fact_each(message, notes):
    assert notes_in(message) == notes


@pytest.mark.parametrize(
    "message",
    [
        "do you remember that I'm on Windows?",
        "Do you remember that I'm on Windows and I use vim",
        "I can't remember how to open a file",
        "remember when we did loops?",
        "I'm on Windows, right?",
        "If I'm on Windows, does this work?",
        "Suppose it is a new laptop, and I use Python 3.9",
        "I'm using a for loop",
        "I'm on line 3",
        "My editor is frozen",
        "Remember that loop we wrote",
        "FYI I got it working",
        "I'm on Chapter 3.2",
        "I'm trying to sort a list",
        "My goal is to print the list backwards",
        "I know Python has lists",
        "I use c as the counter",
        "I have 3.9 in the variable",
        "I like this example",
        "Note that the list is empty",
        "Note that my function returns None",
        "don't forget to close the file",
        'Why does "Hello. My name is Bob. Bye" not split?',
        "print('Hi. I use vim. Bye')",
        "```\nI'm on Windows\n```",
        "# remember that I use vim",
        "> I'm on Windows",
        "My friend said: I use Linux",
        "Translate this text:\nMy name is Bob.\nI am a student.",
        "I found this on Stack Overflow:\n\nI'm using Python 3.6 on Ubuntu 18.04. I am a data scientist.\n\nSame?",
        "what does she mean here:\nI use Linux. We can't use break.",
        "saw this on reddit. I'm on Ubuntu. pip fails",
        "I'm on Ubuntu and pip fails.\n\nthats from stackoverflow, is it my problem too?",
        "why cant we use break?",
        "are we not allowed to use break",
        "what if we cant use break",
        "we cant use sort for this one",
        "my teacher wants us to write a function that adds two numbers",
        "duplicates are not allowed",
        "405 Method Not Allowed",
        "I can't use pip",
        "i havent done question 3 yet",
        "we havent learned that yet",
        "we learned loops today",
        "always returns None",
        "it never stops",
        "i never learned how to fix this",
        "we must use the result",
        "in the future will python be faster",
        "i am in the 100 range",
        "explain this in spanish",
        "my class requires two arguments",
        "I'm in a class method",
        "im in line 101",
        "we use a loop here",
        "¿Recuerda que uso Windows?",
        "",
    ],
)
def test_questions_quotes_code_and_passing_states_leave_no_note(message):
    assert notes_in(message) == []


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("I moved to 3.13", "I use Python 3.9"),
        ("I moved to 3.13.", "Uses Python 3.9"),
        ("I use Python 3.14", "I moved to 3.13"),
        ("I use Bun 1.2", "I use Bun 1.1"),
        ("I switched to Linux", "I'm on Windows"),
        ("I'm on Ubuntu", "I use Linux"),
        ("I no longer use vim", "I use vim"),
        ("I don't use vim anymore", "Uses Vim"),
        ("I use vim", "I no longer use vim"),
        ("I switched to VS Code", "My editor is vim"),
        ("My goal is to learn Rust", "My goal is a job in 3 months"),
        ("My cat is Tom", "my cat is Felix"),
        ("My exam is tomorrow", "My exam is on Friday"),
        ("I'm not a beginner anymore", "I'm a beginner"),
        ("My goal is to learn Go", "My goal is to learn C and get a job"),
        ("Call me Sam", "My name is Samuel"),
        ("I'm intermediate now", "I'm a beginner"),
        ("I prefer detailed explanations", "Prefers short answers"),
        ("I AM ON WINDOWS.", "remember that I'm using windows"),
        ("Я учу Python", "я учу python"),
        ("My teacher is Ms Green", "my teacher is mr brown"),
        ("my exam is on jan 15", "My exam is on 12 January"),
        ("answer in english from now on", "Please answer in spanish"),
        ("we learned classes today", "We havent learned classes yet."),
        ("we can use break now", "Our prof doesnt let us use break."),
    ],
)
def test_a_note_replaces_one_that_it_repeats_or_contradicts(new, old):
    assert replaces(new, old)


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("I moved to 3.13", "I use Node 18"),
        ("I moved to 3.13", "I use Flask 3.0"),
        ("I use Python 3.12", "I use Django 5"),
        ("I use Python", "I use Python 3.9"),
        ("I use Linux", "I'm on Ubuntu"),
        ("I know Java", "I know C"),
        ("I know C++", "I know C"),
        ("I also use Linux", "I'm on Windows"),
        ("I use Linux at work", "I use Windows at home"),
        ("I use Jupyter", "I use VS Code"),
        ("I no longer use Linux", "I'm on Windows"),
        ("I switched to Linux", "I use Python 3.9 on Windows"),
        ("I switched to Linux", "I'm on Windows and I have dyslexia"),
        ("My friend uses Linux", "I'm on Windows"),
        ("My project is due on Friday", "My project is a chess game"),
        ("My maths exam is on Monday", "My Java exam is on Friday"),
        ("I'm a beginner in Rust", "I'm an expert in Java"),
        ("Я учу Java", "Я учу Python"),
        ("My teacher is strict.", "My teacher is Mr Brown."),
        ("My teacher is Irish.", "My teacher is Mr Brown."),
        ("My teacher is kind.", "My teacher is strict."),
        ("My laptop is slow", "My laptop is a Dell"),
        ("My exam is on paper", "My exam is on jan 12"),
        ("My exam is on paper", "My exam is on recursion"),
        ("we cant use continue", "we cant use break"),
        ("we can use break now", "We cant use break or continue"),
        ("keep answers short from now on", "answer in spanish from now on"),
    ],
)
def test_compatible_notes_both_stay(new, old):
    assert not replaces(new, old)


@pytest.mark.parametrize(
    "message",
    [
        "our prof doesnt let us use break",
        "my proffesor dosent allow global variables",
        "teacher said no recursion",
        "my teacher doesn't allow globals",
        "we haven\N{RIGHT SINGLE QUOTATION MARK}t covered sets",
        "prof says we cant use imports",
        "Mr Brown takes off points for while True",
        "our teacher wants us to use type hints",
        "were not alowed to use sorted()",
        "not aloud to use dicts",
        "im not allowed to import anything",
        "we can only use while loops",
        "cant use list comprehensions",
        "break isnt allowed",
        "no imports allowed",
        "in my course we have to use snake_case",
        "we havent learned classes yet",
        "we havnt lerned if statements",
        "havent covered dictionaries yet",
        "we didnt get to recursion yet",
        "we've only done loops and lists so far",
        "i dont know classes yet",
        "answer in spanish from now on",
        "reply in french",
        "can you anwser in german from now on",
        "from now on just give me hints",
        "always explain with an example",
        "dont give me full solutions",
        "keep your answers short",
        "stop using emojis",
        "dont use list comprehensions",
        "a partir de ahora responde en español",
    ],
)
def test_rules_gaps_and_standing_requests_are_noted_and_bind_every_reply(message):
    note = f"{message[0].upper()}{message[1:]}."
    assert notes_in(message) == notes_in(f"ok thanks. btw {message}. how do i sort a list?") == [note]
    assert is_standing(note)


@pytest.mark.parametrize("note", ["I'm on Windows.", "We can use break now.", "Meno said:\nNever use eval."])
def test_other_notes_do_not(note):
    assert not is_standing(note)


def test_a_lifted_rule_is_noted_only_in_place_of_the_rule():
    assert notes_in("we can use break now", lambda: ["We cant use break."]) == ["We can use break now."]
    assert notes_in("we can use break now", lambda: ["We cant use imports."]) == []


@pytest.mark.parametrize(
    ("old", "message"),
    [
        ("My midterm is on march 24.", "ok. oh and the midterm got moved to march 27"),
        ("My exam is on jan 12, covers loops.", "exam was postponed to next friday"),
        ("I have an exam on friday.", "my exam is on monday now"),
        ("My project is due jan 8.", "my project is now due jan 20"),
    ],
)
def test_a_new_date_replaces_the_old_one(old, message):
    [new] = notes_in(message)
    assert replaces(new, old)
    assert not replaces(new, "My interview is on jan 3.")
    assert not replaces(new, "My exam is on paper.")


def test_a_move_that_is_not_in_time_leaves_no_note():
    assert notes_in("my project got moved to another folder") == []


FRAGMENTS = ["I use ", "I'm on ", "remember that ", "my goal is ", "Python 3.9", "Windows", "vim", "FYI"]
JOINTS = [" and ", ", ", ". ", "?", "\n", '"', "`", "'", " ", "x" * 140]
messages = st.lists(st.sampled_from(FRAGMENTS + JOINTS) | st.text(max_size=5), max_size=30).map("".join)


@given(messages)
def test_any_message_gives_at_most_five_short_notes_and_each_replaces_itself(message):
    notes = notes_in(message)
    assert len(notes) == len(set(notes)) <= 5
    for note in notes:
        assert 1 < len(note) <= 300
        assert "\n" not in note
        assert replaces(note, note)


@given(messages)
def test_nothing_in_fenced_code_becomes_a_note(message):
    assert notes_in(f"~~~~\n{message.replace('~', '')}\n~~~~") == []


@given(messages)
def test_no_note_replaces_an_unrelated_one(note):
    assert not replaces(note, "I keep bees in Lisbon")
