"""How any text is made searchable: by its meaning, and by its words."""
