def test_a_search_finds_every_conversation_that_has_its_words(ada):
    said = {"question": "Why?", "answer": "Use a Counter for that tally.", "stopped": True}
    ada.remember(*(said | {"id": n, "conversation_id": f"c{n}"} for n in range(60)))
    assert len(ada.get("/api/conversations?q=tally+counter&limit=100")["conversations"]) == 60
