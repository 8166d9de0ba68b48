"""What a task or a form takes from a person. The inbox and Play hold an answer to the same rules."""
