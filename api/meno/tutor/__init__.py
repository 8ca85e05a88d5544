"""One turn of tutoring: prompt, model, guard."""
