"""A course's materials: adding them, searching them, and showing them."""
