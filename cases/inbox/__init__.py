"""Work for people: who may see and complete a task, its form, comments, files and mail."""
