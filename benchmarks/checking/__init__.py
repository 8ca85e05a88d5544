"""How well the page judges code, and how well the tutor mends it."""
