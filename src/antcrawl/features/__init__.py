"""Extensions of the engine. None imports another."""
