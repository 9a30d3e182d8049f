"""From a phrase to its concepts: reading it, retrieving names, weighing them and judging the best."""
