"""What a message's words show, without a language model."""
