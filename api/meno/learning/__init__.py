"""What a learner has met, struggled with and mastered. No language model has a say in it."""
